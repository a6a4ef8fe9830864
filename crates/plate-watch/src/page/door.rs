//! Who may use the page.
//!
//! With no token, anyone on this computer may, but not the web sites that they visit. A site can make
//! a browser send requests here, which the browser marks as coming from elsewhere. It can also point
//! its own name at 127.0.0.1, and then the request names that site as its host.

use std::net::{IpAddr, SocketAddr, TcpListener};

use axum::extract::{Request, State};
use axum::http::header::{self, AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use subtle::ConstantTimeEq;

use crate::error::Error;
use crate::settings::Page;

const SHORTEST_TOKEN: usize = 12;
/// No other site may frame the page or embed a picture, and the page loads nothing from one.
const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; img-src 'self' data:; style-src 'unsafe-inline'; frame-ancestors 'none'",
    ),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

pub struct Door {
    pub listener: TcpListener,
    pub address: SocketAddr,
    pub token: Option<String>,
}

impl Door {
    pub fn open(Page { address, token }: Page) -> Result<Self, Error> {
        if token.as_ref().is_some_and(|token| token.chars().count() < SHORTEST_TOKEN) {
            return Err(Error::Setting(
                "token",
                format!("it must have {SHORTEST_TOKEN} characters or more"),
            ));
        }
        let listener = match address.trim_start_matches(':').parse::<u16>() {
            Ok(port) if !address.starts_with("::") => TcpListener::bind(("127.0.0.1", port)),
            _ => TcpListener::bind(&address),
        };
        let error =
            |cause| Error::Setting("listen", format!("cannot listen on {address}: {cause}"));
        let listener = listener.map_err(error)?;
        let address = listener.local_addr().map_err(error)?;
        if token.is_none() && !address.ip().is_loopback() {
            let rule = format!("other computers can reach {address}, so the page needs a --token");
            return Err(Error::Setting("listen", rule));
        }
        Ok(Self { listener, address, token })
    }
}

pub async fn guard(State(token): State<Option<String>>, request: Request, next: Next) -> Response {
    let mut response = match refusal(token.as_deref(), &request) {
        Some(refusal) => refusal,
        None => next.run(request).await,
    };
    response
        .headers_mut()
        .extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn refusal(token: Option<&str>, request: &Request) -> Option<Response> {
    let header = |name: &str| request.headers().get(name).map(|value| value.as_bytes());
    let host = header(HOST.as_str()).unwrap_or_default();
    let is_own_origin = |origin: &[u8]| origin.rsplit(|&byte| byte == b'/').next() == Some(host);
    let is_from_elsewhere = match header("sec-fetch-site") {
        Some(site) => site != b"same-origin" && site != b"none",
        None => !header(ORIGIN.as_str()).is_none_or(is_own_origin),
    };
    // A link from another site may lead to the page itself, which holds no data.
    if is_from_elsewhere && request.uri().path() != "/" {
        return Some((StatusCode::FORBIDDEN, "other sites may not use this page").into_response());
    }
    let Some(token) = token else {
        let advice = "open this page as localhost, or give it a --token";
        return (!is_loopback(host)).then(|| (StatusCode::FORBIDDEN, advice).into_response());
    };
    let has_token = header(AUTHORIZATION.as_str()).is_some_and(|shown| is_token(shown, token));
    let challenge = [(WWW_AUTHENTICATE, r#"Basic realm="plate", charset="UTF-8""#)];
    (!has_token).then(|| {
        (StatusCode::UNAUTHORIZED, challenge, "give the token as the password").into_response()
    })
}

fn is_loopback(host: &[u8]) -> bool {
    let Ok(authority) = Authority::try_from(host) else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// A program shows the token as a bearer, and a browser as the password of any user.
fn is_token(authorization: &[u8], token: &str) -> bool {
    let login =
        authorization.strip_prefix(b"Basic ").and_then(|login| BASE64_STANDARD.decode(login).ok());
    let password = login.as_ref().and_then(|login| login.splitn(2, |&byte| byte == b':').nth(1));
    password
        .or(authorization.strip_prefix(b"Bearer "))
        .is_some_and(|shown| shown.ct_eq(token.as_bytes()).into())
}
