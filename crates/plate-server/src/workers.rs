//! The threads that read pictures.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread::Scope;

use base64::prelude::{BASE64_STANDARD, Engine};
use plate_pipeline::image::DynamicImage;
use plate_pipeline::image::codecs::jpeg::JpegEncoder;
use plate_pipeline::{OptionError, Options, Picture, ReadPlates, Record, Report, Rotation};
use serde::Serialize;
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use crate::upload::Upload;

/// The longest side of a preview, in pixels.
const PREVIEW_SIDE: u32 = 1600;

pub struct Job {
    pub upload: Upload,
    pub options: Options,
    pub wants_preview: bool,
    /// It is held as long as the picture is, even if the client has gone.
    pub place: OwnedSemaphorePermit,
    pub answer: oneshot::Sender<Result<Answer, OptionError>>,
}

#[derive(Serialize)]
pub struct Answer {
    #[serde(flatten)]
    pub record: Record,
    #[serde(skip_serializing_if = "Option::is_none")]
    preview: Option<String>,
}

/// The threads take jobs in order, until every sender is dropped.
pub fn start<'scope>(
    scope: &'scope Scope<'scope, '_>,
    reader: &'scope dyn ReadPlates,
    threads: usize,
) -> Sender<Job> {
    let (sender, jobs) = mpsc::channel::<Job>();
    for jobs in std::iter::repeat_n(Arc::new(Mutex::new(jobs)), threads.max(1)) {
        scope.spawn(move || {
            let jobs = std::iter::from_fn(|| jobs.lock().ok()?.recv().ok());
            for Job { upload, options, wants_preview, place, answer } in
                jobs.filter(|job| !job.answer.is_closed())
            {
                // A panic costs one request, and not a thread.
                let work = || {
                    let is_adjusted = options != Options::default();
                    let adjusted = is_adjusted.then(|| reader.adjusted(options)).transpose()?;
                    let reader =
                        adjusted.as_deref().map_or(reader, |adjusted| adjusted as &dyn ReadPlates);
                    Ok(read(reader, &upload, wants_preview))
                };
                let record = catch_unwind(AssertUnwindSafe(work));
                drop((upload, place));
                if let Ok(record) = record {
                    let _ = answer.send(record);
                }
            }
        });
    }
    sender
}

fn read(reader: &dyn ReadPlates, upload: &Upload, wants_preview: bool) -> Answer {
    let result = Report::of_bytes(reader, &upload.bytes);
    let picture = result.as_ref().ok().filter(|_| wants_preview).map(|(_, picture)| picture);
    let preview = picture.and_then(|picture| preview(picture, reader.rotation()));
    Answer {
        record: Record { file: upload.name.clone(), result: result.map(|(report, _)| report) },
        preview,
    }
}

/// The picture as it was read, as a data URL. Browsers cannot show every format, and differ on which way is up.
fn preview(picture: &Picture, rotation: Rotation) -> Option<String> {
    let mut image = DynamicImage::from(picture.frame().to_turned_rgb(rotation));
    if image.width().max(image.height()) > PREVIEW_SIDE {
        image = image.thumbnail(PREVIEW_SIDE, PREVIEW_SIDE);
    }
    let mut jpeg = Vec::new();
    image.write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, 85)).ok()?;
    Some(format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg)))
}
