//! Scores, importance and the report: what `bp train` and `bp eval` show of a model.

pub mod eval;
mod json;
mod text;

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bp_table::{
    Basis, Dataset, Evaluation, HeldOut, Importance, Language, Report, Run, TableModel,
};
use cli_kit::output::{self, Output};

pub use self::text::{metrics, write_confusion};
use crate::options::one_of;

#[derive(clap::Args)]
#[command(next_help_heading = "Evidence")]
pub struct EvidenceArgs {
    /// Rank the inputs by how far shuffling each one raises the error
    #[arg(long)]
    importance: bool,
    /// Write one self-contained page of scores and charts
    #[arg(long, value_name = "HTML")]
    report: Option<PathBuf>,
    /// The report's language [default: the locale's]
    #[arg(long, visible_alias = "language", value_parser = one_of([("zh", Language::Chinese), ("en", Language::English)]))]
    lang: Option<Language>,
    /// Print the scores as one JSON object
    #[arg(long)]
    pub json: bool,
}

/// A model, the table that it is reported on, and its runs if it was just trained.
pub struct Subject<'a> {
    pub table: &'a Path,
    pub data: &'a Dataset,
    pub model: &'a TableModel,
    pub runs: &'a [Run],
}

impl EvidenceArgs {
    /// Whether the rows must be held in memory, and not only streamed.
    pub fn needs_rows(&self) -> bool {
        self.importance || self.report.is_some()
    }

    /// The report as an output to check. It replaces only an earlier report.
    pub fn output(&self) -> Result<Output<'_>> {
        if let Some(path) = self.report.as_deref().filter(|path| path.is_file()) {
            let mut start = Vec::new();
            File::open(path)?.take(Report::START.len() as u64).read_to_end(&mut start)?;
            ensure!(
                Report::START.as_bytes().starts_with(&start),
                "{}: a report replaces only a report; choose another name, or remove this file",
                path.display()
            );
        }
        Ok(Output::Answers(self.report.as_deref()))
    }

    /// Scores each of the `checks`, the most trustworthy first, and writes the report if one was asked for.
    pub fn gather(
        &self,
        subject: Subject,
        checks: &[(Basis, HeldOut)],
        seed: u64,
    ) -> Result<Evidence> {
        let score = |(basis, rows): &(Basis, HeldOut)| Ok((*basis, rows.score()?));
        let scores = checks.iter().map(score).collect::<Result<Vec<_>>>()?;
        let ranked =
            checks.first().filter(|_| self.needs_rows()).map(|(_, rows)| rows.importance(seed));
        let importance = ranked.transpose()?.unwrap_or_default();
        if let Some(path) = &self.report {
            let Subject { table, data, model, runs } = subject;
            let table = &table.file_name().unwrap_or_default().to_string_lossy();
            let by_locale = || Language::of_locale(&sys_locale::get_locale().unwrap_or_default());
            let language = self.lang.unwrap_or_else(by_locale);
            let report = Report {
                table,
                data,
                model,
                runs,
                scores: &scores,
                importance: &importance,
                language,
            };
            output::write(path, |file| Ok(file.write_all(report.to_html()?.as_bytes())?))?;
        }
        Ok(Evidence { scores, importance: if self.importance { importance } else { Vec::new() } })
    }
}

/// What is printed of a model.
pub struct Evidence {
    pub scores: Vec<(Basis, Evaluation)>,
    pub importance: Vec<Importance>,
}

impl Evidence {
    /// Prints every score under its basis.
    pub fn print(&self, model: &TableModel, as_json: bool) -> Result<()> {
        let targets = &model.schema().targets;
        let mut out = BufWriter::new(io::stdout().lock());
        if as_json {
            json::write(&mut out, &json::of_training(targets, self))?;
        } else {
            for (basis, evaluation) in &self.scores {
                let heading = basis.describe(evaluation.rows, Language::English);
                text::write_scores(&mut out, &heading, targets, evaluation)?;
            }
            text::write_importance(&mut out, &self.importance)?;
        }
        Ok(out.flush()?)
    }
}
