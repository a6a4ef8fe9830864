use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::Quad;
use crate::layout::{Colour, Kind, Layout};

/// What a reader made of one picture. There is at most one reading for each place in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Readings {
    /// The plates read at or above the threshold, best first.
    pub plates: Vec<Plate>,
    /// Things that look like plates and fall short, each with its reason, best first.
    pub refused: Vec<Plate>,
}

/// One reading of one plate.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Plate {
    /// The characters, with no separator. A refused plate has [`Character::HIDDEN`] where none shows.
    pub text: String,
    /// The chance that the whole text is right; no higher than that of its weakest character.
    pub confidence: f32,
    /// What the plate is issued for.
    pub kind: Kind,
    /// The colour of its ground.
    pub colour: Colour,
    /// The chance that the colour is right; 0 if it is unknown.
    pub colour_confidence: f32,
    /// Its corners in the upright picture.
    pub corners: Quad,
    /// Each character with its own confidence.
    pub characters: Vec<Character>,
    /// Why the plate was refused, if it was.
    #[serde(flatten, serialize_with = "reason_and_code")]
    pub reason: Option<Refusal>,
    /// The layout that it was read in.
    #[serde(skip)]
    pub layout: Arc<Layout>,
    /// The chance that it has this layout, whatever its characters are.
    #[serde(skip)]
    pub fit: f32,
    /// Where each character lies across the rectified plate, in pixels.
    #[serde(skip)]
    pub centres: Vec<f32>,
}

impl Plate {
    /// A plate that is known for certain, as another reader or a test might give it.
    pub fn certain(text: &str, layout: &Arc<Layout>, corners: Quad) -> Self {
        Self {
            text: text.into(),
            confidence: 1.0,
            kind: layout.kind,
            colour: layout.paints.first().map_or(Colour::Unknown, |paint| paint.ground),
            colour_confidence: 1.0,
            corners,
            characters: text.chars().map(|char| Character::new(char, 1.0)).collect(),
            reason: None,
            layout: layout.clone(),
            fit: 1.0,
            centres: Vec::new(),
        }
    }
}

/// One character of a plate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Character {
    /// The best guess.
    pub char: char,
    /// The chance that it is right.
    pub confidence: f32,
    /// The next guesses, best first, as far as each has a chance of 1%.
    #[serde(skip_serializing_if = "has_no_guess", serialize_with = "guesses")]
    pub alternatives: [Option<Guess>; 3],
}

/// A character that a place may hold instead of the best guess.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Guess {
    /// The character.
    pub char: char,
    /// The chance that it is the right one.
    pub confidence: f32,
}

fn has_no_guess(guesses: &[Option<Guess>; 3]) -> bool {
    guesses.iter().all(Option::is_none)
}

fn guesses<S: Serializer>(guesses: &[Option<Guess>; 3], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(guesses.iter().flatten())
}

fn reason_and_code<S: Serializer>(
    reason: &Option<Refusal>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let fields =
        reason.map(|reason| [("reason", reason.to_string()), ("code", reason.code().into())]);
    serializer.collect_map(fields.into_iter().flatten())
}

impl Character {
    /// A character with no other guesses.
    pub const fn new(char: char, confidence: f32) -> Self {
        Self { char, confidence, alternatives: [None; 3] }
    }

    /// Stands for a character that cannot be seen.
    pub const HIDDEN: char = '?';
}

/// Why a plate gives no answer. Places are counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// The plate runs out of the picture.
    CutByFrame,
    /// The plate shows in one frame of a video, and is not very clear there.
    Glimpsed,
    /// Something covers the character at this place.
    Covered(usize),
    /// The character at this place could be another.
    Unsure(usize),
    /// The characters are clear, but may not be a whole plate.
    UnsureLayout,
    /// The classic reader was given a plate that is not seven characters in one ordinary row.
    NotOrdinary,
    /// No plate with these characters has this colour.
    WrongColour,
    /// It is a plate, but a foreign one, or too dirty or blurred to show any layout.
    Unreadable,
}

impl Refusal {
    /// A word for programs, which stays the same when the sentence is reworded.
    pub fn code(self) -> &'static str {
        match self {
            Self::CutByFrame => "cut",
            Self::Glimpsed => "glimpsed",
            Self::Covered(_) => "covered",
            Self::Unsure(_) | Self::UnsureLayout => "uncertain",
            Self::NotOrdinary => "unsupported",
            Self::WrongColour => "colour",
            Self::Unreadable => "unreadable",
        }
    }

    /// Why a reading falls short of the threshold: its weakest character, or else its layout,
    /// whose chance is `fit`.
    pub fn of_doubt(characters: &[Character], fit: f32) -> Self {
        let weakest =
            (1..).zip(characters).min_by(|a, b| a.1.confidence.total_cmp(&b.1.confidence));
        match weakest {
            Some((place, Character { char: Character::HIDDEN, .. })) => Self::Covered(place),
            Some((place, character)) if character.confidence < fit => Self::Unsure(place),
            _ => Self::UnsureLayout,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::CutByFrame => write!(formatter, "the plate is cut by the edge of the picture"),
            Self::Glimpsed => write!(formatter, "the plate shows in only one frame"),
            Self::Covered(place) => write!(formatter, "character {place} is covered"),
            Self::Unsure(place) => write!(formatter, "character {place} is uncertain"),
            Self::UnsureLayout => write!(formatter, "the characters may not make a whole plate"),
            Self::NotOrdinary => write!(formatter, "the classic reader cannot read this layout"),
            Self::WrongColour => write!(formatter, "the colour does not suit the characters"),
            Self::Unreadable => write!(formatter, "the plate is foreign or illegible"),
        }
    }
}

impl Serialize for Refusal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
