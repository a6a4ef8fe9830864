//! What each path answers.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::{get, post};
use http_body_util::BodyExt;
use plate_pipeline::{FrameError, Options, PictureError};
use serde_json::json;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

use crate::limits::Limits;
use crate::page;
use crate::responses::{Failure, bad_request, busy, json_response};
use crate::upload::Upload;
use crate::workers::{Answer, Job};

#[derive(Clone)]
struct AppState {
    jobs: Sender<Job>,
    queue: Arc<Semaphore>,
    memory: Arc<Semaphore>,
    limits: Limits,
}

pub fn router(jobs: Sender<Job>, limits: Limits) -> Router {
    let health = json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")}).to_string();
    let advise = |status| async move { Failure(status, "POST a picture to /v1/read".into()) };
    let [queue, memory] = [limits.queue.into(), limits.memory.max(limits.body)]
        .map(|permits| Arc::new(Semaphore::new(permits.min(Semaphore::MAX_PERMITS))));
    let description =
        include_str!("openapi.json").trim_end().replace("{version}", env!("CARGO_PKG_VERSION"));
    page::router()
        .route("/openapi.json", get(async move || json_response(StatusCode::OK, description)))
        .route("/health", get(async move || json_response(StatusCode::OK, health)))
        // `Upload` applies our own limit.
        .route("/v1/read", post(read).layer(DefaultBodyLimit::disable()))
        .method_not_allowed_fallback(move || advise(StatusCode::METHOD_NOT_ALLOWED))
        .fallback(move || advise(StatusCode::NOT_FOUND))
        .with_state(AppState { jobs, queue, memory, limits })
}

async fn read(State(state): State<AppState>, request: Request) -> Result<Response, Failure> {
    let (head, mut body) = request.into_parts();
    let time = state.limits.time;
    let answer = timeout(time, state.answer(head, &mut body)).await;
    if !body.is_end_stream() {
        // Most clients read nothing until they have sent all, and would see a reset, not our answer.
        tokio::spawn(timeout(time, async move { while let Some(Ok(_)) = body.frame().await {} }));
    }
    let answer =
        answer.map_err(|_| busy(format!("the request took over the limit of {time:?}")))??;
    let status = match &answer.record.result {
        Ok(_) => StatusCode::OK,
        Err(PictureError::NotAPicture | PictureError::Unsupported(_)) => {
            StatusCode::UNSUPPORTED_MEDIA_TYPE
        }
        Err(
            PictureError::FileTooLarge
            | PictureError::TooMuchMemory
            | PictureError::Size(FrameError::TooManyPixels(..)),
        ) => StatusCode::PAYLOAD_TOO_LARGE,
        Err(_) => StatusCode::BAD_REQUEST,
    };
    Ok(json_response(status, serde_json::to_string(&answer).expect("a record is plain data")))
}

impl AppState {
    async fn answer(&self, head: Parts, body: &mut Body) -> Result<Answer, Failure> {
        let (options, wants_preview) = parameters(head.uri.query().unwrap_or_default())?;
        // A place in the queue is taken only once the whole picture has come, or slow clients could
        // fill the queue.
        let upload = Upload::receive(head, body, self.limits.body, &self.memory).await?;
        let place = Arc::clone(&self.queue).try_acquire_owned();
        let place = place.map_err(|_| busy("the queue is full"))?;
        let (answer, answered) = oneshot::channel();
        let _ = self.jobs.send(Job { upload, options, wants_preview, place, answer });
        let failure = |_| Failure(StatusCode::INTERNAL_SERVER_ERROR, "the reader failed".into());
        answered.await.map_err(failure)?.map_err(bad_request)
    }
}

/// The reader's options in a query, and `preview`. A misspelt name is an error, or it would silently do nothing.
fn parameters(query: &str) -> Result<(Options, bool), Failure> {
    let mut options = Options::default();
    let mut wants_preview = false;
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        if name == "preview" {
            wants_preview =
                value.parse().map_err(|_| bad_request("preview must be true or false"))?;
        } else {
            options.set(&name, &value).map_err(bad_request)?;
        }
    }
    Ok((options, wants_preview))
}
