//! Everything that may be a plate, for hiding them. A miss costs more here than a false find, so
//! the search is as fine as the finder allows and nothing has to be legible.

use super::search::{Scratch, upside_down};
use super::{Reader, SCRATCH};
use crate::aligner::Alignment;
use crate::{Frame, Model, Plate, Pyramid, Quad, Rotation};

/// A place counts if the finder's score and the aligner's probability reach one of these pairs.
/// The second is for cut, foreign and tiny plates, of which the aligner is less sure.
const SURE_ENOUGH: [[f32; 2]; 2] = [[0.5, 0.995], [0.8, 0.5]];
/// The same for a place on its side, where few plates are and railings look like them.
const SURE_SIDEWAYS: [[f32; 2]; 1] = [[0.8, 0.99]];
/// No character shows in a plate narrower than this many pixels.
const LEGIBLE_WIDTH: f32 = 16.0;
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
        let place = |plate: &Plate| plate.corners.map(|corner| rotation.undo(corner, size));

        let mut areas = SCRATCH.with_borrow_mut(|scratch| {
            scratch.pyramid.with(frame, 0, |pyramid| {
                let mut search =
                    |turn, bars: &[_]| self.sure_places(pyramid, turn, bars, &mut scratch.search);
                let mut places = search(rotation, &SURE_ENOUGH);
                if self.sideways {
                    places.extend(search(rotation.then(Rotation::QUARTER), &SURE_SIDEWAYS));
                }
                places
            })
        });
        // A plate that was read has exact corners, so the rough places around it add nothing.
        areas.retain(|area| {
            !readings.plates.iter().any(|plate| area.contains(place(plate).centre()))
        });
        areas.extend(readings.plates.iter().chain(&readings.refused).map(place));
        // The margin of a plate in steep perspective may pass the horizon.
        areas
            .into_iter()
            .map(|area| Some(area.grown(MARGIN)).filter(Quad::is_convex).unwrap_or(area))
            .collect()
    }

    fn sure_places(
        &self,
        pyramid: &Pyramid,
        rotation: Rotation,
        bars: &[[f32; 2]],
        scratch: &mut Scratch,
    ) -> Vec<Quad> {
        let Model { finder, aligner, .. } = &*self.model;
        let mut places = Vec::new();
        for candidate in finder.find_turned(pyramid, rotation, 0.., bars[0][0], &mut scratch.finder)
        {
            let is_sure = |alignment: &Alignment| {
                let reaches = |&[score, plate]: &[f32; 2]| {
                    candidate.score >= score && alignment.plate >= plate
                };
                alignment.quad.width() >= LEGIBLE_WIDTH && bars.iter().any(reaches)
            };
            let ways_up = [Some(candidate), self.sideways.then(|| upside_down(candidate))];
            let mut alignments = ways_up
                .iter()
                .flatten()
                .filter_map(|way| aligner.align(pyramid, &way.quad, &mut scratch.aligner));
            // The aligner fits a Chinese plate's shape, and so may leave out the end of a foreign one.
            if let Some(alignment) = alignments.find(is_sure) {
                places.extend([alignment.quad, candidate.quad]);
            }
        }
        places
    }
}
