//! What happens at a gate. An event serialises as a line of `plate watch`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use plate_pipeline::{Direction, Plate};
use serde::{Deserialize, Serialize, Serializer};
use ulid::Ulid;

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// What it was.
    #[serde(rename = "event")]
    pub kind: EventKind,
    /// The same for all events of one visit, and for no other.
    pub id: String,
    /// The camera's name.
    pub camera: String,
    /// When it happened. It is written in the system's time zone.
    #[serde(serialize_with = "in_local_time")]
    pub time: Timestamp,
    /// The vehicle, unless the event is about the camera.
    #[serde(flatten)]
    pub visit: Option<Visit>,
    /// Why the camera is offline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

/// The kinds of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    /// A vehicle's plate is sure. It comes once a visit.
    Arrive,
    /// A plate has been in view for 2 seconds and is not sure. An `Arrive` may still follow.
    Unreadable,
    /// The vehicle has gone.
    Leave,
    /// The camera gives no frames.
    Offline,
    /// It has begun to give them.
    Online,
}

/// What is known of a vehicle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    /// Its plate, from all frames so far.
    pub plate: Reading,
    /// Which way it goes, once that shows.
    pub direction: Option<Direction>,
    /// Its row in the list of known plates.
    #[serde(rename = "match")]
    pub matched: Option<Match>,
    /// A JPEG of the frame that shows it best, with nothing drawn on, unless that could not be saved.
    pub snapshot: Option<PathBuf>,
    /// The same for the plate alone.
    pub crop: Option<PathBuf>,
}

/// The part of a [`Plate`] that an event carries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// Its characters, with `?` where none shows.
    pub text: String,
    /// The chance that they are all right.
    pub confidence: f32,
    /// What it is issued for.
    pub kind: String,
    /// The colour of its ground.
    pub colour: String,
    /// Why the text is not to be trusted, if it is not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The same as a word for programs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
}

/// A known plate that fits a reading.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Match {
    /// The known plate.
    pub text: String,
    /// Whether every character was read. If not, a stranger may have smeared one.
    pub exact: bool,
    /// The other cells of its row, by the names of their columns.
    pub row: BTreeMap<String, String>,
}

impl Event {
    /// An event with a new id.
    pub(crate) fn new(kind: EventKind, camera: &str, time: Timestamp) -> Self {
        let id = Ulid::generate().to_string();
        Self { kind, id, camera: camera.into(), time, visit: None, cause: None }
    }

    /// The line of JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("the data folder's path was checked to be text")
    }
}

impl EventKind {
    /// The name in events.
    pub fn name(self) -> &'static str {
        match self {
            Self::Arrive => "arrive",
            Self::Unreadable => "unreadable",
            Self::Leave => "leave",
            Self::Offline => "offline",
            Self::Online => "online",
        }
    }
}

impl From<&Plate> for Reading {
    fn from(plate: &Plate) -> Self {
        Self {
            text: plate.text.clone(),
            confidence: plate.confidence,
            kind: plate.kind.to_string(),
            colour: plate.colour.to_string(),
            reason: plate.reason.map(|reason| reason.to_string()),
            code: plate.reason.map(|reason| reason.code().into()),
        }
    }
}

/// RFC 3339 with milliseconds and the system's offset.
pub(crate) fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%dT%H:%M:%S%.3f%:z").to_string()
}

fn in_local_time<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&local_time(*time))
}
