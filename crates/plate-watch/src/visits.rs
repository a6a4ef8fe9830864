//! From a tracker's vehicles to the events of visits.
//!
//! A track is one visit, but a visit may outlast its track: the gate is restarted, or the link is
//! down for longer than the tracker remembers. Such a visit is interrupted. It is taken up by a
//! track that shows its plate soon after frames come again, and otherwise its vehicle has left.

use std::collections::HashMap;

use jiff::Timestamp;
use plate_pipeline::{Plate, Vehicle};

use crate::event::{Event, EventKind, Match, Visit};

/// The characters in which two readings of a plate may differ, if either is refused.
const MOST_MISREAD: usize = 2;

/// The visits in front of one camera, each as its latest event.
pub struct Visits {
    camera: String,
    /// By the numbers of their tracks.
    tracked: HashMap<u64, Event>,
    interrupted: Vec<Event>,
}

impl Visits {
    pub fn new(camera: &str, interrupted: Vec<Event>) -> Self {
        Self { camera: camera.into(), tracked: HashMap::new(), interrupted }
    }

    /// The events that a vehicle makes due, but for its `leave`. `illustrate` adds the pictures to one.
    pub fn see<T>(
        &mut self,
        vehicle: &Vehicle<T>,
        time: Timestamp,
        matched: Option<Match>,
        illustrate: impl FnOnce(&mut Event),
    ) -> Vec<Event> {
        let plate = &vehicle.plate;
        let is_read = plate.reason.is_none();
        let mut events = Vec::new();
        let mut earlier = self.tracked.remove(&vehicle.id).or_else(|| {
            let index = self.interrupted.iter().position(|event| may_be_of(event, plate))?;
            Some(self.interrupted.remove(index))
        });
        // A visit that was taken up by a doubtful reading may prove to be of another vehicle.
        let is_of_another = |event: &mut Event| {
            event.kind == EventKind::Arrive
                && !vehicle.has_left
                && is_read
                && !may_be_of(event, plate)
        };
        events.extend(earlier.take_if(is_of_another).map(|event| leave(event, time)));

        let mut visit = Visit {
            plate: plate.into(),
            direction: vehicle.direction,
            matched,
            snapshot: None,
            crop: None,
        };
        let due = match &earlier {
            Some(event) if event.kind == EventKind::Arrive => None,
            _ if is_read => Some(EventKind::Arrive),
            None if !vehicle.has_left => Some(EventKind::Unreadable),
            _ => None,
        };
        let latest = match (due, earlier) {
            (Some(kind), earlier) => {
                let mut event =
                    Event { visit: Some(visit), ..Event::new(kind, &self.camera, time) };
                event.id = earlier.map_or(event.id, |earlier| earlier.id);
                illustrate(&mut event);
                events.push(event.clone());
                event
            }
            (None, Some(mut event)) => {
                // The final reading, unless a track that took the visit up never read the plate.
                if let Some(old) =
                    event.visit.as_mut().filter(|old| is_read || old.plate.reason.is_some())
                {
                    visit.direction = visit.direction.or(old.direction);
                    *old = Visit { snapshot: old.snapshot.take(), crop: old.crop.take(), ..visit };
                }
                event
            }
            (None, None) => return events,
        };
        self.tracked.insert(vehicle.id, latest);
        events
    }

    /// Ends the visit of a track, if it has one.
    pub fn end(&mut self, track: u64, time: Timestamp) -> Option<Event> {
        self.tracked.remove(&track).map(|event| leave(event, time))
    }

    /// Keeps a visit whose track has ended for want of frames.
    pub fn interrupt(&mut self, track: u64) {
        self.interrupted.extend(self.tracked.remove(&track));
    }

    /// Ends the visits that no track has taken up.
    pub fn end_interrupted(&mut self, time: Timestamp) -> impl Iterator<Item = Event> {
        self.interrupted.drain(..).map(move |event| leave(event, time))
    }
}

fn leave(latest: Event, time: Timestamp) -> Event {
    Event { kind: EventKind::Leave, time, ..latest }
}

