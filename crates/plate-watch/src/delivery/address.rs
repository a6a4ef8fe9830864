//! A receiver's URL, with its login set apart, and what TLS needs to reach it.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use ureq::http::Uri;

use crate::error::Error;

pub struct Address {
    /// Without the login.
    pub uri: Uri,
    /// The user and the password.
    pub login: Option<[String; 2]>,
    /// If the scheme is that of TLS, the authorities that the system trusts.
    pub authorities: Option<Vec<CertificateDer<'static>>>,
}

impl Address {
    /// `scheme` is the one without TLS. No error repeats any of the URL.
    pub fn parse(setting: &'static str, scheme: &str, url: &str) -> Result<Self, Error> {
        let error = |rule: &str| Error::Setting(setting, rule.into());
        let malformed = || {
            error(&format!(
                "expected a URL that begins with {scheme}:// or {scheme}s:// and a host"
            ))
        };
        let (typed, rest) = url.split_once("://").ok_or_else(malformed)?;
        let typed = typed.to_ascii_lowercase();
        let suffix = typed
            .strip_prefix(scheme)
            .filter(|suffix| ["", "s"].contains(suffix))
            .ok_or_else(malformed)?;
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        if path.contains('@') {
            return Err(error(
                "in a password, write / as %2F, ? as %3F and # as %23; after the host, write @ as %40",
            ));
        }
        let (login, host) = authority
            .rsplit_once('@')
            .map_or((None, authority), |(login, host)| (Some(login), host));
        let uri: Uri = format!("{typed}://{host}{path}").parse().map_err(|_| malformed())?;
        let has_sound_port = uri.host() == Some(host) || uri.port_u16().is_some();
        if !has_sound_port || uri.host().is_none_or(str::is_empty) {
            return Err(malformed());
        }
        let login = login
            .map(|login| <[_; 2]>::from(login.split_once(':').unwrap_or((login, ""))).map(decode));
        let authorities = (suffix == "s").then(|| rustls_native_certs::load_native_certs().certs);
        if authorities.as_ref().is_some_and(Vec::is_empty) {
            return Err(error(
                "this system trusts no certificates; install ca-certificates, or set SSL_CERT_FILE",
            ));
        }
        Ok(Self { uri, login, authorities })
    }
}

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but the other provider is hard to cross-compile"
)]
pub fn cryptography() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const URL: &str = "MQTT://gate:p@ss%2Fword@broker.invalid:1884/a";

    #[test]
    fn the_login_is_set_apart_and_never_repeated() {
        let address = Address::parse("mqtt", "mqtt", URL).unwrap();
        assert_eq!(address.uri, "mqtt://broker.invalid:1884/a");
        assert_eq!(address.login.unwrap(), ["gate", "p@ss/word"]);
        for url in [
            "gate:secret@a",
            "http://gate:secret@a",
            "mqtt://gate:1/secret@a",
            "mqtt://gate:secret",
            "mqtt://",
        ] {
            let message = Address::parse("mqtt", "mqtt", url).err().unwrap().to_string();
            assert!(message.starts_with("mqtt: ") && !message.contains("secret"), "{url}");
        }
    }

    #[test]
    fn mutations_leave_no_login_in_the_address() {
        mutants::check(&[URL], 2000, |url| {
            let Ok(address) = Address::parse("mqtt", "mqtt", &String::from_utf8_lossy(url)) else {
                return false;
            };
            assert!(!address.uri.to_string().contains('@'));
            true
        });
    }
}
