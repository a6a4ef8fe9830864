//! Running cargo and other programs.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}

/// The cargo that started us, run in the root.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root());
    cargo
}

/// Runs one of a package's `benches/`. Arguments added to the command go to the benchmark.
pub fn cargo_bench(package: &str, bench: &str) -> Command {
    let mut cargo = cargo();
    cargo.args(["bench", "--quiet", "--package", package, "--bench", bench, "--"]);
    cargo
}

/// Builds a package's binary for release, and returns its path.
pub fn release_binary(package: &str, binary: &str) -> Result<PathBuf> {
    run(cargo().args(["build", "--quiet", "--release", "--package", package, "--bin", binary]))?;
    Ok(target()?.join("release").join(binary).with_extension(env::consts::EXE_EXTENSION))
}

/// Cargo's target folder.
pub fn target() -> Result<PathBuf> {
    // xtask itself lies in a profile's folder under it, wherever that is.
    let xtask = env::current_exe()?;
    Ok(xtask.ancestors().nth(2).context("xtask is outside a target folder")?.into())
}

/// The Python of a virtual environment in the folder of a `binary`, with these packages installed.
pub fn python_beside(
    binary: &Path,
    packages: impl IntoIterator<Item: AsRef<OsStr>>,
) -> Result<Command> {
    let venv = binary.parent().context("the binary has no folder")?.join("python-bench");
    if !venv.exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(&venv))?;
    }
    let python = || Command::new(venv.join("bin/python"));
    let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"];
    run(python().args(install).args(packages))?;
    Ok(python())
}

/// Runs a command on our own terminal, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

/// Runs a command and returns what it printed, and fails if it does.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
