//! The tasks on which other libraries are timed, through the public API. Prints `task`, `value`, `unit`.
//!
//! `cargo xtask bench nets` runs it beside them. The argument is the folder of tables; without it
//! the times to accuracy are left out. `--best` takes the best of many short windows in place of
//! the median of three long ones, for tuning on a busy machine.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use bp_core::ndarray::Array2;
use bp_core::random::{rand::Rng, seeded};
use bp_core::{
    Activation, Batch, Config, Init, Objective, Rule, Samples, Schedule, Scratch, Trainer,
};
use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROWS: usize = 2048;
const SHAPES: [[usize; 3]; 3] = [[13, 12, 10], [36, 64, 6], [256, 256, 34]];

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let clock = Clock { best: arguments.iter().any(|argument| argument == "--best") };
    for shape in SHAPES {
        throughput(shape, clock)?;
    }
    println!(
        "peak\t{:.0}\tmultiply-adds/s",
        dispatch!(bp_core::simd::level(), simd => peak(simd, clock))
    );
    if let Some(tables) = arguments.iter().find(|argument| !argument.starts_with("--")) {
        // The peers' own net and schedule.
        time_to_accuracy(Path::new(tables), "landsat", 88, 256, [0.02, 0.9], clock)?;
        time_to_accuracy(Path::new(tables), "letter", 93, 128, [0.03, 0.7], clock)?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Clock {
    best: bool,
}

impl Clock {
    /// Calls a second, after one to warm up.
    fn rate<T>(self, mut call: impl FnMut() -> T) -> f64 {
        let (windows, seconds) = if self.best { (60, 0.001) } else { (3, 0.1) };
        call();
        let window = |_| {
            let start = Instant::now();
            let mut calls = 0.0;
            while start.elapsed().as_secs_f64() < seconds {
                black_box(call());
                calls += 1.0;
            }
            calls / start.elapsed().as_secs_f64()
        };
        let mut rates: Vec<_> = (0..windows).map(window).collect();
        rates.sort_by(f64::total_cmp);
        rates[if self.best { windows - 1 } else { windows / 2 }]
    }
}

fn throughput([inputs, hidden, outputs]: [usize; 3], clock: Clock) -> Result<()> {
    let mut rng = seeded(0);
    let rows = Array2::from_shape_simple_fn((ROWS, inputs), || rng.random_range(-1.0..1.0));
    let labels: Vec<_> = (0..ROWS).map(|row| row % outputs).collect();
    let trainer = |batch, threads| {
        let config = Config {
            hidden: vec![hidden],
            activation: Activation::Logistic,
            output: Activation::Logistic,
            init: Init::Uniform(0.1),
            objective: Objective::SquaredError,
            rule: Rule::descent(0.01),
            shuffle: false,
            batch,
            threads,
            ..Config::default()
        };
        Trainer::new(config, Samples::classes(rows.view(), &labels, outputs), None)
    };
    let shape = format!("{inputs}-{hidden}-{outputs}");
    let report = |task: &str, passes: f64| {
        println!("{task}/{shape}\t{:.0}\tsamples/s", passes * ROWS as f64)
    };
    for (task, batch) in [
        ("train_online", Batch::Sample),
        ("train_mini32", Batch::Mini(32)),
        ("train_full", Batch::Full),
    ] {
        let mut trainer = trainer(batch, 1)?;
        report(task, clock.rate(|| trainer.epoch().unwrap()));
    }
    let model = trainer(Batch::Full, 1)?.model();
    let mut scratch = Scratch::default();
    let passes = clock.rate(|| {
        for row in rows.as_slice().unwrap().chunks(inputs) {
            black_box(model.predict_with(black_box(row), &mut scratch).unwrap());
        }
    });
    println!("infer_single/{shape}\t{:.1}\tns", 1e9 / (passes * ROWS as f64));
    report("infer_batch", clock.rate(|| model.predict(rows.view()).unwrap()));
    if hidden == 256 {
        let [mut one, mut two] = [trainer(Batch::Full, 1)?, trainer(Batch::Full, 2)?];
        for _ in 0..3 {
            assert_eq!(one.epoch()?, two.epoch()?);
        }
        assert!(one.model() == two.model(), "threads changed the weights");
        report("two_threads", clock.rate(|| two.epoch().unwrap()));
    }
    Ok(())
}

/// Multiply-adds a second with nothing else to do.
#[simd]
fn peak<S: Simd>(simd: S, clock: Clock) -> f64 {
    const CHAINS: usize = 12;
    const ROUNDS: usize = 10_000;
    #[simd]
    fn spin<S: Simd>(simd: S) -> [S::f32s; CHAINS] {
        let [factor, term] = black_box([S::f32s::splat(simd, 0.5); 2]);
        let mut sums = black_box([factor; CHAINS]);
        for _ in 0..ROUNDS {
            for sum in &mut sums {
                *sum = factor.mul_add(term, *sum);
            }
        }
        sums
    }
    clock.rate(|| spin(simd)) * (CHAINS * ROUNDS * S::f32s::LEN) as f64
}

/// The rows of a table whose last column is a class, which is looked up in or added to `classes`.
fn read(path: &Path, classes: &mut Vec<String>) -> Result<(Array2<f32>, Vec<usize>)> {
    let mut values = Vec::new();
    let mut labels = Vec::new();
    for record in csv::Reader::from_path(path)?.deserialize() {
        let mut cells: Vec<String> = record?;
        let class = cells.pop().ok_or("a row is empty")?;
        labels.push(classes.iter().position(|known| *known == class).unwrap_or_else(|| {
            classes.push(class);
            classes.len() - 1
        }));
        for cell in cells {
            values.push(cell.parse()?);
        }
    }
    Ok((Array2::from_shape_vec((labels.len(), values.len() / labels.len()), values)?, labels))
}

fn time_to_accuracy(
    tables: &Path,
    name: &str,
    percent: u8,
    batch: usize,
    [rate, factor]: [f32; 2],
    clock: Clock,
) -> Result<()> {
    let mut classes = Vec::new();
    let (inputs, labels) = read(&tables.join(name).join("train.csv"), &mut classes)?;
    let (test_inputs, test_labels) = read(&tables.join(name).join("test.csv"), &mut classes)?;
    let mut times = [0.0; 3];
    for (seed, time) in (0..).zip(&mut times) {
        let rule = Rule::Adam { rate, decay: 0.0, schedule: Schedule::Exponential(factor) };
        let config = Config {
            hidden: vec![128],
            rule,
            batch: Batch::Mini(batch),
            seed,
            ..Config::default()
        };
        let mut trainer =
            Trainer::new(config, Samples::classes(inputs.view(), &labels, classes.len()), None)?;
        let mut epochs = Vec::new();
        while trainer.model().confusion(test_inputs.view(), &test_labels)?.accuracy() * 100.0
            < percent.into()
        {
            let start = Instant::now();
            trainer.epoch()?;
            epochs.push(start.elapsed().as_secs_f64());
            *time = epochs.iter().sum();
            if *time > 5.0 {
                *time = f64::INFINITY;
                break;
            }
        }
        if clock.best && time.is_finite() {
            *time = epochs.len() as f64 / clock.rate(|| trainer.epoch().unwrap());
        }
    }
    times.sort_by(f64::total_cmp);
    println!("time_to_{percent}/{name}\t{:.5}\ts", times[1]);
    Ok(())
}
