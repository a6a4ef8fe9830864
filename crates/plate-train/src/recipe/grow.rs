//! Gives trained nets the inputs and outputs that today's recipes and a larger table of layouts need.

use bp_core::{Error, Layer, Network, Shape};
use plate_pipeline::internals::shapes::aligner::CORRECTIONS;
use plate_pipeline::internals::shapes::finder::{CHANNELS, PATCH};
use plate_pipeline::layout::{Layouts, Route};
use plate_pipeline::segmenter::Nets;

/// A finder that takes colour. A grey one gives the same outputs as before, with no weight on U and V.
pub fn finder(net: &Network) -> Result<Network, Error> {
    let net = net.folded();
    let mut layers = Vec::from_iter(net.layers());
    let stem = layers[0];
    if net.input().channels == CHANNELS {
        return Ok(net);
    }
    // The first layer now slides over blocks of 2 x 2 pixels, so each of its lengths halves.
    let halve = |pair: [usize; 2]| pair.map(|length| length / 2);
    let window =
        stem.window.ok_or_else(|| Error::Architecture("the finder has a dense layer".into()))?;
    if [window.size, window.stride, window.padding]
        .as_flattened()
        .iter()
        .any(|length| length % 2 == 1)
    {
        return Err(Error::Architecture(
            "the finder's first layer does not fit blocks of 2 x 2".into(),
        ));
    }
    layers[0] = Layer::conv(stem.units, halve(window.size), stem.activation)
        .stride(halve(window.stride))
        .padding(halve(window.padding));
    let mut grown = Network::new(Shape::new(PATCH / 2, PATCH / 2, CHANNELS), &layers, 0)?;
    copy_layers(&net, &mut grown, 1..layers.len());
    grown.biases_mut(0).assign(&net.biases(0));
    grown.weights_mut(0).fill(0.0);
    let width = window.size[1];
    for (pixel, weights) in net.weights(0).outer_iter().enumerate() {
        let (x, y) = (pixel % width, pixel / width);
        let block = y / 2 * (width / 2) + x / 2;
        grown.weights_mut(0).row_mut(block * CHANNELS + y % 2 * 2 + x % 2).assign(&weights);
    }
    Ok(grown)
}

/// An aligner with a score for each form of `layouts`, which begins with the forms that it knows.
pub fn aligner(net: &Network, layouts: &Layouts) -> Result<Network, Error> {
    let no_plate = net.output().size() - 1;
    let known = (0..CORRECTIONS + layouts.forms().len())
        .map(|output| (output < no_plate).then_some(output));
    let sources = Vec::from_iter(known.chain([Some(no_plate)]));
    with_outputs(net, &sources)
}

/// The trunk, the cutter and the routed nets in floats.
pub fn in_floats(nets: &Nets) -> Vec<Network> {
    [&nets.trunk, &nets.cutter]
        .into_iter()
        .chain(&nets.routed)
        .map(|net| net.to_network())
        .collect()
}

/// A segmenter's nets for the alphabets of `known`, with an output for each character of `layouts`.
pub fn segmenter(
    mut nets: Vec<Network>,
    known: &Layouts,
    layouts: &Layouts,
) -> Result<Vec<Network>, Error> {
    for (net, route) in nets.iter_mut().skip(2).zip(Route::ALL) {
        let old_alphabet = known.alphabet(route).chars().take(net.output().size());
        let source = |character| old_alphabet.clone().position(|other| other == character);
        *net = with_outputs(net, &Vec::from_iter(layouts.alphabet(route).chars().map(source)))?;
    }
    Ok(nets)
}

/// A copy of `net` whose every output is either one of its own, or new and at first unlikely.
fn with_outputs(net: &Network, sources: &[Option<usize>]) -> Result<Network, Error> {
    let net = net.folded();
    let mut layers = Vec::from_iter(net.layers());
    let last = layers.len() - 1;
    layers[last] = Layer { units: sources.len(), ..layers[last] };
    let mut grown = Network::new(net.input(), &layers, 0)?;
    copy_layers(&net, &mut grown, 0..last);
    grown.weights_mut(last).fill(0.0);
    grown.biases_mut(last).fill(-2.0);
    for (output, &source) in sources.iter().enumerate() {
        if let Some(source) = source {
            grown.weights_mut(last).column_mut(output).assign(&net.weights(last).column(source));
            grown.biases_mut(last)[output] = net.biases(last)[source];
        }
    }
    Ok(grown)
}

fn copy_layers(from: &Network, to: &mut Network, layers: std::ops::Range<usize>) {
    for layer in layers {
        to.weights_mut(layer).assign(&from.weights(layer));
        to.biases_mut(layer).assign(&from.biases(layer));
    }
}

#[cfg(test)]
mod tests {
    use bp_core::Activation::{Linear, Relu};
    use bp_core::Pass;

    use super::*;
    use crate::rng::Rng;

    #[test]
    fn a_grey_finder_gives_the_same_outputs_whatever_the_colour() {
        let stem = Layer::conv(16, [8, 8], Relu).stride([4, 4]).padding([2, 2]);
        let grey =
            Network::new(Shape::new(PATCH, PATCH, 1), &[stem, Layer::conv(9, [1, 1], Linear)], 1)
                .unwrap();
        let mut rng = Rng::new(&[1]);
        let blocks = Vec::from_iter((0..PATCH * PATCH / 4 * CHANNELS).map(|_| rng.normal(1.0)));
        let tone = |pixel: usize| {
            let (x, y) = (pixel % PATCH, pixel / PATCH);
            blocks[(y / 2 * (PATCH / 2) + x / 2) * CHANNELS + y % 2 * 2 + x % 2]
        };
        let tones = Vec::from_iter((0..PATCH * PATCH).map(tone));
        let expected = grey.forward(&tones, &mut Pass::default()).unwrap().to_vec();
        let found = finder(&grey).unwrap().forward(&blocks, &mut Pass::default()).unwrap().to_vec();
        assert_eq!(found.len(), expected.len());
        assert!(
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-4)
        );
    }
}
