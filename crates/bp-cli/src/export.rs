use std::path::PathBuf;

use anyhow::Result;
use bp_table::{ModelFile, Precision, TableModel};
use cli_kit::output::{self, Output};

use crate::options::one_of;

/// Write a model as ONNX, with its scaling and text coding
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bp export iris.bp --out iris.onnx")]
pub struct Args {
    /// A back-propagation model from `bp train`
    model: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "ONNX")]
    out: PathBuf,
    /// The type of numbers in and out; auto takes doubles for columns such as Unix times
    #[arg(long, default_value = "auto", value_parser = one_of([
        ("auto", Precision::Auto), ("float", Precision::Float), ("double", Precision::Double),
    ]))]
    precision: Precision,
}

pub fn run(args: Args) -> Result<()> {
    output::check(&[Output::Onnx(Some(&args.out))], &[&args.model])?;
    let bytes = TableModel::load(&args.model)?.to_onnx_with(args.precision)?;
    output::write(&args.out, |file| Ok(file.write_all(&bytes)?))
}
