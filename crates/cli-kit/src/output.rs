//! The files that subcommands write.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Refuses, before any work is done, outputs that cannot be made or would replace an input or each other.
pub fn check(outputs: &[&Path], inputs: &[&Path]) -> Result<()> {
    let mut places = Vec::new();
    for output in outputs {
        let name = output.display();
        let is_input = |input| same_file::is_same_file(input, output).unwrap_or(false);
        ensure!(!output.exists() || output.is_file(), "{name}: this is not an ordinary file");
        ensure!(
            !inputs.iter().filter(|input| input.is_file()).any(is_input),
            "{name}: the output would overwrite an input"
        );
        let folder = Path::new(".").join(output).with_file_name("").canonicalize();
        let folder = folder.with_context(|| format!("{name}: cannot open its folder"))?;
        tempfile::tempfile_in(&folder)
            .with_context(|| format!("{name}: cannot write in its folder"))?;
        let place = (folder, output.file_name());
        ensure!(!places.contains(&place), "{name}: two outputs have this name");
        places.push(place);
    }
    Ok(())
}

/// [`check`] for files that are optional.
pub fn check_given(outputs: &[Option<&Path>], inputs: &[Option<&Path>]) -> Result<()> {
    let [outputs, inputs] =
        [outputs, inputs].map(|paths| Vec::from_iter(paths.iter().flatten().copied()));
    check(&outputs, &inputs)
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    bp_core::file::replace(path, |file| {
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
        let complaint = |outputs: &[&Path]| check(outputs, &[&input]).unwrap_err().to_string();
        assert!(complaint(&[&link]).ends_with("would overwrite an input"));
        assert!(complaint(&[&new, &same]).ends_with("two outputs have this name"));
        assert!(complaint(&[folder.path()]).ends_with("not an ordinary file"));
        #[cfg(target_os = "linux")]
        assert!(complaint(&["/proc/new".as_ref()]).ends_with("cannot write in its folder"));
    }
}
