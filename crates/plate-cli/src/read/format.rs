//! A record as text, JSON or CSV.

use std::path::Path;

use plate_pipeline::{Plate, Readings, Record, Refusal, path_text};

const CSV_HEADER: &str = "file,text,confidence,kind,colour,x1,y1,x2,y2,x3,y3,x4,y4,\
    refused,reason,width,height,decode_ms,read_ms,error,code,colour_confidence\n";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// A line for each plate: file, text, confidence, colour and kind, between tabs
    Text,
    /// A JSON object for each picture, with everything that is known
    #[value(alias = "json")]
    Jsonl,
    /// A header, then a row for each plate
    Csv,
}

impl Format {
    pub fn header(self) -> &'static str {
        if let Self::Csv = self { CSV_HEADER } else { "" }
    }

    /// With `all_refused`, every refused plate gets a line too.
    pub fn lines(self, record: &Record, all_refused: bool) -> Vec<u8> {
        let plates = record.result.as_ref().map(|report| shown(&report.readings, all_refused));
        match (self, plates) {
            (Self::Jsonl, _) => {
                (serde_json::to_string(record).expect("a record is plain data") + "\n").into()
            }
            (Self::Text, Err(_)) => Vec::new(),
            (Self::Text, Ok(plates)) => {
                let line = |plate| text_fields(record, plate).join("\t") + "\n";
                plates.into_iter().map(line).collect::<String>().into()
            }
            (Self::Csv, plates) => {
                let mut table = csv::Writer::from_writer(Vec::new());
                for plate in plates.unwrap_or(vec![None]) {
                    table.write_record(csv_row(record, plate)).expect("the rows are alike");
                }
                table.into_inner().expect("memory takes any write")
            }
        }
    }
}

/// The plates that get a line each. A picture with none read gets one line, for its best refusal if any.
pub fn shown(readings: &Readings, all_refused: bool) -> Vec<Option<&Plate>> {
    let refused = if all_refused { usize::MAX } else { usize::from(readings.plates.is_empty()) };
    let plates = Vec::from_iter(
        readings.plates.iter().chain(readings.refused.iter().take(refused)).map(Some),
    );
    if plates.is_empty() { vec![None] } else { plates }
}

/// The second field is an answer or `-`, so that a script cannot take a guess for an answer.
pub fn text_fields(record: &Record, plate: Option<&Plate>) -> Vec<String> {
    let file = one_line(&record.file);
    match plate {
        None => vec![file, "-".into(), "no plate".into()],
        Some(Plate { text, reason: Some(reason), .. }) => {
            vec![file, "-".into(), format!("refused {text}: {reason}")]
        }
        Some(Plate { text, confidence, colour, kind, .. }) => {
            vec![
                file,
                text.clone(),
                format!("{confidence:.3}"),
                colour.to_string(),
                kind.to_string(),
            ]
        }
    }
}

pub fn csv_columns() -> impl Iterator<Item = &'static str> {
    CSV_HEADER.trim_end().split(',')
}

pub fn csv_row(record: &Record, plate: Option<&Plate>) -> Vec<String> {
    let mut row = vec![sheet::as_text(&path_text(&record.file)).into()];
    let empty = |count| vec![String::new(); count];
    match plate {
        Some(Plate { text, reason: None, confidence, kind, colour, corners, .. }) => {
            row.extend([
                text.clone(),
                format!("{confidence:.3}"),
                kind.to_string(),
                colour.to_string(),
            ]);
            row.extend(corners.0.as_flattened().iter().map(|value| format!("{value:.1}")));
            row.extend(empty(2));
        }
        Some(Plate { text, reason: Some(reason), .. }) => {
            row.extend(empty(12).into_iter().chain([text.clone(), reason.to_string()]));
        }
        None => row.extend(empty(14)),
    }
    match &record.result {
        Ok(report) => {
            row.extend([report.width, report.height].map(|side| side.to_string()));
            row.extend([report.decode_ms, report.read_ms].map(|time| time.to_string()));
            row.extend(empty(1));
        }
        Err(error) => row.extend(empty(4).into_iter().chain([error.to_string()])),
    }
    // New columns go last, so that scripts that count columns keep working.
    row.push(plate.and_then(|plate| plate.reason).map_or("", Refusal::code).into());
    let read = plate.filter(|plate| plate.reason.is_none());
    row.push(read.map_or(String::new(), |plate| format!("{:.3}", plate.colour_confidence)));
    row
}

/// A path whose tabs, line ends and terminal codes are spelt out.
pub fn one_line(path: &Path) -> String {
    let spell =
        |c: char| if c.is_control() { c.escape_default().collect() } else { String::from(c) };
    path_text(path).chars().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use plate_pipeline::layout::{Form, Layouts};
    use plate_pipeline::{PictureError, Quad, Report};

    use super::*;

    fn print(format: Format, file: &str, result: Result<Readings, PictureError>) -> String {
        let report =
            |readings| Report { width: 9, height: 8, decode_ms: 1.5, read_ms: 0.25, readings };
        let record = Record { file: file.into(), result: result.map(report) };
        String::from_utf8(format.lines(&record, false)).unwrap()
    }

    fn readings(read: usize, refused: usize) -> Readings {
        let certain =
            Plate::certain("京A12345", Layouts::builtin().commonest(Form::ONE_ROW), Quad::UNIT);
        let plate = |reason| Plate { confidence: 0.9, reason, ..certain.clone() };
        Readings {
            plates: vec![plate(None); read],
            refused: vec![plate(Some(Refusal::Unsure(3))); refused],
        }
    }

    #[test]
    fn text_keeps_guesses_out_of_the_answer_field() {
        let text = |read, refused| print(Format::Text, "a\tb.jpg", Ok(readings(read, refused)));
        assert_eq!(text(2, 1), "a\\tb.jpg\t京A12345\t0.900\tblue\tordinary\n".repeat(2));
        assert_eq!(text(0, 2), "a\\tb.jpg\t-\trefused 京A12345: character 3 is uncertain\n");
        assert_eq!(text(0, 0), "a\\tb.jpg\t-\tno plate\n");
    }

    #[test]
    fn refusals_beside_a_reading_are_listed_on_request() {
        let counts = [(0, 0), (0, 2), (1, 2)]
            .map(|(read, refused)| shown(&readings(read, refused), true).len());
        assert_eq!(counts, [1, 2, 3]);
    }

    #[test]
    fn every_csv_row_fits_the_header() {
        let rows = [
            (
                Ok(readings(1, 1)),
                "京A12345,0.900,ordinary,blue,0.0,0.0,1.0,0.0,1.0,1.0,0.0,1.0,,,9,8,1.5,0.25,,,1.000",
            ),
            (
                Ok(readings(0, 1)),
                ",,,,,,,,,,,,京A12345,character 3 is uncertain,9,8,1.5,0.25,,uncertain,",
            ),
            (Ok(readings(0, 0)), ",,,,,,,,,,,,,,9,8,1.5,0.25,,,"),
            (Err(PictureError::Empty), ",,,,,,,,,,,,,,,,,,not a picture: the file is empty,,"),
        ];
        for (result, rest) in rows {
            assert_eq!(print(Format::Csv, "=1,2.jpg", result), format!("\"'=1,2.jpg\",{rest}\n"));
            assert_eq!(1 + rest.split(',').count(), CSV_HEADER.split(',').count());
        }
    }
}
