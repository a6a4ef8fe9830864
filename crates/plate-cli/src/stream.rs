//! The options that `plate video` and `plate watch` have in common.

use std::path::PathBuf;

use plate_pipeline::DEFAULT_PATIENCE;
use plate_video::{Certificates, DEFAULT_FPS, Options};

#[derive(clap::Args)]
pub struct StreamArgs {
    /// The most frames to read for each second of video
    #[arg(long, value_name = "N", default_value_t = DEFAULT_FPS, value_parser = crate::positive)]
    fps: f64,
    /// How long a plate must be out of sight before its vehicle has left
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_PATIENCE, value_parser = crate::positive)]
    pub patience: f64,
    /// Take any source for a camera: time it by the clock, drop frames rather than fall behind, and reconnect a URL
    #[arg(long)]
    live: bool,
    /// End when a camera's stream does, without reconnecting
    #[arg(long)]
    once: bool,
    /// Trust a camera's certificate if an authority in this PEM file has signed it, as the camera itself may have
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Accept any TLS certificate from a camera
    #[arg(long, conflicts_with = "ca_file")]
    insecure: bool,
}

impl StreamArgs {
    pub fn options(&self, jobs: usize) -> Options {
        let certificates = match &self.ca_file {
            Some(path) => Certificates::SignedBy(path.clone()),
            None if self.insecure => Certificates::Any,
            None => Certificates::System,
        };
        Options {
            fps: self.fps,
            live: self.live,
            once: self.once,
            certificates,
            jobs,
            ..Options::default()
        }
    }
}
