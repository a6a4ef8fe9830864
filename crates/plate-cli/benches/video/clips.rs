//! The real videos of the dev set, and the inputs that once failed.

use std::path::Path;

use anyhow::Result;

use crate::common::{Data, records, table_head};
use crate::tools::plate_video;

const CASES: [(&str, &[&str]); 7] = [
    ("two-lanes.mp4", &["皖ATK538", "皖ATK535"]),
    ("fleet.mp4", &["皖ATK538", "皖ATK535"]),
    ("interlaced.ts", &["京A12345"]),
    ("size-up.ts", &["皖AB0E25", "皖ATK538", "皖A231B5"]),
    ("slow-frames.mp4", &["皖ATK538"]),
    ("between-keyframes.ts", &["京A12345"]),
    ("muddy.ts", &[]),
];

pub fn run(data: &Data) -> Result<()> {
    table_head(&["Video", "Options", "Vehicles read", "Repeats", "Wrong texts", "Refused records"]);
    let labels = data.labels("videos")?;
    for own in labels.chunk_by(|a, b| a.file == b.file) {
        rows(&own[0].file, &Vec::from_iter(own.iter().map(|label| &*label.text)))?;
    }
    CASES.iter().try_for_each(|(name, texts)| {
        rows(&data.dev.join("../../../cases/videos").join(name), texts)
    })
}

fn rows(video: &Path, expected: &[&str]) -> Result<()> {
    for options in [&["--refused"][..], &["--refused", "--eager"]] {
        let (records, _) = records(plate_video().args(options).arg(video))?;
        let texts = |key: &'static str| {
            records.iter().filter_map(move |record| record[key][0]["text"].as_str())
        };
        let read =
            expected.iter().filter(|&&text| texts("plates").any(|found| found == text)).count();
        let wrong = texts("plates").filter(|text| !expected.contains(text)).count();
        println!(
            "| {} | `{}` | {read} of {} | {} | {wrong} | {} |",
            video.file_name().unwrap_or_default().display(),
            options.join(" "),
            expected.len(),
            texts("plates").count() - read - wrong,
            texts("refused").count(),
        );
    }
    Ok(())
}
