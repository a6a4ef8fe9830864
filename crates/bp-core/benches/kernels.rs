//! The forward and backward passes, in multiply-adds a second, and the update rules.

use bp_core::Activation::{Linear, Relu, Tanh};
use bp_core::{AdamW, Layer, Momentum, Network, Optimizer, Pass, Rprop, Sgd, Shape};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

fn passes(criterion: &mut Criterion) {
    let dense = |sizes: &[usize]| Network::dense(sizes, Tanh, Linear, 0).unwrap();
    let layers = [
        Layer::conv(16, [4, 4], Relu).stride([2, 2]),
        Layer::conv(32, [3, 3], Relu).stride([2, 2]),
        Layer::conv(48, [3, 3], Relu),
        Layer::conv(64, [3, 3], Relu),
    ];
    let cases = [
        ("13-12-10 x1", dense(&[13, 12, 10]), 1),
        ("36-64-6 x32", dense(&[36, 64, 6]), 32),
        ("256-256-34 x192", dense(&[256, 256, 34]), 192),
        ("convolutions x8", Network::new(Shape::new(32, 96, 1), &layers, 0).unwrap(), 8),
    ];
    for (name, network, samples) in cases {
        let inputs =
            Vec::from_iter((0..samples * network.input().size()).map(|at| (at as f32).sin()));
        let output_gradient = vec![1e-3; samples * network.output().size()];
        let mut pass = Pass::default();
        let mut gradient = vec![0.0; network.parameters().len()];
        let mut group = criterion.benchmark_group(name);
        let work = (samples * network.multiply_adds()) as u64;
        group.throughput(Throughput::Elements(work)).bench_function("forward", |bencher| {
            bencher.iter(|| network.forward_training(&inputs, &mut pass).unwrap()[0]);
        });
        network.forward_training(&inputs, &mut pass).unwrap();
        group.throughput(Throughput::Elements(2 * work)).bench_function("backward", |bencher| {
            bencher.iter(|| {
                network
                    .backward_to_inputs(&inputs, &output_gradient, &mut pass, &mut gradient)
                    .unwrap()[0]
            });
        });
    }
}

fn rules(criterion: &mut Criterion) {
    let rules: [(&str, &mut dyn Optimizer); 4] = [
        ("descent", &mut Sgd { rate: 1e-3 }),
        ("momentum", &mut Momentum::new(1e-3, 0.9)),
        ("rprop", &mut Rprop::default()),
        ("adam", &mut AdamW::new(1e-3)),
    ];
    let gradient = Vec::from_iter((0..1 << 14).map(|at| (at as f32).sin()));
    let mut parameters = gradient.clone();
    let mut group = criterion.benchmark_group("step");
    group.throughput(Throughput::Elements(gradient.len() as u64));
    for (name, rule) in rules {
        group
            .bench_function(name, |bencher| bencher.iter(|| rule.step(&mut parameters, &gradient)));
    }
}

criterion_group!(benches, passes, rules);
criterion_main!(benches);
