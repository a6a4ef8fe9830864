//! Delivery by MQTT. It speaks version 5, since an older broker acknowledges even a message that
//! its access rules make it drop.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rumqttc::v5::mqttbytes::QoS;
use rumqttc::v5::mqttbytes::v5::{Packet, PubAckReason};
use rumqttc::v5::{self, Client, Connection, MqttOptions};
use rumqttc::{NetworkOptions, TlsConfiguration, Transport};
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, RootCertStore};
use ulid::Ulid;

use super::address::{Address, cryptography, decode};
use super::{ANSWERING, CONNECTING, Failure, Receiver, payload};
use crate::error::Error;
use crate::event::Event;
use crate::settings::{DEFAULT_TOPIC, Mqtt};

const KEEP_ALIVE: Duration = Duration::from_secs(20);
/// How long a refusal holds up later events, whose topics the broker may allow.
const REFUSAL_WAIT: Duration = Duration::from_secs(1);

pub struct Publisher {
    options: MqttOptions,
    topic: String,
    link: Option<Link>,
}

struct Link {
    client: Client,
    connection: Connection,
}

impl Publisher {
    pub fn new(settings: Mqtt) -> Result<Self, Error> {
        let Address { uri, login, authorities } = Address::parse("mqtt", "mqtt", &settings.url)?;
        let path = Some(decode(uri.path().trim_start_matches('/'))).filter(|path| !path.is_empty());
        let topic = settings.topic.or(path).unwrap_or(DEFAULT_TOPIC.into());
        if !(1..=1000).contains(&topic.len())
            || topic.contains(|c: char| c.is_control() || "+#".contains(c))
        {
            return Err(Error::Setting(
                "topic",
                "it must have 1 to 1000 bytes, and neither + nor #".into(),
            ));
        }
        let port = uri.port_u16().unwrap_or(if authorities.is_some() { 8883 } else { 1883 });
        // Every broker takes an id of 23 letters and digits.
        let id = format!("plate{}", &Ulid::generate().to_string()[10..]);
        let mut options = MqttOptions::new(id, uri.host().unwrap_or_default(), port);
        let mut network = NetworkOptions::new();
        network.set_tcp_nodelay(true);
        options
            .set_keep_alive(KEEP_ALIVE)
            .set_connection_timeout(CONNECTING.as_secs())
            .set_network_options(network);
        if let Some([user, password]) = login {
            options.set_credentials(user, password);
        }
        if let Some(authorities) = authorities {
            options.set_transport(Transport::Tls(tls(authorities)));
        }
        Ok(Self { options, topic, link: None })
    }
}

impl Receiver for Publisher {
    fn name(&self) -> &'static str {
        "mqtt"
    }

    fn send(&mut self, event: &Event) -> Result<(), Failure> {
        // A link that fails is dropped whole, or the client would resend its message as it was, not as late.
        let mut link = self.link.take().map_or_else(|| Link::open(&self.options), Ok)?;
        let topic =
            self.topic.replace("{event}", event.kind.name()).replace("{camera}", &event.camera);
        link.client.publish(topic, QoS::AtLeastOnce, false, payload(event)).map_err(outage)?;
        let reason = link.wait(|packet| match packet {
            Packet::PubAck(acknowledgement) => Some(acknowledgement.reason),
            _ => None,
        })?;
        self.link = Some(link);
        let cause = format!("the broker answers {reason:?}");
        match reason {
            PubAckReason::Success | PubAckReason::NoMatchingSubscribers => Ok(()),
            PubAckReason::PayloadFormatInvalid => Err(Failure::Rejected(cause)),
            PubAckReason::NotAuthorized | PubAckReason::TopicNameInvalid => {
                Err(Failure::Refused(cause, REFUSAL_WAIT))
            }
            _ => Err(Failure::Outage(cause)),
        }
    }

    /// The client sends its pings, and learns that the link is down, only while it is polled.
    fn idle(&mut self) {
        self.link.take_if(|link| {
            matches!(link.connection.recv_timeout(Duration::from_millis(1)), Ok(Err(_)))
        });
    }
}

impl Link {
    fn open(options: &MqttOptions) -> Result<Self, Failure> {
        let (client, connection) = Client::new(options.clone(), 1);
        let mut link = Self { client, connection };
        link.wait(|packet| matches!(packet, Packet::ConnAck(_)).then_some(()))?;
        Ok(link)
    }

    fn wait<T>(&mut self, pick: impl Fn(Packet) -> Option<T>) -> Result<T, Failure> {
        let start = Instant::now();
        loop {
            let event = self.connection.recv_timeout(ANSWERING.saturating_sub(start.elapsed()));
            let event = event.map_err(|_| outage("the broker does not answer"))?.map_err(outage)?;
            if let v5::Event::Incoming(packet) = event
                && let Some(picked) = pick(packet)
            {
                return Ok(picked);
            }
        }
    }
}

fn outage(cause: impl ToString) -> Failure {
    Failure::Outage(cause.to_string())
}

fn tls(authorities: Vec<CertificateDer<'static>>) -> TlsConfiguration {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(authorities);
    let builder = ClientConfig::builder_with_provider(cryptography());
    let builder = builder.with_safe_default_protocol_versions().expect("ring has them");
    TlsConfiguration::Rustls(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()))
}
