//! Folders of cut characters.
//!
//! Each class is named by its character, and is either a picture (`A.png`) of square characters
//! stacked from top to bottom, or a folder (`A/`) with one picture for each character.

use std::io;
use std::path::{Path, PathBuf};

use bp_core::ndarray::{Array2, arr2};
use features13::Character;
pub use features13::Ink;
use image::GrayImage;
use plate_pipeline::PictureError;

/// A character and what it says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    /// What it says.
    pub label: char,
    /// What it looks like.
    pub character: Character,
}

/// A folder of characters that could not be loaded.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct CharactersError {
    /// The file or folder at fault.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

/// What is wrong with a file or folder of characters.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// It could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It could not be decoded.
    #[error(transparent)]
    Picture(#[from] PictureError),
    /// Its name is not one character.
    #[error("a class must be named by its one character, such as A or 京")]
    Name,
    /// Its height is no multiple of its width.
    #[error("a picture of {0}x{1} is not a stack of square characters")]
    NotAStack(u32, u32),
    /// It holds no pictures.
    #[error("there are no pictures of characters here")]
    Empty,
}

/// Loads every character in `folder`, in order of name. Labels are made upper case.
///
/// If `ink` is not given, it is the tone that the folder has less of.
pub fn load(folder: &Path, ink: Option<Ink>) -> Result<Vec<Sample>, CharactersError> {
    let cells = pictures(folder)?;
    let ink = ink.unwrap_or_else(|| rarer_tone(cells.iter().map(|(_, cell)| cell)));
    let sample = |(label, cell): (char, GrayImage)| {
        let character = Character::from_grey(&cell, cell.width() as usize, ink);
        Sample { label, character: character.unwrap_or_default() }
    };
    Ok(cells.into_iter().map(sample).collect())
}

/// Each picture in a folder of characters, with its label.
pub(crate) fn pictures(folder: &Path) -> Result<Vec<(char, GrayImage)>, CharactersError> {
    let mut cells = Vec::new();
    for class in at(folder, entries)? {
        let label = at(&class, label)?;
        if class.is_dir() {
            for file in at(&class, entries)?.iter().filter(|entry| !entry.is_dir()) {
                cells.push((label, at(file, picture)?));
            }
        } else {
            cells.extend(at(&class, stack)?.into_iter().map(|cell| (label, cell)));
        }
    }
    if cells.is_empty() {
        return Err(CharactersError { path: folder.into(), cause: Cause::Empty });
    }
    Ok(cells)
}

/// The samples whose label is in `alphabet`, for a net: a row of 13 inputs from -1 to 1 for each,
/// and each label's place in the alphabet.
pub fn inputs_and_classes(samples: &[Sample], alphabet: &str) -> (Array2<f32>, Vec<usize>) {
    let row = |sample: &Sample| {
        let class = alphabet.chars().position(|label| label == sample.label)?;
        Some((sample.character.inputs(), class))
    };
    let (inputs, classes): (Vec<_>, _) = samples.iter().filter_map(row).unzip();
    (arr2(&inputs), classes)
}

fn at<T>(path: &Path, read: fn(&Path) -> Result<T, Cause>) -> Result<T, CharactersError> {
    read(path).map_err(|cause| CharactersError { path: path.into(), cause })
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>, Cause> {
    Ok(super::files::entries(folder)?)
}

fn label(class: &Path) -> Result<char, Cause> {
    let name = class.file_stem().and_then(|name| name.to_str()?.parse::<char>().ok());
    Ok(name.ok_or(Cause::Name)?.to_ascii_uppercase())
}

fn picture(file: &Path) -> Result<GrayImage, Cause> {
    Ok(super::files::open_grey(file)?)
}

fn stack(file: &Path) -> Result<Vec<GrayImage>, Cause> {
    let stack = picture(file)?;
    let (side, height) = stack.dimensions();
    if side == 0 || !height.is_multiple_of(side) {
        return Err(Cause::NotAStack(side, height));
    }
    let cell = |index| image::imageops::crop_imm(&stack, 0, index * side, side, side).to_image();
    Ok((0..height / side).map(cell).collect())
}

fn rarer_tone<'a>(cells: impl Iterator<Item = &'a GrayImage>) -> Ink {
    let votes = cells.flat_map(|cell| cell.iter()).map(|&tone| if tone >= 128 { 1 } else { -1 });
    if votes.sum::<i64>() > 0 { Ink::Black } else { Ink::White }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use image::imageops::{invert, replace};

    use super::*;
    use crate::synth::font::StrokeFont;

    fn glyph(label: char, width: u32) -> GrayImage {
        StrokeFont::builtin().draw(label, width, 20).unwrap()
    }

    #[test]
    fn stacks_and_folders_in_either_ink_give_the_same_samples() {
        let [stacks, folders] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        for label in ['A', '京'] {
            let mut stack = GrayImage::new(20, 40);
            let class = folders.path().join(label.to_lowercase().to_string());
            fs::create_dir(&class).unwrap();
            fs::write(class.join("Thumbs.db"), "not a picture").unwrap();
            for (index, width) in [(0, 10), (1, 13)] {
                let mut glyph = glyph(label, width);
                replace(&mut stack, &glyph, 4, 20 * index);
                invert(&mut glyph);
                glyph.save(class.join(format!("{index}.png"))).unwrap();
            }
            stack.save(stacks.path().join(format!("{label}.png"))).unwrap();
        }
        let samples = load(stacks.path(), None).unwrap();
        assert_eq!(String::from_iter(samples.iter().map(|sample| sample.label)), "AA京京");
        assert_eq!(Ok(samples[0].character), Character::from_grey(&glyph('A', 10), 10, Ink::White));
        assert_eq!(load(folders.path(), None).unwrap(), samples);
        assert_ne!(load(folders.path(), Some(Ink::White)).unwrap(), samples);

        let (inputs, classes) = inputs_and_classes(&samples, "津京");
        assert_eq!((inputs.dim(), classes), ((2, 13), vec![1, 1]));
        assert_eq!(inputs.row(0).to_vec(), samples[2].character.inputs());
    }

    #[test]
    fn errors_name_the_file_and_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        let message = || load(folder.path(), None).unwrap_err().to_string();
        assert!(message().contains("no pictures"));
        glyph('A', 20).save(folder.path().join("zh_jing.png")).unwrap();
        assert!(message().contains("zh_jing.png: a class must be named"));
        glyph('B', 15).save(folder.path().join("B.png")).unwrap();
        assert!(message().contains("B.png: a picture of 15x20 is not a stack"));
        fs::write(folder.path().join("A.png"), "text").unwrap();
        assert!(message().contains("A.png: "));
    }
}
