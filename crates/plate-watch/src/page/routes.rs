//! What each path answers.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, put};
use axum::{Json, Router};
use jiff::Timestamp;
use plate_pipeline::Region;
use plate_pipeline::layout::spell;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::camera::View;
use crate::lock;
use crate::shared::Shared;
use crate::store::Store;

/// The most events in one answer.
const MOST_EVENTS: u16 = 300;

pub struct Site {
    pub gate: Arc<Shared>,
    pub views: Vec<Arc<View>>,
    /// A connection of its own, so that a long search holds up no camera.
    pub archive: Mutex<Store>,
}

type Answer = Result<Response, (StatusCode, String)>;

pub fn router(site: Site) -> Router {
    Router::new()
        .route("/", get(Html(include_str!("page.html"))))
        .route("/page.js", plate_server::script(include_str!("page.js")))
        .route("/chinese.js", plate_server::chinese_script())
        .route("/cameras", get(cameras))
        .route("/cameras/{name}/frame.jpg", get(frame))
        .route("/cameras/{name}/region", put(set_region))
        .route("/events", get(events))
        .route("/search", get(search))
        .route("/pictures/{date}/{event}/{name}", get(picture))
        .layer(DefaultBodyLimit::max(8 << 10))
        .with_state(Arc::new(site))
}

impl Site {
    fn view(&self, name: &str) -> Result<&View, (StatusCode, String)> {
        let found = self.views.iter().find(|view| view.name == name);
        found.map(Arc::as_ref).ok_or((StatusCode::NOT_FOUND, "there is no such camera".into()))
    }
}

async fn cameras(State(site): State<Arc<Site>>) -> Json<Value> {
    let describe = |view: &Arc<View>| {
        let state = lock(&view.state);
        json!({
            "name": view.name,
            "online": state.shot.is_some(),
            "region": state.region.as_ref().map(Region::corners),
        })
    };
    Json(site.views.iter().map(describe).collect())
}

async fn frame(State(site): State<Arc<Site>>, Path(name): Path<String>) -> Answer {
    blocking(move || {
        let view = site.view(&name)?;
        let shot = lock(&view.state).shot.clone();
        let shot = shot.ok_or((StatusCode::SERVICE_UNAVAILABLE, "the camera is offline".into()))?;
        plate_video::jpeg(&shot.planes.picture(view.rotation)).map(jpeg).map_err(internal)
    })
    .await
}

/// The body is a region as `--region` takes it, or empty for the whole picture.
async fn set_region(
    State(site): State<Arc<Site>>,
    Path(name): Path<String>,
    body: String,
) -> Answer {
    blocking(move || {
        let view = site.view(&name)?;
        let region =
            Some(body.trim()).filter(|body| !body.is_empty()).map(str::parse::<Region>).transpose();
        let region = region.map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
        let save =
            |store: &mut Store| store.set_region(&name, region.as_ref(), view.configured.as_ref());
        site.gate.journal.with_store(save).map_err(internal)?;
        lock(&view.state).region = region;
        Ok(StatusCode::NO_CONTENT.into_response())
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Since {
    /// With none, the latest events are given.
    after: Option<i64>,
}

async fn events(State(site): State<Arc<Site>>, Query(Since { after }): Query<Since>) -> Answer {
    blocking(move || {
        let journal = &site.gate.journal;
        let after = after.unwrap_or_else(|| journal.last_seq() - i64::from(MOST_EVENTS));
        Ok(Json(journal.after(after, MOST_EVENTS, Duration::ZERO).map_err(internal)?)
            .into_response())
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    #[serde(default)]
    plate: String,
    from: Option<Timestamp>,
    to: Option<Timestamp>,
}

async fn search(
    State(site): State<Arc<Site>>,
    Query(Search { plate, from, to }): Query<Search>,
) -> Answer {
    blocking(move || {
        let text = spell(&sheet::half_width(&plate));
        let times = [from.unwrap_or(Timestamp::MIN), to.unwrap_or(Timestamp::MAX)];
        let events = lock(&site.archive).search(&text, times, MOST_EVENTS).map_err(internal)?;
        Ok(Json(json!({"more": events.len() == usize::from(MOST_EVENTS), "events": events}))
            .into_response())
    })
    .await
}

async fn picture(
    State(site): State<Arc<Site>>,
    Path(parts): Path<(String, String, String)>,
) -> Answer {
    blocking(move || {
        let path = site.gate.pictures.find([&parts.0, &parts.1, &parts.2]);
        let bytes = path.and_then(|path| std::fs::read(path).ok());
        bytes.map(jpeg).ok_or((StatusCode::NOT_FOUND, "there is no such picture".into()))
    })
    .await
}

/// The server has one thread for all its connections, which must not wait for the disk.
async fn blocking(work: impl FnOnce() -> Answer + Send + 'static) -> Answer {
    tokio::task::spawn_blocking(work).await.map_err(internal)?
}

fn jpeg(bytes: Vec<u8>) -> Response {
    ([(CONTENT_TYPE, "image/jpeg")], bytes).into_response()
}

fn internal(cause: impl ToString) -> (StatusCode, String) {
    (StatusCode::INTERNAL_SERVER_ERROR, cause.to_string())
}
