//! What a running gate tells its caller.

use std::fmt::Display;
use std::sync::mpsc::SyncSender;

use crate::event::Event;

/// What a running gate tells its caller.
#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    /// An event, once it is in the log. Receivers get the events in this order.
    Event(Box<Event>),
    /// A sentence for whoever runs the gate, such as that a receiver is down.
    Notice(String),
}

/// The way from the gate's threads to its caller.
#[derive(Clone)]
pub struct Outlet(pub SyncSender<Output>);

impl Outlet {
    pub fn event(&self, event: Event) {
        let _ = self.0.send(Output::Event(Box::new(event)));
    }

    pub fn notice(&self, notice: impl Display) {
        let _ = self.0.send(Output::Notice(notice.to_string()));
    }
}

/// Tells of a lasting fault when it begins, changes or ends, and not at every try in between.
pub struct Alarm {
    outlet: Outlet,
    subject: String,
    fault: Option<String>,
}

impl Alarm {
    pub fn new(outlet: &Outlet, subject: impl Display) -> Self {
        Self { outlet: outlet.clone(), subject: subject.to_string(), fault: None }
    }

    pub fn raise(&mut self, fault: impl Display) {
        let fault = fault.to_string();
        if self.fault.as_ref() != Some(&fault) {
            self.outlet.notice(format_args!("{}: {fault}", self.subject));
            self.fault = Some(fault);
        }
    }

    pub fn clear(&mut self) {
        if self.fault.take().is_some() {
            self.outlet.notice(format_args!("{}: working again", self.subject));
        }
    }
}
