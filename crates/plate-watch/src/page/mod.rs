//! The page: each camera's picture and region, the visits as they happen, and a search.

mod door;
mod routes;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::middleware::from_fn_with_state;
use plate_server::{Limits, Server};

pub use self::door::Door;
use self::routes::Site;
use crate::camera::View;
use crate::error::Error;
use crate::shared::Shared;
use crate::store::Store;

/// How long a client may take over a request, and so hold up a stop.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct PageServer {
    server: Server,
    router: Router,
    address: SocketAddr,
    gate: Arc<Shared>,
}

impl PageServer {
    pub fn new(
        door: Door,
        gate: &Arc<Shared>,
        views: Vec<Arc<View>>,
        data: &Path,
    ) -> Result<Self, Error> {
        let Door { listener, address, token } = door;
        let site = Site { gate: Arc::clone(gate), views, archive: Mutex::new(Store::open(data)?) };
        let router = routes::router(site).layer(from_fn_with_state(token, door::guard));
        let server = Server::new(listener, Limits { time: PATIENCE, ..Limits::default() });
        let server = server.map_err(|cause| Error::Setting("listen", cause.to_string()))?;
        Ok(Self { server, router, address, gate: Arc::clone(gate) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until the gate is stopped.
    pub fn run(self) {
        let stop = &self.gate.stop;
        self.server.run_router(self.router, async {
            while !stop.load(Ordering::Relaxed) {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        });
    }
}
