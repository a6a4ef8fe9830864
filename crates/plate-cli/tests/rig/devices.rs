//! A camera, a back end and a broker.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;

use super::{FIXTURES, Process, eventually, listen};

/// Sends ten JPEG frames a second by HTTP, and hangs up while it has none.
pub struct Camera {
    pub address: SocketAddr,
    frame: Arc<Mutex<Option<Vec<u8>>>>,
}

impl Camera {
    pub fn start() -> Self {
        let (listener, address) = listen();
        let frame = Arc::<Mutex<Option<Vec<u8>>>>::default();
        let shared = Arc::clone(&frame);
        let film = move |mut link: TcpStream| -> io::Result<()> {
            read_head(&mut BufReader::new(&link))?;
            link.write_all(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=frame\r\n\r\n")?;
            let next = || shared.lock().unwrap().clone();
            while let Some(jpeg) = next() {
                let head = format!(
                    "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n",
                    jpeg.len()
                );
                link.write_all(&[head.as_bytes(), &jpeg, b"\r\n"].concat())?;
                thread::sleep(Duration::from_millis(100));
            }
            Ok(())
        };
        thread::spawn(move || listener.incoming().flatten().map(film).for_each(drop));
        Self { address, frame }
    }

    pub fn url(&self) -> String {
        format!("http://admin:secret@{}/video", self.address)
    }

    pub fn show(&self, fixture: &str) {
        self.show_jpeg(Some(fs::read(format!("{FIXTURES}/{fixture}.jpg")).unwrap()));
    }

    pub fn show_jpeg(&self, jpeg: Option<Vec<u8>>) {
        *self.frame.lock().unwrap() = jpeg;
    }
}

/// Takes POSTs of JSON.
pub struct BackEnd {
    pub address: SocketAddr,
    status: Arc<AtomicU16>,
    pub taken: Arc<Mutex<Vec<Request>>>,
}

pub struct Request {
    pub came: Instant,
    pub head: String,
    pub body: Value,
}

impl BackEnd {
    pub fn start() -> Self {
        let (listener, address) = listen();
        let back_end = Self { address, status: Arc::new(200.into()), taken: Arc::default() };
        let status = Arc::clone(&back_end.status);
        let taken = Arc::clone(&back_end.taken);
        let answer = move |link: TcpStream| -> io::Result<()> {
            let mut request = BufReader::new(&link);
            let head = read_head(&mut request)?;
            let length =
                head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let body = serde_json::from_reader(request.take(length.unwrap_or(0)))?;
            let status = status.load(Ordering::Relaxed);
            if status == 200 {
                taken.lock().unwrap().push(Request { came: Instant::now(), head, body });
            }
            (&link)
                .write_all(format!("HTTP/1.1 {status} -\r\nConnection: close\r\n\r\n").as_bytes())
        };
        thread::spawn(move || listener.incoming().flatten().map(answer).for_each(drop));
        back_end
    }

    /// It takes only the events that it answers with 200.
    pub fn answer(&self, status: u16) {
        self.status.store(status, Ordering::Relaxed);
    }

    pub fn events(&self) -> Vec<Value> {
        self.taken.lock().unwrap().iter().map(|request| request.body.clone()).collect()
    }
}

fn read_head(request: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while request.read_line(&mut head)? > 2 {}
    Ok(head)
}

/// Mosquitto, which wants a login, and keeps a subscriber's messages while either is away.
pub struct Broker {
    pub address: SocketAddr,
    folder: PathBuf,
    process: Option<Process>,
}

impl Broker {
    pub fn start(folder: &Path) -> Self {
        let address = listen().1;
        let mut passwords = Command::new("mosquitto_passwd");
        assert!(
            passwords
                .current_dir(folder)
                .args(["-c", "-b", "logins", "gate", "secret"])
                .status()
                .unwrap()
                .success()
        );
        // Started as root, it would otherwise become a user who cannot enter the folder.
        let settings = format!(
            "listener {} 127.0.0.1\npassword_file logins\npersistence true\nmax_queued_messages 0\nuser root\n",
            address.port()
        );
        fs::write(folder.join("mosquitto.conf"), settings).unwrap();
        let mut broker = Self { address, folder: folder.into(), process: None };
        broker.resume();
        assert!(broker.subscriber().arg("-E").status().unwrap().success());
        broker
    }

    pub fn url(&self) -> String {
        format!("mqtt://gate:secret@{}", self.address)
    }

    pub fn halt(&mut self) {
        self.process.take().unwrap().stop();
    }

    pub fn resume(&mut self) {
        let mut mosquitto = Command::new("mosquitto");
        self.process = Some(Process::start(
            mosquitto.current_dir(&self.folder).args(["-c", "mosquitto.conf"]),
        ));
        eventually(|| TcpStream::connect(self.address).ok());
    }

    /// Prints the topic and the text of each message since the broker first started.
    pub fn subscriber(&self) -> Command {
        let mut subscriber = Command::new("mosquitto_sub");
        subscriber.args(["-h", "127.0.0.1", "-p", &self.address.port().to_string()]);
        subscriber.args("-u gate -P secret -i subscriber -c -q 1 -v -t #".split(' '));
        subscriber
    }
}
