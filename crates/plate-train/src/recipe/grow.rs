//! Gives trained nets the outputs that a larger table of layouts needs.

use bp_core::{Layer, Network};
use plate_pipeline::layout::{Layouts, Route};
use plate_pipeline::segmenter::Segmenter;

/// The segmenter's nets in floats, with an output for each character of `layouts`.
pub fn segmenter(
    base: &Segmenter,
    layouts: &Layouts,
    seed: u64,
) -> Result<Vec<Network>, bp_core::Error> {
    let nets = base.nets();
    let mut grown = vec![nets.trunk.to_network(), nets.cutter.to_network()];
    for (net, route) in nets.routed.iter().zip(Route::ALL) {
        let known = base.layouts().alphabet(route);
        let source = |character| known.chars().position(|other| other == character);
        let sources = Vec::from_iter(layouts.alphabet(route).chars().map(source));
        grown.push(with_outputs(&net.to_network(), &sources, seed)?);
    }
    Ok(grown)
}

/// A copy of `net` whose every output is either one of its own, or new and at first unlikely.
fn with_outputs(
    net: &Network,
    sources: &[Option<usize>],
    seed: u64,
) -> Result<Network, bp_core::Error> {
    let mut layers = Vec::from_iter(net.layers());
    let last = layers.len() - 1;
    layers[last] = Layer { units: sources.len(), ..layers[last] };
    let mut grown = Network::new(net.input(), &layers, seed)?;
    for layer in 0..last {
        grown.weights_mut(layer).assign(&net.weights(layer));
        grown.biases_mut(layer).assign(&net.biases(layer));
    }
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
