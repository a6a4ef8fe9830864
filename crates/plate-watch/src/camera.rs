//! One camera's thread: from its video to the journal.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use plate_pipeline::{Region, Rotation, Tracker, Vehicle};
use plate_video::{Options, Shot, Video};

use crate::error::Error;
use crate::event::{Event, EventKind};
use crate::journal::Journal;
use crate::lock;
use crate::settings::Camera;
use crate::shared::Shared;
use crate::visits::Visits;

/// The seconds for which someone may stand in front of a waiting car's plate.
const COVER_PATIENCE: f64 = 30.0;
/// The seconds, beyond the camera's patience, in which a vehicle that has waited through a restart
/// must be seen again. A muddy one takes 2 to be reported.
const RESUMING: f64 = 3.0;

/// What a camera shares with the page.
pub struct View {
    pub name: String,
    pub rotation: Rotation,
    /// The region in its settings.
    pub configured: Option<Region>,
    pub state: Mutex<ViewState>,
}

pub struct ViewState {
    /// The latest frame, while the camera is online.
    pub shot: Option<Arc<Shot>>,
    pub region: Option<Region>,
}

pub struct Watcher {
    view: Arc<View>,
    video: Video,
    visits: Visits,
    /// The region that the video is read with.
    region: Option<Region>,
    patience: f64,
    /// The time of the first frame since the camera came online.
    online_since: Option<f64>,
}

impl Watcher {
    pub fn open(camera: Camera, journal: &Journal, stop: &Arc<AtomicBool>) -> Result<Self, Error> {
        let Camera { name, source, reader, threshold, patience, options } = camera;
        let configured = reader.options().region.clone();
        let region = journal.with_store(|store| store.region(&name, configured.as_ref()))?;
        let live = options.live || source.is_url();
        let present = journal.with_store(|store| store.present(&name))?;
        let mut visits = Visits::new(&name, present.into_iter().map(|entry| entry.event).collect());
        if !live {
            // A recording does not carry on where the last run ended.
            visits.end_interrupted(Timestamp::now()).for_each(|event| journal.record(event));
        }
        let state = Mutex::new(ViewState { shot: None, region: region.clone() });
        let rotation = reader.options().rotate.unwrap_or_default();
        let view = Arc::new(View { name, rotation, configured, state });

        let tracker = Tracker::default()
            .with_threshold(threshold)
            .with_patience(patience)
            .with_cover_patience(COVER_PATIENCE)
            .with_eagerness(true)
            .with_departures(true);
        let options = Options { live, await_camera: true, stop: Arc::clone(stop), ..options };
        let video = Video::open(source, reader.with_region(region.clone()), tracker, options)?;
        Ok(Self { view, video, visits, region, patience, online_since: None })
    }

    pub fn view(&self) -> Arc<View> {
        Arc::clone(&self.view)
    }

    /// Runs until the gate is stopped or a recording ends.
    pub fn run(mut self, gate: &Shared) -> Result<(), Error> {
        while let Some(event) = self.video.next() {
            match event? {
                plate_video::Event::Vehicle(vehicle) => self.take_vehicle(&vehicle, gate),
                plate_video::Event::Frame(time, shot) => self.take_frame(time, shot, gate),
                plate_video::Event::Online => {
                    self.online_since = None;
                    gate.journal.record(self.event(EventKind::Online));
                }
                plate_video::Event::Offline(error) => {
                    lock(&self.view.state).shot = None;
                    let cause = Some(error.to_string());
                    gate.journal.record(Event { cause, ..self.event(EventKind::Offline) });
                }
                plate_video::Event::Dropped(count) => {
                    let name = &self.view.name;
                    gate.outlet
                        .notice(format_args!("{name}: frames dropped to keep up, so far: {count}"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn event(&self, kind: EventKind) -> Event {
        Event::new(kind, &self.view.name, Timestamp::now())
    }

    fn take_frame(&mut self, time: f64, shot: Arc<Shot>, gate: &Shared) {
        if time - *self.online_since.get_or_insert(time) > self.patience + RESUMING {
            self.visits
                .end_interrupted(Timestamp::now())
                .for_each(|event| gate.journal.record(event));
        }
        let mut state = lock(&self.view.state);
        state.shot = Some(shot);
        if state.region != self.region {
            self.region.clone_from(&state.region);
            self.video.set_region(state.region.clone());
        }
    }

    fn take_vehicle(&mut self, vehicle: &Vehicle<Arc<Shot>>, gate: &Shared) {
        let now = Timestamp::now();
        let age = self.video.age(vehicle.last_time);
        // Dated by the last frame that showed the plate, so that a delivery is late if the reader is.
        let seen = now.checked_sub(age.unwrap_or_default()).unwrap_or(now);
        let matched = gate.list.as_ref().and_then(|list| list.find(&vehicle.plate, seen));
        let illustrate = |event: &mut Event| {
            let frame = vehicle.best_frame.planes.picture(self.view.rotation);
            let snapshot = gate.pictures.save(event, "frame.jpg", &frame);
            let crop = vehicle
                .picture
                .as_ref()
                .and_then(|crop| gate.pictures.save(event, "plate.jpg", crop));
            if let Some(visit) = &mut event.visit {
                visit.snapshot = snapshot;
                visit.crop = crop;
            }
        };
        let mut events = self.visits.see(vehicle, seen, matched, illustrate);
        if vehicle.has_left {
            // Tracks also end when the gate stops, and at the first frame after a long outage.
            let is_stopping = age.is_some() && gate.stop.load(Ordering::Relaxed);
            if is_stopping || self.online_since.is_none() {
                self.visits.interrupt(vehicle.id);
            } else {
                events.extend(self.visits.end(vehicle.id, now));
            }
        }
        events.into_iter().for_each(|event| gate.journal.record(event));
    }
}
