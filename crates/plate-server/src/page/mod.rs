//! The page's files.

use axum::Router;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::Html;
use axum::routing::{MethodRouter, get};
use plate_pipeline::chinese::PHRASES;

/// The page can send a photo to this server and nowhere else.
const POLICY: &str = "default-src 'none'; connect-src 'self'; img-src data:; script-src 'self'; style-src 'unsafe-inline'";

pub fn router<State: Clone + Send + Sync + 'static>() -> Router<State> {
    Router::new()
        .route("/", get(([(CONTENT_SECURITY_POLICY, POLICY)], Html(include_str!("page.html")))))
        .route("/page.js", script(include_str!("page.js")))
        .route("/files.js", script(include_str!("files.js")))
        .route("/chinese.js", chinese_script())
}

/// A route that serves JavaScript.
pub fn script<State: Clone + Send + Sync + 'static>(
    text: impl Into<String>,
) -> MethodRouter<State> {
    get(([(CONTENT_TYPE, "text/javascript; charset=utf-8")], text.into()))
}

/// A route that serves a JavaScript module, whose `translate` is [`plate_pipeline::chinese::translate`].
pub fn chinese_script<State: Clone + Send + Sync + 'static>() -> MethodRouter<State> {
    let phrases = serde_json::to_string(PHRASES).expect("the phrases are plain data");
    script(format!("const PHRASES = new Map({phrases});\n{}", include_str!("chinese.js")))
}
