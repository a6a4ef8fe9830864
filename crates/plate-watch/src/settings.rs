//! What to watch, and where its events go.
//!
//! The types that hold a password have no `Debug`, so that none reaches a log that way.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use plate_pipeline::{DEFAULT_PATIENCE, DEFAULT_THRESHOLD, Reader};
use plate_video::{Options, Source};

/// The MQTT topic, unless another is set.
pub const DEFAULT_TOPIC: &str = "plate/events";

/// Everything about one gate.
#[derive(Clone)]
pub struct Settings {
    /// The cameras, each with a name of its own.
    pub cameras: Vec<Camera>,
    /// The folder of the log and the pictures. One gate at a time may use it.
    pub data: PathBuf,
    /// How long visits are kept. With none, nothing is deleted.
    pub keep: Option<Duration>,
    /// A table of known plates, which is read again when it changes.
    pub list: Option<PathBuf>,
    /// Whether a plate with one doubtful character may match inexactly.
    pub near_match: bool,
    /// A receiver of HTTP requests.
    pub post: Option<Post>,
    /// An MQTT broker.
    pub mqtt: Option<Mqtt>,
    /// The page.
    pub page: Option<Page>,
    /// Set this, from any thread, to stop.
    pub stop: Arc<AtomicBool>,
}

impl Settings {
    /// A gate that only logs.
    pub fn new(cameras: Vec<Camera>, data: impl Into<PathBuf>) -> Self {
        Self {
            cameras,
            data: data.into(),
            keep: None,
            list: None,
            near_match: false,
            post: None,
            mqtt: None,
            page: None,
            stop: Arc::default(),
        }
    }
}

/// One camera, or a recording that stands in for one.
#[derive(Clone, Debug)]
pub struct Camera {
    /// Its name in events: up to 64 characters, and none of `/`, `+` and `#`.
    pub name: String,
    /// Where its video comes from.
    pub source: Source,
    /// Its reader, whose region is the lane.
    pub reader: Reader,
    /// The confidence that an `arrive` needs.
    pub threshold: f32,
    /// The seconds for which a vehicle must be out of sight before it has left.
    pub patience: f64,
    /// How its video is decoded. A URL is always taken for a camera, and the gate's `stop` applies.
    pub options: Options,
}

impl Camera {
    /// A camera with the default reader.
    pub fn new(name: impl Into<String>, source: Source) -> Self {
        Self {
            name: name.into(),
            source,
            reader: Reader::default(),
            threshold: DEFAULT_THRESHOLD,
            patience: DEFAULT_PATIENCE,
            options: Options::default(),
        }
    }
}

/// A receiver that gets each event as a POST of JSON.
#[derive(Clone)]
pub struct Post {
    /// An `http` or `https` URL. A login in it is sent as basic authentication.
    pub url: String,
    /// The value of the `Authorization` header.
    pub authorization: Option<String>,
}

/// An MQTT 5 broker.
#[derive(Clone)]
pub struct Mqtt {
    /// `mqtt://HOST` or `mqtts://HOST`, with a login, a port and a topic if need be.
    pub url: String,
    /// The topic, in which `{camera}` and `{event}` are filled in. With none, it is the URL's path,
    /// or else [`DEFAULT_TOPIC`].
    pub topic: Option<String>,
}

/// Where the page is served, and to whom.
#[derive(Clone)]
pub struct Page {
    /// `HOST:PORT`, or a port on loopback.
    pub address: String,
    /// The password, of 12 characters or more. Only loopback can do without one.
    pub token: Option<String>,
}
