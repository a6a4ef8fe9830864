//! Tables that say which plate each photo shows.
//!
//! The columns are `file`, `text`, and optionally `colour` and the corners `x1`, `y1` … `x4`, `y4`.
//! A file is relative to the table. A photo with several plates has several rows, and one with none has an empty `text`.

use std::path::{Path, PathBuf};

use plate_pipeline::layout::{Layouts, Route, WILDCARDS, spell};
use plate_pipeline::{Colour, Plate, Quad, Reader, Readings};
use sheet::{Row, Sheet};

use crate::data::photo::Photo;

/// A fault in a label table. It names the file, and the line and column where there is one.
pub type LabelError = sheet::Error;

const CORNER_COLUMNS: [&str; 8] = ["x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"];

/// The hanzi of temporary plates, which can be labelled though no reader knows them.
const OTHER_HANZI: &str = "临试超";
/// A reading is of the labelled plate if this many of their characters agree.
const MIN_AGREEING: usize = 3;

/// One row of a label table.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    /// The photo, joined to the table's folder.
    pub file: PathBuf,
    /// The plate as the reader spells it, or nothing if the photo shows none.
    pub text: String,
    /// Top left, top right, bottom right and bottom left, in pixels.
    pub corners: Option<Quad>,
    /// The colour of its ground.
    pub colour: Option<Colour>,
}

impl Label {
    /// The plate's place in its photo: as marked, or else that of the reading most like its text.
    pub(crate) fn locate_among(&self, found: &[&Plate]) -> Option<Quad> {
        let best = found.iter().max_by_key(|plate| agreeing(&plate.text, &self.text));
        let best = best.filter(|best| agreeing(&best.text, &self.text) >= MIN_AGREEING);
        self.corners.or(best.map(|best| best.corners)).filter(is_plate_shaped)
    }

    /// As [`Self::locate_among`], reading the photo only if the corners are not marked.
    pub(crate) fn locate(&self, photo: &Photo, reader: &Reader) -> Option<Quad> {
        let readings =
            if self.corners.is_some() { Readings::default() } else { reader.read(&photo.frame()) };
        self.locate_among(&Vec::from_iter(readings.plates.iter().chain(&readings.refused)))
    }
}

/// How many characters two texts have in the same places, counted from either end.
fn agreeing(read: &str, typed: &str) -> usize {
    let forwards = read.chars().zip(typed.chars()).filter(|(a, b)| a == b).count();
    forwards.max(read.chars().rev().zip(typed.chars().rev()).filter(|(a, b)| a == b).count())
}

/// Whether marked corners can be a plate's: clockwise from the top left, and with a margin still in front of the camera.
pub(crate) fn is_plate_shaped(quad: &Quad) -> bool {
    let [top_left, top_right, _, bottom_left] = quad.0;
    top_left[0] < top_right[0] && top_left[1] < bottom_left[1] && quad.grown([0.5, 1.0]).is_convex()
}

/// Reads a CSV or TSV table of labels.
pub fn read_labels(table: &Path) -> Result<Vec<Label>, LabelError> {
    read_labels_for(table, Layouts::builtin())
}

/// As [`read_labels`], and also takes any text that one of `layouts` allows.
pub fn read_labels_for(table: &Path, layouts: &Layouts) -> Result<Vec<Label>, LabelError> {
    labels_in(Sheet::open(table)?, layouts)
}

