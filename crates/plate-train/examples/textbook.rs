//! Scores the textbook recipe on a folder with `train/` and `test/` folders of characters.

use std::error::Error;
use std::path::PathBuf;

use bp_core::{Config, Samples, hidden};
use plate_pipeline::classic::Role;
use plate_train::classic::Settings;
use plate_train::data::characters::{self, inputs_and_classes};

const SEEDS: u64 = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: textbook FOLDER")?);
    let train = characters::load(&folder.join("train"), None)?;
    let test = characters::load(&folder.join("test"), None)?;
    println!("| Net | Size | Error tolerance | Mean | Worst | Best |\n|---|---|---|---|---|---|");
    for tolerance in [0.0, Settings::default().tolerance] {
        for role in Role::ALL {
            let is_taught = |&label: &char| train.iter().any(|sample| sample.label == label);
            let alphabet: String = role.alphabet().chars().filter(is_taught).collect();
            let outputs = alphabet.chars().count();
            let units = hidden::by_root(features13::COUNT, outputs, 10);
            let (inputs, classes) = inputs_and_classes(&train, &alphabet);
            let (test_inputs, test_classes) = inputs_and_classes(&test, &alphabet);
            let mut scores = Vec::new();
            for seed in 0..SEEDS {
                let config = Config { tolerance, seed, ..Config::textbook(units) };
                let model = config.fit(Samples::classes(inputs.view(), &classes, outputs))?;
                scores.push(100.0 * model.confusion(test_inputs.view(), &test_classes)?.accuracy());
            }
            scores.sort_by(f64::total_cmp);
            let mean = scores.iter().sum::<f64>() / SEEDS as f64;
            let name = role.name();
            let worst = scores[0];
            let best = scores[scores.len() - 1];
            println!(
                "| {name} | 13-{units}-{outputs} | {tolerance} | {mean:.1}% | {worst:.1}% | {best:.1}% |"
            );
        }
    }
    Ok(())
}
