//! Tables of many shapes, from text to answers.

mod columns;
mod evidence;
mod files;
mod limits;
mod mutations;
mod series;
mod training;

use bp_core::Config;
use bp_core::random::{rand::Rng, seeded};
use bp_table::{Columns, Dataset, Error, Method, Plan, Sheet, TableModel};

fn sheet(text: &str) -> Sheet<'_> {
    Sheet::from_reader("t.csv", text.as_bytes()).unwrap()
}

fn read(text: &str, columns: &Columns) -> Result<Dataset, Error> {
    Dataset::read(sheet(text), columns)
}

/// A table whose rows are made from their number and three random numbers from 0 to 1.
fn table(header: &str, rows: usize, seed: u64, row: impl Fn(usize, [f64; 3]) -> String) -> String {
    let mut rng = seeded(seed);
    (0..rows).fold(format!("{header}\n"), |text, number| text + &row(number, rng.random()) + "\n")
}

/// `inside` depends on all three inputs, and `area` on the two numbers.
fn shapes(rows: usize, seed: u64) -> String {
    table("x,y,shape,area,inside", rows, seed, |_, [x, y, pick]| {
        let (shape, inside) =
            if pick < 0.5 { ("disc", x.hypot(y) < 0.8) } else { ("band", y > 0.5) };
        format!(
            "{x:.4},{y:.4},{shape},{:.2},{}",
            1000.0 * x * y,
            ["no", "yes"][usize::from(inside)]
        )
    })
}

fn quick(epochs: usize) -> Plan {
    let config = Config { hidden: vec![24], epochs, patience: Some(50), ..Config::default() };
    Plan { method: Method::Backprop(vec![config]), validation: 0.1, seed: 0, refit: false }
}

fn predictions(model: &TableModel, text: &str) -> String {
    let mut out = Vec::new();
    model.write_predictions(sheet(text), &[], model.has_probabilities(), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}