fn labels_in(sheet: Sheet, layouts: &Layouts) -> Result<Vec<Label>, LabelError> {
    // Editors strip the tab that ends a row with no text.
    let mut sheet = sheet.allow_short_rows();
    let folder = sheet.path().parent().unwrap_or(Path::new("")).to_owned();
    let find =
        |names: &[&str]| names.iter().find_map(|name| sheet.find(name).transpose()).transpose();
    let require = |names: &[&str]| find(names)?.map_or_else(|| sheet.column(names[0]), Ok);
    let file = require(&["file", "文件"])?;
    let text = require(&["text", "车牌"])?;
    let colour = find(&["colour", "color", "颜色"])?;
    let unread = [find(&["refused", "疑似车牌"])?, find(&["error", "错误"])?];
    let corners = corner_columns(&sheet)?;
    let mut labels = Vec::new();
    while let Some(row) = sheet.next_row()? {
        // `plate read` could not read this plate and nobody has yet, which is not the same as there being none.
        if row.text(text).is_empty()
            && unread.iter().flatten().any(|&column| !row.text(column).is_empty())
        {
            continue;
        }
        labels.push(Label {
            file: folder.join(row.required(file)?.replace('\\', "/")),
            text: plate_text(row, text, layouts)?,
            corners: corners_in(row, &corners)?,
            colour: colour.and_then(|column| Colour::typed(row.text(column))),
        });
    }
    if labels.is_empty() {
        Err(sheet.error("the table has a header but no rows, or none that is filled in"))
    } else {
        Ok(labels)
    }
}

/// A plate as the reader spells it, from the way that a person typed it.
///
/// ```
/// assert_eq!(plate_train::data::labels::normalise("京o·12o4i "), "京O12041");
/// ```
pub fn normalise(typed: &str) -> String {
    spell(&sheet::half_width(typed))
}

fn plate_text(row: Row, column: usize, layouts: &Layouts) -> Result<String, LabelError> {
    let text = normalise(row.text(column));
    let is_known = |c| {
        OTHER_HANZI.contains(c)
            || Route::ALL.into_iter().any(|route| Layouts::builtin().alphabet(route).contains(c))
    };
    // A text that fits no layout may be a plate of another kind, if it has a plate's hanzi. With none
    // or a strange one, the cell is a note such as `N/A`, or was saved in an encoding that spoilt it.
    let looks_like_plate = (7..=9).contains(&text.chars().count())
        && !text.is_ascii()
        && text.chars().all(|c| c.is_ascii() || is_known(c));
    let is_plate =
        looks_like_plate || layouts.find(&text).or(Layouts::builtin().find(&text)).is_some();
    if row.text(column).contains(WILDCARDS) || !(text.is_empty() || is_plate) {
        let typed: String = row.text(column).chars().take(40).collect();
        let advice = "leave the cell empty if there is none, and give each plate its own row";
        return Err(row.error(column, format!("{typed:?} is not one Chinese plate; {advice}")));
    }
    Ok(text)
}

/// All eight, or none.
fn corner_columns(sheet: &Sheet) -> Result<Vec<usize>, LabelError> {
    if CORNER_COLUMNS.iter().all(|name| matches!(sheet.find(name), Ok(None))) {
        return Ok(Vec::new());
    }
    CORNER_COLUMNS.iter().map(|name| sheet.column(name)).collect()
}

