//! From a request to the bytes of its picture.

use std::path::PathBuf;
use std::sync::Arc;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::multipart::Field;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::request::Parts;
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use http_body_util::BodyExt;
use serde::Deserialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::responses::{Failure, bad_request, busy};

/// The name of a picture that came without one, as in `plate read -`.
const NAMELESS: &str = "-";

pub struct Upload {
    pub name: PathBuf,
    pub bytes: Bytes,
    _share: OwnedSemaphorePermit,
}

impl Upload {
    /// Takes a permit of `memory` for each byte held. On failure, `body` keeps whatever has not been read.
    pub async fn receive(
        head: Parts,
        body: &mut Body,
        limit: usize,
        memory: &Arc<Semaphore>,
    ) -> Result<Self, Failure> {
        let (bytes, _share) = collect(body, limit, memory).await?;
        let content = head.headers.get(CONTENT_TYPE).map(|value| value.as_bytes());
        let (name, bytes) = match content.map(<[u8]>::to_ascii_lowercase) {
            Some(content) if content.starts_with(b"multipart/") => {
                only_file(Request::from_parts(head, bytes.into())).await?
            }
            // Told by the content, since no picture begins so, and clients label pictures carelessly.
            _ if bytes.trim_ascii_start().starts_with(b"{") => from_json(&bytes)?,
            _ => (NAMELESS.into(), bytes),
        };
        Ok(Self { name, bytes, _share })
    }
}

/// Memory is taken as bytes arrive, so a client that stalls holds little.
async fn collect(
    body: &mut Body,
    limit: usize,
    memory: &Arc<Semaphore>,
) -> Result<(Bytes, OwnedSemaphorePermit), Failure> {
    let take = |count: usize| {
        let share = count.try_into().map(|count| Arc::clone(memory).try_acquire_many_owned(count));
        share.ok().and_then(Result::ok).ok_or_else(|| busy("the memory for pictures is full"))
    };
    let mut bytes = Vec::new();
    let mut share = take(0)?;
    let mut data = Bytes::new();
    loop {
        // A stated length is refused before any of the body is asked for.
        let length = bytes.len() + data.len();
        let rest = body.size_hint();
        if rest.lower().saturating_add(length as u64) > limit as u64 {
            let message = format!("too large: the body is over the limit of {limit} bytes");
            return Err(Failure(StatusCode::PAYLOAD_TOO_LARGE, message));
        }
        if length > bytes.capacity() {
            let most = rest.exact().map_or(limit, |rest| length + rest as usize);
            let capacity = most.min(2 * length);
            share.merge(take(capacity - bytes.capacity())?);
            bytes.reserve_exact(capacity - bytes.len());
        }
        bytes.extend_from_slice(&std::mem::take(&mut data));
        let Some(frame) = body.frame().await else { return Ok((bytes.into(), share)) };
        data = frame.map_err(bad_request)?.into_data().unwrap_or_default();
    }
}

/// The name and the bytes in `{"image": BASE64, "file": NAME}`.
fn from_json(body: &[u8]) -> Result<(PathBuf, Bytes), Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Fields {
        image: String,
        file: Option<PathBuf>,
    }
    let Fields { mut image, file } = serde_json::from_slice(body).map_err(|error| {
        // The error may quote the body.
        let cause = String::from_iter(error.to_string().chars().take(200));
        bad_request(format!(
            r#"expected {{"image": "BASE64"}}, with any options in the query: {cause}"#
        ))
    })?;
    // Many encoders break their lines, and a browser puts `data:image/jpeg;base64,` in front.
    image.retain(|char| !char.is_ascii_whitespace());
    let digits =
        image.split_once(";base64,").map_or(&*image, |(_, digits)| digits).trim_end_matches('=');
    let bytes = BASE64_STANDARD_NO_PAD
        .decode(digits)
        .map_err(|error| bad_request(format!("image is not base64: {error}")))?;
    Ok((file.unwrap_or(NAMELESS.into()), bytes.into()))
}

/// The name and the bytes of a form's one file, whatever its field is called.
async fn only_file(request: Request) -> Result<(PathBuf, Bytes), Failure> {
    let mut form = Multipart::from_request(request, &()).await.map_err(bad_request)?;
    let mut file = None;
    while let Some(field) = form.next_field().await.map_err(bad_request)? {
        let Some(name) = file_name(&field) else { continue };
        if file.is_some() {
            return Err(bad_request("the form has several files; send one in each request"));
        }
        file = Some((name, field.bytes().await.map_err(bad_request)?));
    }
    file.ok_or_else(|| bad_request("the form has no field with a file name"))
}

/// The parser drops a name that is not UTF-8, such as curl sends on Chinese Windows.
fn file_name(field: &Field) -> Option<PathBuf> {
    const START: &[u8] = b"filename=\"";
    field.file_name().map(PathBuf::from).or_else(|| {
        let header = field.headers().get(CONTENT_DISPOSITION)?.as_bytes();
        let start = header.windows(START.len()).position(|bytes| bytes == START)? + START.len();
        let name = header[start..].split(|&byte| byte == b'"').next()?;
        #[cfg(unix)]
        let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(name);
        #[cfg(not(unix))]
        let name = name.escape_ascii().to_string();
        Some(name.into())
    })
}
