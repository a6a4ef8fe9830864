//! Records as an Excel workbook, which is also a label table once it is corrected.

use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use anyhow::Result;
use plate_pipeline::{Frame, Plate, Readings, Record, Rotation, chinese, path_text};
use rust_xlsxwriter::{Format, FormatAlign, Image, ObjectMovement, Worksheet, XlsxError};

use super::format::shown;

/// The height of a plate's picture, and of its row, in pixels.
const PICTURE_HEIGHT: u32 = 48;
/// Each column's English and Chinese name, and its width in pixels. The corners follow.
const COLUMNS: [(&str, &str, u32); 9] = [
    ("file", "文件", 220),
    ("picture", "图片", 170),
    ("text", "车牌", 130),
    ("refused", "疑似车牌", 130),
    ("reason", "原因", 220),
    ("confidence", "置信度", 100),
    ("colour", "颜色", 90),
    ("kind", "类型", 110),
    ("error", "错误", 220),
];
const CORNERS: [&str; 8] = ["x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"];
const FILE: u16 = 0;
const PICTURE: u16 = 1;
const TEXT: u16 = 2;
const REFUSED: u16 = 3;
const REASON: u16 = 4;
const CONFIDENCE: u16 = 5;
const COLOUR: u16 = 6;
const KIND: u16 = 7;
const ERROR: u16 = 8;
const LAST: u16 = (COLUMNS.len() + CORNERS.len() - 1) as u16;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    #[value(name = "en")]
    English,
    #[value(name = "zh")]
    Chinese,
}

impl Language {
    pub fn of_system() -> Self {
        let is_chinese = sys_locale::get_locale().is_some_and(|locale| locale.starts_with("zh"));
        if is_chinese { Self::Chinese } else { Self::English }
    }

    fn word(self, english: impl ToString) -> String {
        let english = english.to_string();
        if self == Self::Chinese { chinese::translate(&english) } else { english }
    }
}

/// The JPEG of each plate that gets a row.
pub fn pictures(frame: &Frame, readings: &Readings) -> Vec<Vec<u8>> {
    let plates = shown(readings, true).into_iter().flatten();
    let jpeg = |plate| plate_video::jpeg(&plate_draw::rectify(frame, plate, PICTURE_HEIGHT));
    plates.map(|plate| jpeg(plate).expect("the picture is small")).collect()
}

pub struct Workbook {
    sheet: Worksheet,
    last_row: u32,
    /// The real path of the workbook's folder, which a label table's files are relative to.
    folder: PathBuf,
    language: Language,
    rotation: Rotation,
    /// For the text of a plate that was read, and for the empty cell of one that was not.
    sure: Format,
    to_fill: Format,
}

impl Workbook {
    pub fn new(path: &Path, language: Language, rotation: Rotation) -> Result<Self> {
        let plain = Format::new().set_align(FormatAlign::VerticalCenter);
        // What is typed into a cell of the format `@` stays text too.
        let sure = plain.clone().set_num_format("@").set_font_size(14);
        let to_fill = sure.clone().set_background_color("#FFE699");
        let mut sheet = Worksheet::new();
        sheet.set_column_range_format(0, LAST, &plain)?.set_freeze_panes(1, 0)?;
        let columns = COLUMNS.into_iter().chain(CORNERS.map(|name| (name, name, 60)));
        for (column, (english, chinese, width)) in (0..).zip(columns) {
            let name = if language == Language::Chinese { chinese } else { english };
            sheet
                .write_with_format(0, column, name, &plain.clone().set_bold())?
                .set_column_width_pixels(column, width)?;
        }
        let folder = real_folder(path)?;
        Ok(Self { sheet, last_row: 0, folder, language, rotation, sure, to_fill })
    }

    /// Adds a row for each plate, or one row if there is none.
    pub fn add(&mut self, record: &Record, pictures: &[Vec<u8>]) -> Result<(), XlsxError> {
        let file = self.name_of(&record.file);
        let language = self.language;
        let plates =
            record.result.as_ref().map_or(vec![None], |report| shown(&report.readings, true));
        for (index, plate) in plates.into_iter().enumerate() {
            self.last_row += 1;
            self.sheet.write_string(self.last_row, FILE, &file)?;
            match (&record.result, plate) {
                (Err(error), _) => {
                    _ = self.sheet.write_string(self.last_row, ERROR, language.word(error))?
                }
                (Ok(_), None) => {
                    _ = self.sheet.write_string(self.last_row, REASON, language.word("no plate"))?
                }
                (Ok(report), Some(plate)) => {
                    self.write_plate(plate, [report.width, report.height], &pictures[index])?
                }
            }
        }
        Ok(())
    }

    fn write_plate(
        &mut self,
        plate: &Plate,
        size: [usize; 2],
        picture: &[u8],
    ) -> Result<(), XlsxError> {
        let Self { sheet, last_row: row, language, .. } = self;
        let row = *row;
        // So that it is hidden along with its row by a filter.
        let picture = Image::new_from_buffer(picture)?
            .set_object_movement(ObjectMovement::MoveAndSizeWithCells);
        sheet
            .set_row_height_pixels(row, PICTURE_HEIGHT + 4)?
            .insert_image_with_offset(row, PICTURE, &picture, 2, 2)?;
        // A guess stays out of the column of answers, where it would be copied or trained on unchecked.
        if let Some(reason) = plate.reason {
            sheet.write_blank(row, TEXT, &self.to_fill)?;
            sheet.write_string_with_format(row, REFUSED, &plate.text, &self.sure)?;
            sheet.write_string(row, REASON, language.word(reason))?;
        } else {
            sheet.write_string_with_format(row, TEXT, &plate.text, &self.sure)?;
            sheet.write_string(row, COLOUR, language.word(plate.colour))?;
            sheet.write_string(row, KIND, language.word(plate.kind))?;
        }
        sheet.write_number(row, CONFIDENCE, (f64::from(plate.confidence) * 1e3).floor() / 1e3)?;
        // Labels are of the photo as it is stored.
        let unturned = self.rotation.size(size).map(|side| side as f32);
        let corners = plate.corners.map(|corner| self.rotation.undo(corner, unturned));
        let numbers =
            corners.0.as_flattened().iter().map(|&at| (f64::from(at) * 10.0).round() / 10.0);
        sheet.write_row(row, COLUMNS.len() as u16, numbers).map(drop)
    }

    /// Relative to the workbook if the photo is beneath its folder, and else absolute.
    fn name_of(&self, photo: &Path) -> String {
        let folder = real_folder(photo);
        let real = folder.ok().zip(photo.file_name()).map(|(folder, name)| folder.join(name));
        let beneath = real.and_then(|real| Some(real.strip_prefix(&self.folder).ok()?.to_owned()));
        path_text(&beneath.or_else(|| path::absolute(photo).ok()).unwrap_or(photo.into()))
    }

    pub fn write(mut self, file: &mut dyn Write) -> Result<()> {
        self.sheet.autofilter(0, 0, self.last_row, LAST)?;
        let mut workbook = rust_xlsxwriter::Workbook::new();
        workbook.push_worksheet(self.sheet);
        Ok(file.write_all(&workbook.save_to_buffer()?)?)
    }
}

/// The real path of the folder that a file is in. The file itself need not exist.
fn real_folder(file: &Path) -> io::Result<PathBuf> {
    Path::new(".").join(file).with_file_name("").canonicalize()
}
