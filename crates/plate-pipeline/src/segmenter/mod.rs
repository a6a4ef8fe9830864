//! Stage 3: cut a rectified plate into characters, and send each to one of the four nets.

mod decode;
mod prior;
mod red;

use bp_core::{Quantised, QuantisedPass, Shape};

use self::decode::{Decoder, Grammar, Look, Piece};
use self::red::RedChannel;
use crate::colour::ColourChances;
use crate::internals::shapes::segmenter::{
    COLUMNS, CONTEXT, CUTTER_OUTPUTS, GAP, LONGEST_RUN, MAX_CLASSES, context,
};
use crate::internals::shapes::{self, STRIP};
use crate::internals::view;
use crate::layout::{Form, Layouts, Route};
pub use crate::reading::Reading;
use crate::{Frame, Home, ModelError, Pyramid, Quad};

/// A column goes to a net only if the cutter gives that route this probability.
const MIN_ROUTE: f32 = 1e-3;
/// A first look this probable needs no second.
const SURE: f32 = 0.9;
/// A strip that fits worse than this gets no second look either.
const HOPELESS: f32 = 1e-3;
/// The quads of the second look, in the unit square of the first: smaller, larger, and moved each way.
const SECOND_LOOKS: [Quad; 4] = [
    Quad::rectangle([0.025, 0.04], [0.975, 0.96]),
    Quad::rectangle([-0.02, -0.04], [1.02, 1.04]),
    Quad::rectangle([0.012, 0.03], [1.012, 1.03]),
    Quad::rectangle([-0.012, -0.03], [0.988, 0.97]),
];

/// The nets that read a strip.
#[derive(Clone, Debug)]
pub struct Nets {
    /// Turns the strip into columns of features.
    pub trunk: Quantised,
    /// Says of each column whether it is a gap, and if not, which net it goes to.
    pub cutter: Quantised,
    /// For each [`Route`], the net that names a character from the columns around it.
    pub routed: [Quantised; 4],
}

/// Cuts and reads rectified plates.
#[derive(Clone, Debug)]
pub struct Segmenter {
    nets: Nets,
    grammar: Grammar,
}

/// What is known of a plate apart from its grey picture.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints<'a> {
    /// Where most local plates are from.
    pub homes: &'a [Home],
    /// Its colour, which makes some layouts likelier than others.
    pub colours: Option<&'a ColourChances>,
    /// The picture in colour, for a second look at its red channel.
    pub frame: Option<&'a Frame<'a>>,
}

/// The segmenter's reusable memory.
#[derive(Debug, Default)]
pub struct Scratch {
    trunk: QuantisedPass,
    cutter: QuantisedPass,
    routed: QuantisedPass,
    contexts: Vec<f32>,
    decoder: Decoder,
}

impl Segmenter {
    /// The stage that runs nets that were trained for `layouts`.
    pub fn new(nets: Nets, layouts: Layouts) -> Result<Self, ModelError> {
        let features = nets.trunk.output().channels;
        let columns = Shape::new(1, COLUMNS, features);
        shapes::expect("trunk", &nets.trunk, Shape::new(STRIP[1], STRIP[0], 1), columns)?;
        shapes::expect("cutter", &nets.cutter, columns, Shape::new(1, COLUMNS, CUTTER_OUTPUTS))?;
        for (net, route) in nets.routed.iter().zip(Route::ALL) {
            shapes::expect(
                "routed net",
                net,
                Shape::new(1, CONTEXT, features),
                layouts.alphabet(route).chars().count().into(),
            )?;
        }
        Ok(Self { nets, grammar: Grammar::new(layouts) })
    }

    /// Its nets.
    pub fn nets(&self) -> &Nets {
        &self.nets
    }

    /// The layouts that it reads.
    pub fn layouts(&self) -> &Layouts {
        &self.grammar.layouts
    }

