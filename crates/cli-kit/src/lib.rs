//! What the `plate` and `bp` commands share, so that they behave alike in a shell.
//!
//! ```
//! use cli_kit::output::{self, Output};
//!
//! let folder = tempfile::tempdir()?;
//! let (input, result) = (folder.path().join("in.csv"), folder.path().join("out.csv"));
//! std::fs::write(&input, "a,b")?;
//!
//! assert!(output::check(&[Output::Answers(Some(&input))], &[&input]).is_err());
//! output::check(&[Output::Answers(Some(&result))], &[&input])?;
//! output::write(&result, |file| Ok(writeln!(file, "whole or not at all")?))?;
//! # anyhow::Ok(())
//! ```

pub mod output;

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::RangeBounds;
use std::process::ExitCode;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::{CommandFactory, Parser};

/// The exit status on any error.
pub const FAILED: u8 = 2;

/// The command line, parsed. Windows shells leave wildcards to the program, so they are expanded there.
pub fn arguments<Cli: Parser>() -> Cli {
    Cli::parse_from(wild::args_os())
}

/// Logs a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Turns a program's result into its exit status, and prints any error. A closed pipe counts as success.
pub fn finish(program: &str, result: anyhow::Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
        if causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        note(format_args!("{program}: {error:#}"));
        FAILED.into()
    })
}

/// What a second Ctrl-C does. A second SIGTERM never does more, since `timeout` sends two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SecondCtrlC {
    /// For work that stops promptly after the first.
    DoesNothing,
    /// For work that may take long to reach a place to stop.
    Kills,
}

/// A flag that Ctrl-C, SIGTERM or Ctrl-Break raises, so that the work so far can be kept. Call it once.
pub fn catch_interrupts(second: SecondCtrlC) -> io::Result<Arc<AtomicBool>> {
    let raised = Arc::new(AtomicBool::new(false));
    raise_on_interrupt(&raised, second)?;
    Ok(raised)
}

#[cfg(unix)]
fn raise_on_interrupt(raised: &Arc<AtomicBool>, second: SecondCtrlC) -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    if second == SecondCtrlC::Kills {
        signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(raised))?;
    }
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(raised))?;
    }
    Ok(())
}

/// This asks the console itself, since the C runtime's imitation of signals can miss a second one.
#[cfg(windows)]
fn raise_on_interrupt(raised: &Arc<AtomicBool>, second: SecondCtrlC) -> io::Result<()> {
    const KILLED: i32 = 130;
    let raised = Arc::clone(raised);
    let handler = move || {
        let was_raised = raised.swap(true, std::sync::atomic::Ordering::SeqCst);
        if was_raised && second == SecondCtrlC::Kills {
            std::process::exit(KILLED);
        }
    };
    ctrlc::set_handler(handler).map_err(io::Error::other)
}

/// A clap value parser for a number in `range`, which `expected` puts into words.
pub fn number<T: FromStr + PartialOrd>(
    range: impl RangeBounds<T> + Clone,
    expected: &'static str,
) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("expected a number {expected}"))
    }
}

/// Print a script that completes this command in a shell
#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    /// Prints the script for the command `Cli`.
    pub fn print<Cli: CommandFactory>(&self) -> anyhow::Result<()> {
        let name = Cli::command().get_name().to_owned();
        let mut script = Vec::new();
        // The generator would panic on a closed pipe, so it writes to memory.
        clap_complete::generate(self.shell, &mut Cli::command(), name, &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
