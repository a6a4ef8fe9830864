//! The training rules and remedies side by side on the textbook digit net. Prints Markdown tables.
//!
//! `cargo xtask bench training` runs it. The arguments are a folder with `train/` and `test/`
//! characters, and the SVG file to write.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use bp_core::chart::Chart;
use bp_core::ndarray::Array2;
use bp_core::robustness::{cut_weights, noisy_inputs};
use bp_core::{
    Activation, Batch, Code, Config, Init, Model, Objective, Rule, Samples, Stop, Trainer, hidden,
};
use plate_train::data::characters;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const DIGITS: &str = "0123456789";
const SEEDS: u64 = 20;
const GOAL: f32 = 0.02;
const NOISE: f32 = 0.3;
const CUT: f32 = 0.05;

struct Digits(Array2<f32>, Vec<usize>);

impl Digits {
    fn load(folder: &Path) -> Result<Self> {
        let (inputs, labels) =
            characters::inputs_and_classes(&characters::load(folder, None)?, DIGITS);
        Ok(Self(inputs, labels))
    }

    fn trainer(&self, config: Config) -> Result<Trainer> {
        Ok(Trainer::new(config, Samples::classes(self.0.view(), &self.1, DIGITS.len()), None)?)
    }

    /// Table cells of the models' mean accuracy: as they are, on noisy inputs, and with weights cut.
    fn accuracies(&self, models: &[Model]) -> Result<String> {
        let mut sums = [0.0; 3];
        for (seed, model) in (0..).zip(models) {
            let noisy = noisy_inputs(model, self.0.view(), NOISE, seed)?;
            let cut = cut_weights(model, CUT, seed);
            for (sum, (model, inputs)) in
                sums.iter_mut().zip([(model, &self.0), (model, &noisy), (&cut, &self.0)])
            {
                *sum += model.confusion(inputs.view(), &self.1)?.accuracy();
            }
        }
        Ok(sums.map(|sum| format!("{:.1}%", 100.0 * sum / models.len() as f64)).join(" | "))
    }
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).filter(|word| word != "--bench").collect();
    let [folder, svg] = &arguments[..] else {
        eprintln!("this benchmark needs data: run `cargo xtask bench training`");
        return Ok(());
    };
    let train = Digits::load(&Path::new(folder).join("train"))?;
    let test = Digits::load(&Path::new(folder).join("test"))?;
    let textbook = Config::textbook(hidden::by_root(features13::COUNT, DIGITS.len(), 10));
    println!("{} training and {} test digits, {SEEDS} seeds.\n", train.1.len(), test.1.len());
    let chart = rules(&textbook, &train, &test)?;
    std::fs::write(svg, chart.to_string())?;
    remedies(&textbook, &train, &test)
}

fn rules(textbook: &Config, train: &Digits, test: &Digits) -> Result<Chart> {
    let mut chart =
        Chart::new("The digit net, seed 0", "epoch", "mean squared error").log_x().log_y();
    println!(
        "| Rule | Reached {GOAL} | Epochs | Time | Test | Noise {NOISE} | {}% cut |",
        CUT * 100.0
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (name, rule, batch) in [
        ("Descent, rate 0.01", Rule::descent(0.01), Batch::Full),
        ("Descent, rate 0.5", Rule::descent(0.5), Batch::Full),
        ("Momentum 0.95, rate 5", Rule::momentum(5.0, 0.95), Batch::Full),
        ("Adaptive rate", Rule::adaptive(0.01, 0.0), Batch::Full),
        ("Momentum and adaptive rate", Rule::adaptive(0.01, 0.95), Batch::Full),
        ("Rprop", Rule::Rprop, Batch::Full),
        ("Scaled conjugate gradient", Rule::ScaledConjugateGradient, Batch::Full),
        ("Levenberg-Marquardt", Rule::LevenbergMarquardt, Batch::Full),
        ("Each sample, rate 0.1", Rule::descent(0.1), Batch::Sample),
        ("Batches of 32, rate 0.5", Rule::descent(0.5), Batch::Mini(32)),
        ("Adam, batches of 32", Rule::adam(0.01), Batch::Mini(32)),
    ] {
        let mut runs = Vec::new();
        let mut models = Vec::new();
        for seed in 0..SEEDS {
            let mut trainer =
                train.trainer(Config { rule, batch, seed, goal: GOAL, ..textbook.clone() })?;
            let start = Instant::now();
            if trainer.run() == Ok(Stop::Goal) {
                runs.push((trainer.history().len(), start.elapsed().as_secs_f64() * 1e3));
            }
            if seed == 0 {
                chart = chart.line(
                    name,
                    trainer.history().iter().map(|epoch| (epoch.number as f64, epoch.loss.into())),
                );
            }
            models.push(trainer.model());
        }
        runs.sort_by_key(|run| run.0);
        let median =
            runs.get(SEEDS as usize / 2).map(|(epochs, time)| format!("{epochs} | {time:.0} ms"));
        let median = median.unwrap_or(format!("over {} | -", textbook.epochs));
        println!("| {name} | {} | {median} | {} |", runs.len(), test.accuracies(&models)?);
    }
    let unhurried =
        Config { rule: Rule::descent(0.01), goal: GOAL, epochs: 200_000, ..textbook.clone() };
    let mut trainer = train.trainer(unhurried)?;
    let stop = trainer.run()?;
    println!(
        "\nLeft to run, descent at 0.01 on seed 0 stops after {} epochs, as {stop}.\n",
        trainer.history().len()
    );
    Ok(chart)
}

fn remedies(textbook: &Config, train: &Digits, test: &Digits) -> Result<()> {
    let Config { rule, batch, epochs, .. } = Config::default();
    let base = || Config { rule, batch, epochs, ..textbook.clone() };
    let logistic = |levels| Config { output: Activation::Logistic, levels, ..base() };
    println!("| Change | Test | Noise {NOISE} | {}% cut |\n|---|--:|--:|--:|", CUT * 100.0);
    for (name, config) in [
        ("None", base()),
        ("Input noise 0.3", Config { noise: NOISE, ..base() }),
        ("L2 0.0001", Config { l2: 1e-4, ..base() }),
        ("Tolerance 0.1", Config { tolerance: 0.1, ..base() }),
        ("Early stopping", Config { holdout: 0.15, patience: Some(6), ..base() }),
        ("Nguyen-Widrow", Config { init: Init::NguyenWidrow, ..base() }),
        ("Logistic outputs, targets 0 and 1", logistic([0.0, 1.0])),
        ("Logistic outputs, targets 0.1 and 0.9", logistic([0.1, 0.9])),
        ("Binary code", Config { code: Code::Binary, ..base() }),
        ("Cross-entropy", Config { objective: Objective::CrossEntropy, ..base() }),
        (
            "Cross-entropy and input noise 0.3",
            Config { objective: Objective::CrossEntropy, noise: NOISE, ..base() },
        ),
    ] {
        let mut models = Vec::new();
        for seed in 0..SEEDS {
            let mut trainer = train.trainer(Config { seed, ..config.clone() })?;
            trainer.run()?;
            models.push(trainer.model());
        }
        println!("| {name} | {} |", test.accuracies(&models)?);
    }
    Ok(())
}
