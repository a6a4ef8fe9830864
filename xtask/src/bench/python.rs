//! The Python package beside the `plate` command.

use anyhow::Result;

use super::Args;
use super::plates::DEV;
use crate::process;

pub fn run(args: &Args) -> Result<()> {
    let plate = process::release_binary("plate-cli", "plate")?;
    let package = process::root().join("crates/plate-python");
    let mut python =
        process::python_beside(&plate, ["numpy".as_ref(), "pillow".as_ref(), &*package])?;
    process::run(python.arg(package.join("bench.py")).arg(plate).arg(args.shared(DEV)?))
}