fn corners_in(row: Row, columns: &[usize]) -> Result<Option<Quad>, LabelError> {
    if columns.iter().all(|&column| row.text(column).is_empty()) {
        return Ok(None);
    }
    let mut corners = [[0.0; 2]; 4];
    for (value, &column) in corners.as_flattened_mut().iter_mut().zip(columns) {
        *value = row.number(column)? as f32;
        if value.abs() > 1e6 {
            return Err(row.error(column, "the corner is far outside any picture"));
        }
    }
    Ok(Some(Quad(corners)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "file\ttext\tx1\ty1\tx2\ty2\tx3\ty3\tx4\ty4\n\
        cars/a.jpg\t京A12B45\t1.5\t2\t91\t3\t90\t31\t2\t30\n\
        b.jpg\t沪AD12345\t\t\t\t\t\t\t\t\n\
        c.jpg\t\t\t\t\t\t\t\t\t\n";

    fn parse(table: impl AsRef<[u8]>) -> Result<Vec<Label>, LabelError> {
        labels_in(Sheet::from_reader("data/labels.tsv", table.as_ref())?, Layouts::builtin())
    }

    #[test]
    fn a_clean_table_is_read() {
        let label = |file: &str, text: &str, corners| Label {
            file: Path::new("data").join(file),
            text: text.into(),
            corners,
            colour: None,
        };
        let corners = Quad([[1.5, 2.0], [91.0, 3.0], [90.0, 31.0], [2.0, 30.0]]);
        let expected = [
            label("cars/a.jpg", "京A12B45", Some(corners)),
            label("b.jpg", "沪AD12345", None),
            label("c.jpg", "", None),
        ];
        assert_eq!(parse(CLEAN).unwrap(), expected);
    }

    #[test]
    fn a_table_as_people_save_it_gives_the_same_labels() {
        let saved = "\u{feff}Gate 3\r\n\r\nText;File;Note;X1;Y1;X2;Y2;X3;Y3;X4;Y4\r\n\
            京a·12b45 ; cars\\a.jpg;wet;1,5;2;91;3;90;31;2;30\r\n\r\n\
            滬Ａ D1２345;b.jpg\r\n\
            -;c.jpg\r\n";
        assert_eq!(parse(saved).unwrap(), parse(CLEAN).unwrap());
    }

    #[test]
    fn colours_are_read_as_people_type_them() {
        let table = "file,text,Color\na,京A12345,Blue\nb,粤B12345D,黄绿色\nc,KG01013,白牌\nd,京A12345,unknown";
        let colours = Vec::from_iter(parse(table).unwrap().iter().map(|label| label.colour));
        assert_eq!(
            colours,
            [Some(Colour::Blue), Some(Colour::YellowGreen), Some(Colour::White), None]
        );
    }

    #[test]
    fn a_refused_plate_counts_only_once_it_is_corrected() {
        let table =
            "文件,车牌,疑似车牌,错误\na,京A12345,京A12?45,\nb,,京B12?45,\nc,,,图片已损坏\nd,,,\n";
        let labels =
            Vec::from_iter(parse(table).unwrap().into_iter().map(|label| (label.file, label.text)));
        assert_eq!(
            labels,
            [("data/a".into(), "京A12345".into()), ("data/d".into(), String::new())]
        );
    }

    #[test]
    fn faults_are_named() {
        for (table, message) in [
            ("file,plate\na.jpg,京A12345", "no column \"text\""),
            ("file,text", "no rows"),
            ("file,text\n,京A12345", "line 2, column 1 (file): the cell is empty"),
            ("file,text\na.jpg,N/A", "\"N/A\" is not one Chinese plate"),
            ("file,text\na.jpg,?A12345", "not one Chinese plate"),
            ("file,text\na.jpg,沪AD1?345", "not one Chinese plate"),
            ("file,text\na.jpg,???", "not one Chinese plate"),
            ("file,text\na.jpg,äº¬A12345", "not one Chinese plate"),
            ("file,text\na.jpg,浜珹12345", "not one Chinese plate"),
            ("file,text\na.jpg,没有看到车牌号码", "not one Chinese plate"),
            ("file,text\na.jpg,京A12345 京B12345", "its own row"),
            ("file,text,x1,y1\na.jpg,京A12345,1,2", "no column \"x2\""),
            (&CLEAN.replace("\t91\t", "\t\t"), "column 5 (x2): the cell is empty"),
            (&CLEAN.replace("\t91\t", "\t1e300\t"), "far outside"),
        ] {
            let error = parse(table).unwrap_err().to_string();
            assert!(error.starts_with("data/labels.tsv") && error.contains(message), "{error}");
        }
    }

    #[test]
    fn corners_in_another_order_are_no_plate() {
        let [a, b, c, d] = Quad::rectangle([5.0, 5.0], [95.0, 35.0]).0;
        let orders = [[a, b, c, d], [c, d, a, b], [d, a, b, c], [a, d, c, b], [a, b, d, c]];
        assert_eq!(
            orders.map(|order| is_plate_shaped(&Quad(order))),
            [true, false, false, false, false]
        );
    }

    #[test]
    fn mutations_are_refused_or_give_sound_labels() {
        mutants::check(&[CLEAN, &CLEAN.replace('\t', ",")], 2000, |table| {
            let Ok(labels) = parse(table) else { return false };
            for label in labels {
                assert!(label.text.chars().all(char::is_alphanumeric));
                let corners = label.corners.map(|quad| quad.0).unwrap_or_default();
                assert!(corners.as_flattened().iter().all(|value| value.is_finite()));
            }
            true
        });
    }
}
