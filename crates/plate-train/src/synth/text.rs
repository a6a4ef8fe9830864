use std::sync::Arc;

use plate_pipeline::layout::{DIGITS, Layout, Layouts, OFFICES, Paint, SERIAL};

use crate::rng::Rng;

/// What a synthetic plate says, and how it is laid out and painted.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    /// Its layout.
    pub layout: Arc<Layout>,
    /// A character for each place. A `?` is drawn as a hanzi or a mark that no plate has.
    pub text: String,
    /// Its colours.
    pub paint: Paint,
}

/// Characters that are mistaken for one another when small, and so are drawn more often.
const LOOKALIKES: &str = "QQQDDBGSZ";

impl Design {
    /// A plate of any of the layouts, by their weights, with every province alike.
    pub fn any(layouts: &Layouts, rng: &mut Rng) -> Self {
        let choices = Vec::from_iter(layouts.iter().map(|layout| (layout.weight, layout)));
        let layout = *rng.weighted(&choices);
        Self::random(layout, rng)
    }

    /// A random text that `layout` allows, in colours that its kind comes in.
    pub fn random(layout: &Arc<Layout>, rng: &mut Rng) -> Self {
        let letters = *rng.pick(&[0.1, 0.3, 0.3, 0.6]);
        let mut text: Vec<char> = (layout.places.iter())
            .map(|place| match &*place.allowed {
                SERIAL if rng.chance(0.04) => rng.character(LOOKALIKES),
                SERIAL if rng.chance(letters) => rng.character(&SERIAL[DIGITS.len()..]),
                SERIAL => rng.character(DIGITS),
                OFFICES if rng.chance(0.1) => rng.character("AAOOQD"),
                allowed => rng.character(allowed),
            })
            .collect();
        // Runs such as 8888 are sought after, so photos are full of them.
        if rng.chance(0.12) {
            let digit = rng.character(DIGITS);
            let first = 2 + rng.below(4);
            let run = text.iter_mut().zip(&layout.places).skip(first).take(2 + rng.below(5));
            run.filter(|(_, place)| place.allowed.contains(digit))
                .for_each(|(character, _)| *character = digit);
        }
        let paints = Vec::from_iter(layout.paints.iter().map(|&paint| (paint.weight, paint)));
        Self {
            layout: layout.clone(),
            text: String::from_iter(text),
            paint: *rng.weighted(&paints),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn designs_follow_their_grammar_and_cover_every_layout() {
        let mut rng = Rng::new(&[1]);
        let designs: Vec<_> =
            (0..2000).map(|_| Design::any(Layouts::builtin(), &mut rng)).collect();
        assert!(designs.iter().all(|design| design.layout.allows(&design.text)));
        assert!(
            Layouts::builtin()
                .iter()
                .all(|layout| designs.iter().any(|design| &design.layout == layout))
        );
    }
}
