//! Reads Chinese licence plates over HTTP.
//!
//! `POST /v1/read` takes a picture, as the body, in a multipart form or as base64 in JSON, and answers
//! with its [`Record`](plate_pipeline::Record). `GET /openapi.json` describes that, `GET /health` says
//! that the server is up, and `GET /` is a page on which to drop photos. Nothing is stored or logged.
//!
//! ```
//! use std::io::{self, Write};
//! use std::net::{TcpListener, TcpStream};
//!
//! use plate_server::{Limits, Server, plate_pipeline::Reader};
//!
//! let listener = TcpListener::bind("127.0.0.1:0")?;
//! let mut client = TcpStream::connect(listener.local_addr()?)?;
//! let server = Server::new(listener, Limits::default())?;
//! let stop = server.interrupted()?; // Or any other future.
//! std::thread::spawn(move || server.run(&Reader::default(), stop));
//!
//! client.write_all(b"GET /health HTTP/1.0\r\n\r\n")?;
//! assert!(io::read_to_string(client)?.contains(r#""status":"ok""#));
//! # Ok::<(), std::io::Error>(())
//! ```

mod limits;
mod page;
mod responses;
mod routes;
mod upload;
mod workers;

use std::sync::Arc;
use std::time::Duration;
use std::{io, pin::pin, thread};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
pub use plate_pipeline;
use plate_pipeline::ReadPlates;
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

pub use self::limits::Limits;
pub use self::page::{chinese_script, script};

/// Connections allowed beyond the queue's, for clients that are idle, sending or being refused. More wait their turn.
const SPARE_CONNECTIONS: usize = 768;
/// The most that a connection buffers, and so the longest head of a request.
const CONNECTION_BUFFER: usize = 128 << 10;

/// A server that is ready to run. It has a runtime of its own, so give it a plain thread.
#[derive(Debug)]
pub struct Server {
    listener: TcpListener,
    limits: Limits,
    runtime: Runtime,
}

impl Server {
    /// A server for the connections to `listener`.
    pub fn new(listener: std::net::TcpListener, limits: Limits) -> io::Result<Self> {
        // One thread moves bytes for many that read plates.
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        // hyper adds the time to the clock, which `Duration::MAX` would overflow.
        let limits = Limits { time: limits.time.min(Duration::from_secs(1 << 30)), ..limits };
        listener.set_nonblocking(true)?;
        let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
        Ok(Self { listener, limits, runtime })
    }

    /// Catches Ctrl-C, and SIGTERM on Unix, from now on. The future ends at the first.
    pub fn interrupted(&self) -> io::Result<impl Future<Output = ()> + use<>> {
        let _inside = self.runtime.enter();
        #[cfg(unix)]
        let (mut first, mut second) = {
            use tokio::signal::unix::{SignalKind, signal};
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        };
        #[cfg(windows)]
        let (mut first, mut second) =
            (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?);
        Ok(async move {
            tokio::select! {
                _ = first.recv() => {}
                _ = second.recv() => {}
            }
        })
    }

    /// Serves until `stop` ends, then answers the requests that have begun, and returns.
    pub fn run(self, reader: &dyn ReadPlates, stop: impl Future<Output = ()>) {
        thread::scope(|scope| {
            let jobs = workers::start(scope, reader, self.limits.jobs);
            let router = routes::router(jobs, self.limits);
            // The workers end once the last task that could send them a picture is gone.
            self.run_router(router, stop);
        });
    }

    /// As [`Self::run`], with routes of the caller's own. Only the limits on connections and time apply.
    pub fn run_router(self, router: Router, stop: impl Future<Output = ()>) {
        self.runtime.block_on(accept(self.listener, router, self.limits, stop));
    }
}

/// `axum::serve` would let a silent client hold its connection, and so a shutdown, for ever.
async fn accept(listener: TcpListener, router: Router, limits: Limits, stop: impl Future) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(limits.time).max_buf_size(CONNECTION_BUFFER);
    // Small clients close their side once the request is sent, and still wait for the answer.
    http.half_close(true);
    let room = Arc::new(Semaphore::new(usize::from(limits.queue) + SPARE_CONNECTIONS));
    let connections = GracefulShutdown::new();
    let mut stop = pin!(stop);
    loop {
        let next = async { (Arc::clone(&room).acquire_owned().await, listener.accept().await) };
        let (place, accepted) = tokio::select! {
            next = next => next,
            _ = &mut stop => break,
        };
        let Ok((stream, _)) = accepted else {
            // The client left, or we are out of file handles until a connection ends.
            sleep(Duration::from_millis(10)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(router.clone());
        let connection = connections.watch(http.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(async move {
            let _ = connection.await;
            drop(place);
        });
    }
    drop(listener);
    let _ = timeout(limits.time, connections.shutdown()).await;
}
