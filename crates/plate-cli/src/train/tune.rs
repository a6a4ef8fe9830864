//! `plate train --from`: adapt a reader to the user's own photos.

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use bp_core::ModelFile;
use plate_pipeline::{Model, Reader};
use plate_train::data::labels::{Label, read_labels_for};
use plate_train::data::names::label_from_name;
use plate_train::evaluate::Evaluation;
use plate_train::recipe::{Tuning, keep_aside, tune_reader};
use plate_train::synth::Typefaces;

use super::Args;
use crate::read::inputs;

pub fn run(args: &Args, base: Model) -> Result<()> {
    let mut typefaces = Typefaces::default();
    if let Some(folder) = &args.glyphs {
        typefaces.add_glyphs(folder)?;
    }
    let labels =
        args.inputs.iter().map(|path| labels_at(path, &base)).collect::<Result<Vec<_>>>()?.concat();
    let (training, aside) = keep_aside(labels, args.seed);
    let tuning = Tuning {
        samples: args.scaled(Tuning::default().samples),
        seed: args.seed,
        checkpoints: args.checkpoints.clone(),
        ..Tuning::default()
    };
    let tuned = tune_reader(&base, &training, &typefaces, &tuning, super::reporter())?;
    tuned.model.save(&args.out)?;

    for file in &tuned.skipped {
        crate::log(format_args!(
            "{}: skipped, since its plate was not found, fits no layout, or has corners that are not clockwise from the top left",
            file.display()
        ));
    }
    let mut out = io::stdout().lock();
    writeln!(out, "Learnt from {} plates, and kept {} aside.", tuned.learnt, aside.len())?;
    if !aside.is_empty() {
        for (when, model) in [("Before", base), ("After", tuned.model)] {
            let Evaluation { total, wrong_answers, colours, wrong_colours, .. } =
                Evaluation::of(&Reader::new(model), &aside);
            writeln!(
                out,
                "{when:6}  read {} of {}, at any confidence {}, wrong answers {wrong_answers}{}",
                total.read,
                total.plates,
                total.read_at_any_confidence,
                if colours > 0 {
                    format!(", wrong colours {wrong_colours}")
                } else {
                    String::new()
                }
            )?;
        }
    }
    Ok(())
}

/// The rows of a table, or the labels in the names of a folder's photos.
fn labels_at(path: &std::path::PathBuf, base: &Model) -> Result<Vec<Label>> {
    if !path.is_dir() {
        return Ok(read_labels_for(path, base.layouts())?);
    }
    let label = |input: inputs::Input| {
        label_from_name(&input.path).with_context(|| {
            format!(
                "{}: the name does not hold one plate, as 京A12345.jpg does",
                input.path.display()
            )
        })
    };
    let labels: Vec<_> =
        inputs::list(std::slice::from_ref(path), &[]).map(label).collect::<Result<_>>()?;
    ensure!(!labels.is_empty(), "{}: the folder holds no pictures", path.display());
    Ok(labels)
}
