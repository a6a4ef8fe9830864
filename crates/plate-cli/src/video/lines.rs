//! A vehicle's record in each format: the fields of `plate read`, and then those of its passage.

use std::path::Path;
use std::sync::Arc;

use plate_pipeline::{Passage, Vehicle};
use plate_video::Shot;

use crate::read::format::{Format, csv_columns, csv_row, text_fields};

const COLUMNS: [&str; 4] = ["first_s", "last_s", "best_s", "frames"];

pub fn header(format: Format) -> Vec<u8> {
    match format {
        Format::Csv => csv_line(csv_columns().chain(COLUMNS)),
        Format::Text | Format::Jsonl => Vec::new(),
    }
}

pub fn of_vehicle(format: Format, source: &Path, vehicle: &Vehicle<Arc<Shot>>) -> Vec<u8> {
    let passage = Passage::new(source, vehicle, &vehicle.best_frame.report);
    let times = [passage.first_s, passage.last_s, passage.best_s].map(|time| format!("{time:.3}"));
    let own = times.into_iter().chain([passage.frames.to_string()]);
    let plate = Some(&vehicle.plate);
    match format {
        Format::Jsonl => {
            (serde_json::to_string(&passage).expect("a record is plain data") + "\n").into()
        }
        Format::Csv => csv_line(csv_row(&passage.record, plate).into_iter().chain(own)),
        Format::Text => {
            let mut fields = text_fields(&passage.record, plate);
            fields.extend(own);
            (fields.join("\t") + "\n").into()
        }
    }
}

fn csv_line(fields: impl Iterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(fields).expect("memory takes any write");
    table.into_inner().expect("memory takes any write")
}