    /// Reads the plate of this form at `quad`, and if that leaves doubt, at a few quads near it too.
    pub fn read(
        &self,
        pyramid: &Pyramid,
        quad: &Quad,
        form: Form,
        scratch: &mut Scratch,
    ) -> Reading {
        self.read_with(pyramid, quad, form, Hints::default(), scratch)
    }

    /// As [`Self::read`], with what else is known of the plate.
    pub fn read_with(
        &self,
        pyramid: &Pyramid,
        quad: &Quad,
        form: Form,
        hints: Hints,
        scratch: &mut Scratch,
    ) -> Reading {
        let mut look = |pyramid: &Pyramid, quad: &Quad| {
            let mut strip = [0.0; STRIP[0] * STRIP[1]];
            view::strip(pyramid, quad, self.layouts().bands(form), &mut strip);
            view::standardise(&mut strip);
            let gaps = self.find_pieces(&strip, scratch);
            scratch.decoder.decode(&self.grammar, form, &gaps, hints.colours)
        };
        let first = look(pyramid, quad);
        let reading = first.reading(self.layouts(), hints.homes);
        if reading.probability() > SURE || first.fit < HOPELESS {
            return reading;
        }
        let red = hints.frame.and_then(|frame| RedChannel::around(frame, quad));
        let mut looks = vec![first];
        for moved in &SECOND_LOOKS {
            looks.push(match &red {
                Some(red) => look(&red.pyramid(), &red.plate.part(moved)),
                None => look(pyramid, &quad.part(moved)),
            });
        }
        Look::merge(&looks).map_or(reading, |merged| merged.reading(self.layouts(), hints.homes))
    }

    /// Runs the nets, fills the decoder's pieces, and returns each column's probability of being a gap.
    fn find_pieces(&self, strip: &[f32], scratch: &mut Scratch) -> [f64; COLUMNS] {
        const CHECKED: &str = "the shapes were checked";
        let features = self.nets.trunk.forward(strip, &mut scratch.trunk).expect(CHECKED);
        let depth = features.len() / COLUMNS;
        let mut cuts = [[0.0; CUTTER_OUTPUTS]; COLUMNS];
        cuts.as_flattened_mut().copy_from_slice(
            self.nets.cutter.forward(features, &mut scratch.cutter).expect(CHECKED),
        );
        cuts.iter_mut().for_each(|scores| bp_core::softmax(scores));
        scratch.decoder.pieces.clear();
        for output in 0..GAP {
            let chosen = cuts.map(|outputs| outputs[output]);
            let routed = || (0..COLUMNS).filter(|&column| chosen[column] > MIN_ROUTE);
            let mut columns = [[0.0; MAX_CLASSES]; COLUMNS];
            routed().for_each(|column| columns[column][0] = 1.0);
            if let Some(net) = self.nets.routed.get(output) {
                scratch.contexts.clear();
                for seen in routed().map(context) {
                    scratch
                        .contexts
                        .extend_from_slice(&features[seen.start * depth..seen.end * depth]);
                }
                let scores =
                    net.forward(&scratch.contexts, &mut scratch.routed).unwrap_or_default();
                for (column, scores) in routed().zip(scores.chunks_exact(net.output().size())) {
                    columns[column][..scores.len()].copy_from_slice(scores);
                    bp_core::softmax(&mut columns[column][..scores.len()]);
                }
            }
            for start in routed() {
                let mut classes = [1.0; MAX_CLASSES];
                for column in (start..COLUMNS)
                    .take(LONGEST_RUN)
                    .take_while(|&column| chosen[column] > MIN_ROUTE)
                {
                    classes
                        .iter_mut()
                        .zip(columns[column])
                        .for_each(|(class, chance)| *class *= chance * chosen[column]);
                    scratch.decoder.pieces.push(Piece {
                        output,
                        columns: start..column + 1,
                        classes,
                    });
                }
            }
        }
        cuts.map(|outputs| outputs[GAP].into())
    }
}
