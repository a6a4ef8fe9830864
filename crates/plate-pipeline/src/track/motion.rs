//! Where a plate is going: a constant velocity, corrected by each sighting.

use serde::{Deserialize, Serialize};

use crate::{Point, Quad};

/// For this many seconds, a plate's course says where it is.
pub const MOMENT: f64 = 0.5;
/// The plate widths that a plate may move in a second: about 30 km/h across the view.
const SPEED: f32 = 20.0;
/// The share of each step's velocity that is taken, the rest being kept against jittering corners.
const AGILITY: f32 = 0.7;
/// A plate approaches if it grows by this factor in [`GROWTH_SECONDS`].
const GROWTH: f32 = 1.025;
const GROWTH_SECONDS: f64 = 0.29;
/// A plate stands if it moves less than this many of its widths in a second.
const STANDING_SPEED: f32 = 0.5;
/// A change that jittering corners do not explain: in the logarithm of a plate's width, or of its place in widths.
const CLEAR_CHANGE: f32 = 0.05;

/// Which way a vehicle goes, as the camera sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// It comes nearer.
    Towards,
    /// It draws away.
    Away,
}

impl Direction {
    /// The name in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::Towards => "towards",
            Self::Away => "away",
        }
    }

    /// The way that a plate went between two places. Its size decides. Until that has clearly
    /// changed, its path adds to it: a camera looks down on plates, so one that comes nearer moves down.
    pub(super) fn between(from: &Quad, to: &Quad) -> Option<Self> {
        let growth = (to.width() / from.width()).ln();
        let descent = (to.centre()[1] - from.centre()[1]) / from.width();
        let of_sign = |change: f32| if change > 0.0 { Self::Towards } else { Self::Away };
        if growth.abs() > CLEAR_CHANGE {
            return Some(of_sign(growth));
        }
        let size_disagrees = growth * descent.signum() < -CLEAR_CHANGE / 4.0;
        ((growth + descent).abs() > CLEAR_CHANGE && !size_disagrees).then(|| of_sign(descent))
    }
}

#[derive(Clone, Debug)]
pub struct Motion {
    /// When the plate was last seen.
    pub time: f64,
    /// Where.
    pub quad: Quad,
    /// In pixels a second, once there have been two sightings.
    velocity: Option<Point>,
    first: Quad,
    /// The time and width against which growth is next measured.
    mark: (f64, f32),
    /// Whether the plate is growing, or is too new to tell.
    pub may_approach: bool,
    /// Whether it has ever moved further than a reader's corners stray on a line of lettering.
    pub has_travelled: bool,
}

impl Motion {
    pub fn new(time: f64, quad: Quad) -> Self {
        let mark = (time, quad.width());
        Self {
            time,
            quad,
            velocity: None,
            first: quad,
            mark,
            may_approach: true,
            has_travelled: false,
        }
    }

    pub fn advance(&mut self, time: f64, quad: Quad) {
        let elapsed = time - self.time;
        let from = self.quad.centre();
        let to = quad.centre();
        if elapsed > 0.01 {
            let step = [0, 1].map(|axis| (to[axis] - from[axis]) / elapsed as f32);
            let old = self.velocity.filter(|_| elapsed <= MOMENT).unwrap_or(step);
            self.velocity = Some([0, 1].map(|axis| old[axis] + AGILITY * (step[axis] - old[axis])));
        }
        let (mark_time, mark_width) = self.mark;
        if time - mark_time >= GROWTH_SECONDS {
            self.may_approach = quad.width() > GROWTH * mark_width;
            self.mark = (time, quad.width());
        }
        let [x, y] = self.first.centre();
        let width = self.first.width();
        self.has_travelled |= (to[0] - x).abs() > 3.0 * width || (to[1] - y).abs() > 0.7 * width;
        self.time = time;
        self.quad = quad;
    }

    pub fn is_standing(&self) -> bool {
        self.velocity.is_some_and(|[x, y]| x.hypot(y) < STANDING_SPEED * self.quad.width())
    }

    /// Where the plate should be. After more than a moment it may as well have stopped.
    pub fn predict(&self, time: f64) -> Quad {
        let elapsed = time - self.time;
        let velocity = self.velocity.filter(|_| elapsed <= MOMENT).unwrap_or_default();
        self.quad.map(|corner| [0, 1].map(|axis| corner[axis] + velocity[axis] * elapsed as f32))
    }

    /// How far `quad` is from the prediction, in plate widths.
    pub fn deviation(&self, time: f64, quad: &Quad) -> f32 {
        let [x0, y0] = self.predict(time).centre();
        let [x1, y1] = quad.centre();
        (x1 - x0).hypot(y1 - y0) / self.quad.width().max(quad.width())
    }

    /// The greatest [`Self::deviation`] that a vehicle is capable of.
    pub fn reach(&self, time: f64) -> f32 {
        1.0 + SPEED * (time - self.time).abs().min(MOMENT) as f32
    }
}
