//! From the areas found in each frame to those that are covered in it.
//!
//! The search misses a plate now and then: in a blurred frame, or while it slides out of view. So
//! an area that has no counterpart in the next frame, or in the one before, is carried on in that
//! direction for a while, at the speed that it had.

use plate_pipeline::Quad;

/// For how many seconds an area is carried on.
const HOLD: f64 = 0.6;
/// Its speed is measured over this many frames at most.
const SPEED_FRAMES: usize = 4;
/// It grows by this share of the way that it is carried, since the speed is not exact.
const DRIFT: f32 = 0.3;

pub struct Found {
    pub time: f64,
    pub areas: Vec<Quad>,
}

/// The areas to cover in each frame.
pub fn covers(frames: &[Found]) -> Vec<Vec<Quad>> {
    let mut covers = Vec::from_iter(frames.iter().map(|frame| frame.areas.clone()));
    let forwards = Vec::from_iter(0..frames.len());
    let backwards = Vec::from_iter((0..frames.len()).rev());
    for order in [forwards, backwards] {
        for (step, &index) in order.iter().enumerate() {
            let Found { time, areas } = &frames[index];
            let (behind, ahead) = (&order[..step], &order[step + 1..]);
            let Some(&next) = ahead.first() else { continue };
            for area in areas.iter().filter(|area| !is_continued(area, &frames[next])) {
                let velocity =
                    velocity(area, *time, behind.iter().rev().map(|&index| &frames[index]));
                let soon = ahead.iter().take_while(|&&later| {
                    later == next || (frames[later].time - time).abs() <= HOLD
                });
                for &later in soon {
                    covers[later].push(carried(
                        area,
                        velocity.map(|speed| speed * (frames[later].time - time) as f32),
                    ));
                }
            }
        }
    }
    covers
}

fn is_continued(area: &Quad, frame: &Found) -> bool {
    counterpart(area, frame).is_some_and(|other| other.contains(area.centre()))
}

/// The nearest area of about the same size, if it is near enough to be of the same plate.
fn counterpart(area: &Quad, frame: &Found) -> Option<Quad> {
    let distance = |other: &Quad| {
        let ([x0, y0], [x1, y1]) = (area.centre(), other.centre());
        (x1 - x0).hypot(y1 - y0)
    };
    let is_alike = |other: &&Quad| {
        (0.8..1.25).contains(&(other.width() / area.width()))
            && distance(other) < 1.5 * area.width()
    };
    frame.areas.iter().filter(is_alike).min_by(|a, b| distance(a).total_cmp(&distance(b))).copied()
}

/// In pixels a second, from the area's counterparts in the frames that lead up to it.
fn velocity<'a>(area: &Quad, time: f64, frames: impl Iterator<Item = &'a Found>) -> [f32; 2] {
    let trail = frames.take(SPEED_FRAMES).scan(*area, |place, frame| {
        *place = counterpart(place, frame)?;
        Some((place.centre(), frame.time))
    });
    let Some((from, then)) = trail.last().filter(|&(_, then)| then != time) else {
        return [0.0; 2];
    };
    [0, 1].map(|axis| (area.centre()[axis] - from[axis]) / (time - then) as f32)
}

fn carried(area: &Quad, shift: [f32; 2]) -> Quad {
    let [low, high] = area.bounds();
    let corner = |from: [f32; 2], outwards: f32| {
        [0, 1].map(|axis| from[axis] + shift[axis] + outwards * DRIFT * shift[axis].abs())
    };
    Quad::rectangle(corner(low, -1.0), corner(high, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plate_stays_covered_where_it_is_missed_and_leaves_no_trail() {
        let plate = |number: usize| {
            Quad::rectangle([0.0, 0.0], [100.0, 30.0]).map(|[x, y]| [x + 20.0 * number as f32, y])
        };
        let is_found = |number| (10..20).contains(&number) || (30..70).contains(&number);
        let found = |number| Found {
            time: number as f64 / 25.0,
            areas: Vec::from_iter(is_found(number).then(|| plate(number))),
        };
        let covers = covers(&Vec::from_iter((0..100).map(found)));
        for (number, covers) in covers.iter().enumerate().take(80) {
            let is_covered = |&corner: &[f32; 2]| covers.iter().any(|cover| cover.contains(corner));
            assert!(plate(number).grown([-0.01; 2]).0.iter().all(is_covered), "{number}");
        }
        assert_eq!([covers[50].len(), covers[99].len()], [1, 0]);
    }
}
