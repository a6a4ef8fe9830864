//! Plates and colours as people type them.

use super::Colour;

/// The traditional forms of plates' hanzi, and the forms that plates show.
const TRADITIONAL: &str = "晉遼滬蘇閩贛魯粵瓊貴雲陝寧掛學領";
const SIMPLIFIED: &str = "晋辽沪苏闽赣鲁粤琼贵云陕宁挂学领";
/// What people type for a character that they cannot read.
pub const WILDCARDS: [char; 8] = ['?', '？', '*', '＊', '#', '×', '□', '\u{fffd}'];

/// A plate as the reader spells it, from the way that a person typed it in half-width characters.
///
/// ```
/// assert_eq!(plate_pipeline::layout::spell("滬o·12o4i "), "沪O12041");
/// ```
pub fn spell(typed: &str) -> String {
    let characters = typed.chars().filter(|c| c.is_alphanumeric());
    let spell = |(place, c): (usize, char)| match (place, c.to_ascii_uppercase()) {
        // No serial has these two letters.
        (2.., 'I') => '1',
        (2.., 'O') => '0',
        (_, c) => simplified(c),
    };
    characters.enumerate().map(spell).collect()
}

fn simplified(hanzi: char) -> char {
    let mut pairs = TRADITIONAL.chars().zip(SIMPLIFIED.chars());
    pairs.find(|pair| pair.0 == hanzi).map_or(hanzi, |pair| pair.1)
}

impl Colour {
    /// A ground as records spell it, in any letter case, or in Chinese, as 蓝, 蓝色 or 蓝牌.
    pub fn typed(typed: &str) -> Option<Self> {
        let name = typed.to_lowercase().replace([' ', '_'], "-");
        let chinese = ["蓝", "黄", "绿", "黄绿", "白", "黑"];
        let hanzi = name.trim_end_matches(['色', '牌']);
        let in_chinese = Self::GROUNDS.into_iter().zip(chinese).find(|&(_, known)| known == hanzi);
        Self::named(&name).or(in_chinese.map(|(colour, _)| colour))
    }
}
