//! The files that subcommands write.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// A file to write, by what it will hold. An option that was not given has no path.
#[derive(Clone, Copy)]
pub enum Output<'a> {
    /// It replaces only a model.
    Model(Option<&'a Path>),
    /// It replaces only an SVG picture.
    Svg(Option<&'a Path>),
    /// It replaces only an ONNX file.
    Onnx(Option<&'a Path>),
    /// A table or a map. It replaces anything but a model, so the caller must protect source data.
    Answers(Option<&'a Path>),
}

impl<'a> Output<'a> {
    fn path(self) -> Option<&'a Path> {
        let (Self::Model(path) | Self::Svg(path) | Self::Onnx(path) | Self::Answers(path)) = self;
        path
    }

    /// Refuses to overwrite a file of another sort.
    ///
    /// If the user forgets the name after `--out`, the next argument becomes the output. That is
    /// usually an input file, which the command then no longer knows to be one.
    fn check_overwrite(self, old: &Path) -> Result<()> {
        let mut start = Vec::new();
        File::open(old)?.take(8).read_to_end(&mut start)?;
        let is_model = start == bp_file::MAGIC;
        let (may_replace, rule) = match self {
            Self::Model(_) => (is_model, "a model replaces only a model"),
            Self::Svg(_) => (start.starts_with(b"<svg"), "a chart replaces only a chart"),
            // An ONNX file starts with the protobuf tag of its `ir_version` field.
            Self::Onnx(_) => (start.starts_with(&[8]), "an ONNX file replaces only an ONNX file"),
            Self::Answers(_) => (!is_model, "only a model replaces a model"),
        };
        ensure!(
            may_replace || start.is_empty(),
            "{rule}; choose another name, or remove this file"
        );
        Ok(())
    }
}

/// Refuses, before any work is done, outputs that cannot be made, or that would replace an input,
/// each other or a file of another sort.
pub fn check(outputs: &[Output], inputs: &[&Path]) -> Result<()> {
    let mut places = Vec::new();
    for &output in outputs {
        let Some(path) = output.path() else { continue };
        let name = path.display();
        if path.exists() {
            let is_input = |input| same_file::is_same_file(input, path).unwrap_or(false);
            ensure!(path.is_file(), "{name}: this is not an ordinary file");
            ensure!(
                !inputs.iter().filter(|input| input.is_file()).any(is_input),
                "{name}: the output would overwrite an input"
            );
            bp_file::check_unlocked(path).with_context(|| name.to_string())?;
            output.check_overwrite(path).with_context(|| name.to_string())?;
        }
        let folder = Path::new(".").join(path).with_file_name("").canonicalize();
        let folder = folder.with_context(|| format!("{name}: cannot open its folder"))?;
        tempfile::tempfile_in(&folder)
            .with_context(|| format!("{name}: cannot write in its folder"))?;
        let place = (folder, path.file_name());
        ensure!(!places.contains(&place), "{name}: two outputs have this name");
        places.push(place);
    }
    Ok(())
}

/// Writes a file atomically: after a failure, any old file is unchanged.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    bp_file::replace(path, |file| {
        let mut file = BufWriter::new(file);
        fill(&mut file)?;
        anyhow::Ok(file.flush()?)
    })
    .with_context(|| format!("{} was not written", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_that_would_lose_something_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let [input, link, new, same] =
            ["in", "link", "new", "./new"].map(|name| folder.path().join(name));
        std::fs::write(&input, "data").unwrap();
        std::fs::hard_link(&input, &link).unwrap();
        let refusal = |paths: &[&Path]| {
            let outputs = Vec::from_iter(paths.iter().map(|&path| Output::Answers(Some(path))));
            check(&outputs, &[&input]).unwrap_err().to_string()
        };
        assert!(refusal(&[&link]).ends_with("would overwrite an input"));
        assert!(refusal(&[&new, &same]).ends_with("two outputs have this name"));
        assert!(refusal(&[folder.path()]).ends_with("not an ordinary file"));
        #[cfg(target_os = "linux")]
        assert!(refusal(&["/proc/new".as_ref()]).ends_with("cannot write in its folder"));
    }

    #[test]
    fn an_output_replaces_only_its_own_sort() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let outputs = [Output::Model, Output::Svg, Output::Onnx, Output::Answers];
        for (old, replaced_by) in [
            ("", [true; 4]),
            ("BPMODEL\ncut sh", [true, false, false, false]),
            ("<svg/>", [false, true, false, true]),
            ("\x08\x07", [false, false, true, true]),
            ("x,y\n1,2", [false, false, false, true]),
        ] {
            std::fs::write(&file, old).unwrap();
            let replaces = outputs.map(|output| check(&[output(Some(file.path()))], &[]).is_ok());
            assert_eq!(replaces, replaced_by, "{old:?}");
        }
    }
}
