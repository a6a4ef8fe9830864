//! `plate serve`: the reader behind HTTP.

use std::net::TcpListener;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::value_parser;
use plate_server::{Limits, Server};

use crate::log;
use crate::reader::ReaderArgs;

/// Read plates over HTTP, with a page to try it on
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  plate serve
  curl --data-binary @car.jpg http://127.0.0.1:8080/v1/read
  curl --form file=@car.jpg http://127.0.0.1:8080/v1/read

Ctrl-C or SIGTERM stops it, once the requests that have begun are answered.")]
pub struct Args {
    /// Where to listen. The server has no login, so anyone who can reach it can use it
    #[arg(short, long, value_name = "HOST:PORT", default_value = "127.0.0.1:8080")]
    listen: String,
    #[command(flatten)]
    reader: ReaderArgs,
    /// The largest request, in MiB; beyond it the answer is 413
    #[arg(long, value_name = "MIB", default_value_t = (Limits::default().body >> 20) as u16, value_parser = value_parser!(u16).range(1..=400))]
    max_body: u16,
    /// The most that all requests' bodies may take at once, in MiB; beyond it the answer is 503
    #[arg(long, value_name = "MIB", default_value_t = (Limits::default().memory >> 20) as u16)]
    memory: u16,
    /// The most pictures waiting or being read; beyond it the answer is 503
    #[arg(long, value_name = "N", default_value_t = Limits::default().queue, value_parser = value_parser!(u16).range(1..))]
    queue: u16,
    /// The longest that a request may take; beyond it the answer is 503
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().time.as_secs_f64(), value_parser = crate::positive)]
    timeout: f64,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let reader = args.reader.reader()?;
    let limits = Limits {
        body: usize::from(args.max_body) << 20,
        memory: usize::from(args.memory).saturating_mul(1 << 20),
        queue: args.queue,
        time: Duration::from_secs_f64(args.timeout),
        jobs: args.reader.jobs(),
    };
    let listener = TcpListener::bind(&args.listen);
    let listener = listener.with_context(|| format!("cannot listen on {}", args.listen))?;
    let address = listener.local_addr()?;
    let server = Server::new(listener, limits)?;
    let interrupted = server.interrupted()?;
    log(format_args!("listening on http://{address}"));
    server.run(&reader, interrupted);
    Ok(ExitCode::SUCCESS)
}
