//! `plate serve` under 64 clients on loopback, beside `plate read` on the same photos.

mod common;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde_json::Value;

use self::common::{Data, median, megabytes, percentile, plate_read, records, table_head, timed};

const CLIENTS: usize = 64;
const ROUNDS: usize = 5;

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    data: Data,
    /// Requests in each round
    #[arg(long, default_value_t = 1500)]
    requests: usize,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut serve = Command::new(env!("CARGO_BIN_EXE_plate"));
    serve.args(["serve", "--listen", "127.0.0.1:0"]).stderr(Stdio::piped());
    let mut server = serve.spawn()?;
    let greeting = BufReader::new(server.stderr.take().context("no stderr")?).lines().next();
    let greeting = greeting.context("the server did not start")??;
    let measured = measure(&options, greeting.rsplit('/').next().unwrap_or(""), server.id());
    server.kill()?;
    server.wait()?;
    measured
}

fn measure(options: &Options, address: &str, server: u32) -> Result<()> {
    let jobs = thread::available_parallelism()?.get();
    println!("{CLIENTS} clients share {jobs} cores with the server. Medians of {ROUNDS} rounds.");
    table_head(&[
        "Photos",
        "`plate read`, photos/s",
        "`plate serve`",
        "Share",
        "Wait at the 99th percentile, ms",
        "Lost or different",
        "Memory after each round, MB",
    ]);
    for set in ["base", "web"] {
        let labels = options.data.labels(set)?;
        let request = |photo: Vec<u8>| {
            let head = "POST /v1/read HTTP/1.1\r\nHost: localhost\r\nContent-Length";
            [format!("{head}: {}\r\n\r\n", photo.len()).into_bytes(), photo].concat()
        };
        let requests = labels.iter().map(|label| fs::read(&label.file).map(request));
        let requests = requests.collect::<Result<Vec<_>, _>>()?;
        let count = options.requests;
        let mut clocks = Vec::new();
        let mut waits = Vec::new();
        let mut memory = Vec::new();
        let mut good = 0;
        for _ in 0..ROUNDS {
            let (expected, read) =
                records(&mut plate_read(jobs, labels.iter().cycle().take(count)))?;
            let (answers, served) = timed(|| load(address, &requests, count));
            for Answer { number, body, wait } in answers {
                let record: Value = serde_json::from_str(&body)?;
                good += usize::from(record["plates"] == expected[number]["plates"]);
                waits.push(wait);
            }
            clocks.push([read, served]);
            memory
                .push(megabytes(server, "VmRSS:").map_or("?".into(), |size| format!("{size:.0}")));
        }
        let [read, served] =
            [0, 1].map(|side| 1e3 * count as f64 / median(clocks.iter().map(|pair| pair[side])));
        println!(
            "| {set} | {read:.0} | {served:.0} | {:.0}% | {:.0} | {} of {} | {} |",
            100.0 * served / read,
            percentile(99, waits),
            ROUNDS * count - good,
            ROUNDS * count,
            memory.join(", ")
        );
    }
    Ok(())
}

struct Answer {
    number: usize,
    body: String,
    wait: f64,
}

/// Sends `count` requests, and returns the answers that had status 200.
fn load(address: &str, requests: &[Vec<u8>], count: usize) -> Vec<Answer> {
    let next = AtomicUsize::new(0);
    let client = || -> Result<Vec<Answer>> {
        let mut stream = BufReader::new(TcpStream::connect(address)?);
        stream.get_ref().set_nodelay(true)?;
        stream.get_ref().set_read_timeout(Some(Duration::from_secs(40)))?;
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let answer = |number: usize| {
            let (body, wait) = timed(|| exchange(&mut stream, &requests[number % requests.len()]));
            Some(Answer { number, body: body.ok()?, wait })
        };
        Ok(numbers.take_while(|&number| number < count).map_while(answer).collect())
    };
    thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|_| scope.spawn(client)).collect();
        clients.into_iter().filter_map(|client| client.join().ok()?.ok()).flatten().collect()
    })
}

fn exchange(stream: &mut BufReader<TcpStream>, request: &[u8]) -> Result<String> {
    stream.get_mut().write_all(request)?;
    let mut lines = stream.lines().map_while(Result::ok);
    let status = lines.next().context("no answer")?;
    ensure!(status.starts_with("HTTP/1.1 200"), "{status}");
    // A record is one line, after the empty one that ends the head.
    lines.skip_while(|line| !line.is_empty()).nth(1).context("no record")
}
