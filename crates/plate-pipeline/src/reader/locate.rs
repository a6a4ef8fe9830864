//! Everything that may be a plate, for hiding them. A miss costs more here than a false find, so
//! the search is as fine as the finder allows and nothing has to be legible.

use super::search::upside_down;
use super::{Reader, SCRATCH};
use crate::{Frame, Quad, Rotation};

/// The finder's score from which a place is shown to the aligner.
const WORTH_A_LOOK: f32 = 0.03;
/// That from which it counts whatever the aligner says, as a cut or foreign plate must.
const LIKELY: f32 = 0.4;
/// The margin for errors in the corners, in sizes of the plate.
const MARGIN: [f32; 2] = [0.08, 0.2];

impl Reader {
    /// The areas that hold a plate or may hold one, with a margin, in the frame's own coordinates.
    /// They may overlap. The reader's region and least width do not apply.
    pub fn locate(&self, frame: &Frame) -> Vec<Quad> {
        let rotation = self.options.rotate.unwrap_or_default();
        let size = [frame.width() as f32, frame.height() as f32];
        let mut unrestricted = self.clone().with_region(None);
        unrestricted.options.min_width = None;
        let readings = unrestricted.read(frame);
        let read = readings.plates.iter().chain(&readings.refused);
        let mut areas = Vec::from_iter(
            read.map(|plate| plate.corners.map(|corner| rotation.undo(corner, size))),
        );

        let turns = [rotation, rotation.then(Rotation::QUARTER)];
        SCRATCH.with_borrow_mut(|scratch| {
            let (finder, aligner) = (&mut scratch.search.finder, &mut scratch.search.aligner);
            scratch.pyramid.with(frame, 0, |pyramid| {
                for &turn in &turns[..if self.sideways { 2 } else { 1 }] {
                    for candidate in
                        self.model.finder.find_turned(pyramid, turn, 0.., WORTH_A_LOOK, finder)
                    {
                        let mut align = |quad| self.model.aligner.align(pyramid, &quad, aligner);
                        let aligned = align(candidate.quad).or_else(|| {
                            self.sideways.then(|| align(upside_down(candidate).quad))?
                        });
                        areas.extend(aligned.map(|alignment| alignment.quad));
                        areas.extend((candidate.score >= LIKELY).then_some(candidate.quad));
                    }
                }
            });
        });
        // The margin of a plate in steep perspective may pass the horizon.
        areas
            .into_iter()
            .map(|area| Some(area.grown(MARGIN)).filter(Quad::is_convex).unwrap_or(area))
            .collect()
    }
}
