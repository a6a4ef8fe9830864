//! Which column of a list is which, by the names that people give them.

use sheet::name_key;

pub const PLATE: &[&str] = &[
    "plate",
    "text",
    "licence plate",
    "license plate",
    "number plate",
    "plate number",
    "plate no",
    "车牌",
    "车牌号",
    "车牌号码",
    "号牌",
    "号牌号码",
    "车号",
    "牌照",
];
const PLATE_COLOUR: &[&str] = &["plate colour", "plate color", "车牌颜色", "号牌颜色", "牌照颜色"];
const COLOUR: &[&str] = &["colour", "color", "颜色"];
/// A missed column of end dates would let former residents in, so a part of its name is enough.
const END_PARTS: &[&str] = &[
    "expir",
    "until",
    "valid to",
    "validto",
    "valid thr",
    "enddate",
    "endtime",
    "deadline",
    "到期",
    "截止",
    "截至",
    "结束",
    "终止",
    "失效",
    "过期",
    "有效期",
    "有效日期",
    "期限",
];
const END_WORDS: &[&str] = &["end", "ends", "till"];
/// These mark the other end of a period, as in 有效期起.
const START_PARTS: &[&str] = &["起", "始", "from", "start"];

/// The columns that have one of these names.
pub fn named(names: &[String], wanted: &[&str]) -> Vec<usize> {
    select(names, |name| wanted.contains(&name))
}

/// A plain "colour" counts only if no column is named for the plate's, since it may be the car's.
pub fn of_colours(names: &[String]) -> Vec<usize> {
    let specific = named(names, PLATE_COLOUR);
    if specific.is_empty() { named(names, COLOUR) } else { specific }
}

pub fn of_ends(names: &[String]) -> Vec<usize> {
    select(names, |name| {
        let has_any = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let has_word = name.split(' ').any(|word| END_WORDS.contains(&word));
        (has_word || has_any(END_PARTS)) && !has_any(START_PARTS)
    })
}

fn select(names: &[String], is_wanted: impl Fn(&str) -> bool) -> Vec<usize> {
    (0..names.len()).filter(|&column| is_wanted(&name_key(&names[column]))).collect()
}