fn may_be_of(event: &Event, plate: &Plate) -> bool {
    let Some(Visit { plate: known, .. }) = &event.visit else { return false };
    if known.reason.is_none() && plate.reason.is_none() {
        return known.text == plate.text;
    }
    let [ours, theirs] = [&known.text, &plate.text].map(|text| Vec::from_iter(text.chars()));
    let differing = ours.iter().zip(&theirs).filter(|(a, b)| a != b).count();
    differing + ours.len().abs_diff(theirs.len()) <= MOST_MISREAD
}

#[cfg(test)]
mod tests {
    use plate_pipeline::layout::{Form, Layouts};
    use plate_pipeline::{Quad, Readings, Refusal, Tracker};

    use super::*;

    /// Plays steps such as `1 京A12345`, `1 京A1?345 left` and `restart`. Each event is told by its
    /// kind, its text and the number of its visit.
    fn play(steps: &[&str]) -> Vec<String> {
        let layout = Layouts::builtin().commonest(Form::ONE_ROW);
        let plate = Plate::certain("京A00000", layout, Quad::rectangle([0.0; 2], [140.0, 44.0]));
        let mut tracker = Tracker::default();
        tracker.update(0.0, &Readings { plates: vec![plate], refused: Vec::new() }, &());
        let mut vehicle = tracker.finish().remove(0);

        let time = Timestamp::UNIX_EPOCH;
        let mut visits = Visits::new("east", Vec::new());
        let mut events = Vec::new();
        for step in steps {
            match Vec::from_iter(step.split(' '))[..] {
                ["restart"] => visits = Visits::new("east", visits.tracked.into_values().collect()),
                ["settled"] => events.extend(visits.end_interrupted(time)),
                [track, text, ref rest @ ..] => {
                    vehicle.id = track.parse().unwrap();
                    vehicle.has_left = rest == ["left"];
                    vehicle.plate.text = text.into();
                    vehicle.plate.reason = text.contains('?').then_some(Refusal::Covered(4));
                    events.extend(visits.see(&vehicle, time, None, |_| ()));
                    if vehicle.has_left {
                        events.extend(visits.end(vehicle.id, time));
                    }
                }
                _ => panic!("{step}"),
            }
        }
        let describe = |event: &Event| {
            let first = events.iter().position(|other| other.id == event.id).unwrap();
            format!("{} {} {first}", event.kind.name(), event.visit.as_ref().unwrap().plate.text)
        };
        events.iter().map(describe).collect()
    }

    #[test]
    fn a_visit_has_one_id_one_arrive_and_one_leave() {
        assert_eq!(
            play(&["1 京A1?345", "1 京A12345", "1 京A12346 left"]),
            ["unreadable 京A1?345 0", "arrive 京A12345 0", "leave 京A12346 0"]
        );
        assert_eq!(
            play(&["1 京A12345 left", "2 京A1?345 left"]),
            ["arrive 京A12345 0", "leave 京A12345 0"]
        );
    }

    #[test]
    fn a_restart_repeats_no_waiting_car() {
        for again in ["京A12345", "京A1?345"] {
            let steps = [
                "1 京A12345",
                "restart",
                &format!("7 {again}"),
                "settled",
                &format!("7 {again} left"),
            ];
            assert_eq!(play(&steps), ["arrive 京A12345 0", "leave 京A12345 0"]);
        }
        assert_eq!(
            play(&["1 京A1?345", "restart", "1 京A1?345", "1 京A12345"]),
            ["unreadable 京A1?345 0", "arrive 京A12345 0"]
        );
    }

    #[test]
    fn a_restart_hides_no_other_car() {
        assert_eq!(
            play(&["1 京A12345", "restart", "1 京A12346", "settled"]),
            ["arrive 京A12345 0", "arrive 京A12346 1", "leave 京A12345 0"]
        );
        assert_eq!(
            play(&["1 京A12345", "restart", "1 京A1?346", "1 京A12346"]),
            ["arrive 京A12345 0", "leave 京A12345 0", "arrive 京A12346 2"]
        );
    }
}
