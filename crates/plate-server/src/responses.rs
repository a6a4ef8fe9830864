//! JSON answers, and the failures that are answered in place of a record.

use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::response::{IntoResponse, Response};
use serde_json::json;

/// A request that gets no record.
pub struct Failure(pub StatusCode, pub String);

pub fn bad_request(cause: impl ToString) -> Failure {
    Failure(StatusCode::BAD_REQUEST, cause.to_string())
}

pub fn busy(message: impl Into<String>) -> Failure {
    Failure(StatusCode::SERVICE_UNAVAILABLE, message.into())
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let retry = (self.0 == StatusCode::SERVICE_UNAVAILABLE).then_some([(RETRY_AFTER, "1")]);
        (retry, json_response(self.0, json!({"error": self.1}).to_string())).into_response()
    }
}

pub fn json_response(status: StatusCode, json: String) -> Response {
    (status, [(CONTENT_TYPE, "application/json")], json + "\n").into_response()
}
