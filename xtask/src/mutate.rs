//! The long run of every parser's mutation test.

use anyhow::Result;

use crate::process;

/// Caps each test at 1 GB, so that a runaway allocation fails. One arena keeps glibc's own reservations small.
const UNDER_A_CAP: &str = r#"target.'cfg(target_os = "linux")'.runner = "env MALLOC_ARENA_MAX=1 prlimit --as=1000000000""#;

#[derive(clap::Args)]
pub struct Args {
    /// The mutants for each parser
    #[arg(default_value_t = 100_000)]
    count: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let mut test = process::cargo();
    test.args(["test", "--quiet", "--no-fail-fast", "--tests", "--config", UNDER_A_CAP]);
    test.args(["mutations", "--", "--test-threads=1"]).env("MUTATIONS", args.count.to_string());
    process::run(&mut test)
}
