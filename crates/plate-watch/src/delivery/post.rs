//! Delivery by HTTP.

use std::io;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::Agent;
use ureq::http::header::AUTHORIZATION;
use ureq::http::{HeaderValue, Uri};
use ureq::tls::{Certificate, TlsConfig};

use super::address::{Address, cryptography};
use super::{ANSWERING, CONNECTING, Failure, Receiver, payload};
use crate::error::Error;
use crate::event::Event;
use crate::settings::Post;

/// How long 403 or 404 holds up later events. A back end may answer so for a stranger's plate.
const NOT_FOUND_WAIT: Duration = Duration::from_secs(1);
/// How long 500 does. It usually passes, but one event may crash a back end every time.
const SERVER_ERROR_WAIT: Duration = Duration::from_secs(60);

pub struct Poster {
    agent: Agent,
    uri: Uri,
    authorization: Option<HeaderValue>,
}

impl Poster {
    pub fn new(settings: Post) -> Result<Self, Error> {
        let Address { uri, login, authorities } = Address::parse("post", "http", &settings.url)?;
        let basic = login.map(|login| format!("Basic {}", BASE64_STANDARD.encode(login.join(":"))));
        let authorization = settings.authorization.or(basic).map(HeaderValue::try_from).transpose();
        let authorization = authorization.map_err(|_| {
            Error::Setting("authorization", "it must be one line, such as Bearer TOKEN".into())
        })?;
        let authorities =
            authorities.iter().flatten().map(|der| Certificate::from_der(der).to_owned());
        let tls = TlsConfig::builder()
            .root_certs(authorities.into())
            .unversioned_rustls_crypto_provider(cryptography());
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_connect(Some(CONNECTING))
            .timeout_global(Some(ANSWERING))
            .http_status_as_error(false)
            // A redirection would turn the POST into a GET, and its answer would pass for a delivery.
            .max_redirects(0)
            .user_agent(concat!("plate/", env!("CARGO_PKG_VERSION")));
        Ok(Self { agent: config.build().into(), uri, authorization })
    }
}

impl Receiver for Poster {
    fn name(&self) -> &'static str {
        "post"
    }

    fn send(&mut self, event: &Event) -> Result<(), Failure> {
        let mut request = self.agent.post(&self.uri).content_type("application/json");
        if let Some(authorization) = &self.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let mut response = request.send(payload(event)).map_err(|error| match error {
            // Its message would quote the URL, whose query may hold a key.
            ureq::Error::BadUri(_) => Failure::Outage("the URL is malformed".into()),
            error => Failure::Outage(error.to_string()),
        })?;
        // The connection is used again only if the answer is read to its end.
        let _ = io::copy(
            &mut response.body_mut().with_config().limit(1 << 16).reader(),
            &mut io::sink(),
        );
        let cause = format!("the receiver answers {}", response.status());
        match response.status().as_u16() {
            200..300 => Ok(()),
            400 | 409 | 413 | 422 => Err(Failure::Rejected(cause)),
            401 | 407 | 408 | 425 | 429 => Err(Failure::Outage(cause)),
            402..500 => Err(Failure::Refused(cause, NOT_FOUND_WAIT)),
            500 => Err(Failure::Refused(cause, SERVER_ERROR_WAIT)),
            _ => Err(Failure::Outage(cause)),
        }
    }
}
