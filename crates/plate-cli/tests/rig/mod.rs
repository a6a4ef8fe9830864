//! The parts of a gate, on loopback, for tests and benchmarks.
#![allow(dead_code, reason = "each user needs a part")]

pub mod browser;
pub mod devices;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
/// How long anything may take before it counts as never happening.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Whether a program can be run. If not, it says that a test is skipped.
pub fn has(program: &str) -> bool {
    let is_there = Command::new(program).arg("--help").output().is_ok();
    if !is_there {
        // Unlike `eprintln!`, this is not captured.
        let _ = writeln!(io::stderr(), "skipped a test: {program} is not installed");
    }
    is_there
}

/// Tries until there is a result.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(start.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

pub fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// A client that takes any status for an answer.
pub fn http() -> ureq::Agent {
    let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
    config.timeout_global(Some(PATIENCE)).build().into()
}

/// A process and the lines that it prints. It is killed when it is dropped.
pub struct Process {
    pub child: Child,
    pub out: Receiver<String>,
    pub log: Receiver<String>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let out = lines(child.stdout.take().unwrap());
        let log = lines(child.stderr.take().unwrap());
        Self { child, out, log }
    }

    /// Runs `plate` in a folder, with arguments that are set apart by spaces.
    pub fn plate(folder: &Path, arguments: &str) -> Self {
        let mut plate = Command::new(env!("CARGO_BIN_EXE_plate"));
        Self::start(plate.current_dir(folder).args(arguments.split_whitespace()))
    }

    /// The next line of JSON, which must be of this kind.
    #[track_caller]
    pub fn expect(&self, kind: &str) -> Value {
        let line = self.out.recv_timeout(PATIENCE);
        let log = || Vec::from_iter(self.log.try_iter());
        let event: Value =
            serde_json::from_str(&line.unwrap_or_else(|_| panic!("no {kind}: {:?}", log())))
                .unwrap();
        assert_eq!(event["event"], kind, "{event}");
        event
    }

    /// What follows these words in the next line of standard error that has them.
    #[track_caller]
    pub fn notice(&self, words: &str) -> String {
        eventually(|| self.log.try_iter().find_map(|line| Some(line.split_once(words)?.1.into())))
    }

    /// Sends SIGTERM, and returns the exit status.
    pub fn stop(&mut self) -> Option<i32> {
        Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).status().unwrap();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn lines(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = channel();
    thread::spawn(move || {
        BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    lines
}
