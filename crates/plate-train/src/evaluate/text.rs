//! An evaluation as plain tables.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use super::{Evaluation, Failure, Fault, Tally};

impl Display for Evaluation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Tally { plates, read, read_at_any_confidence: at_any } = self.total;
        writeln!(out, "photos                  {:>6}", self.photos)?;
        writeln!(out, "plates                  {plates:>6}")?;
        writeln!(out, "read                    {read:>6}  {}", share(read, plates))?;
        writeln!(out, "read at any confidence  {at_any:>6}  {}", share(at_any, plates))?;
        writeln!(out, "wrong answers           {:>6}", self.wrong_answers)?;
        if self.colours > 0 {
            writeln!(
                out,
                "wrong colours           {:>6}  of {}",
                self.wrong_colours, self.colours
            )?;
        }
        writeln!(out, "errors                  {:>6}", self.errors)?;
        tallies(out, "province", &self.by_province)?;
        tallies(out, "kind", &self.by_kind)?;
        if !self.by_position.is_empty() {
            writeln!(out, "\nposition  characters   right   share")?;
        }
        for (place, position) in (1..).zip(&self.by_position) {
            let all = position.characters;
            let right = position.right;
            writeln!(out, "{place:<8}  {all:>10}  {right:>6}  {}", share(right, all))?;
        }
        writeln!(out, "\nthreshold    read   share  wrong answers")?;
        for cost in &self.thresholds {
            let read = cost.read;
            let wrong = cost.wrong_answers;
            writeln!(
                out,
                "{:<9.2}  {read:>6}  {}  {wrong:>13}",
                cost.threshold,
                share(read, plates)
            )?;
        }
        if !self.failures.is_empty() {
            writeln!(out, "\nfailures")?;
        }
        self.failures.iter().try_for_each(|failure| writeln!(out, "{failure}"))
    }
}

impl Display for Failure {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let fault = match self.fault {
            Fault::Wrong => "wrong",
            Fault::Refused => "refused",
            Fault::Missed => "missed",
            Fault::Error => "error",
        };
        let expected = if self.expected.is_empty() { "no plate" } else { &self.expected.join(" ") };
        write!(out, "{fault:<7}  {}  shows {expected}", self.file)?;
        for plate in self.readings.plates.iter().chain(&self.readings.refused) {
            let text = &plate.text;
            let confidence = plate.confidence;
            match plate.reason {
                None => write!(out, "; read {text} {confidence:.2}")?,
                Some(reason) => write!(out, "; refused {text} {confidence:.2} ({reason})")?,
            }
        }
        if let Some(error) = &self.error {
            write!(out, "; {error}")?;
        }
        Ok(())
    }
}

/// The groups, largest first.
fn tallies(out: &mut Formatter, title: &str, groups: &BTreeMap<String, Tally>) -> fmt::Result {
    let mut groups: Vec<_> = groups.iter().collect();
    groups.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.plates));
    if !groups.is_empty() {
        writeln!(out, "\n{title:<16}  plates    read   share  at any confidence")?;
    }
    for (name, &Tally { plates, read, read_at_any_confidence: at_any }) in groups {
        // A hanzi takes two columns of a terminal.
        let width = if name.is_ascii() { 16 } else { 15 };
        writeln!(
            out,
            "{name:<width$}  {plates:>6}  {read:>6}  {}  {at_any:>17}",
            share(read, plates)
        )?;
    }
    Ok(())
}

fn share(part: usize, whole: usize) -> String {
    match whole {
        0 => format!("{:>6}", "-"),
        _ => format!("{:>5.1}%", 100.0 * part as f64 / whole as f64),
    }
}
