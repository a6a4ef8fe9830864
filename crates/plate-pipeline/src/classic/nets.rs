//! The four nets, and the evidence from which their guesses get a confidence.

use bp_core::ndarray::aview1;
use bp_core::{Model, Scratch};
use features13::Character;

use crate::layout::{DIGITS, OFFICES, PROVINCES, SERIAL};

/// The measures that begin [`Guess::evidence`].
const MEASURES: usize = 4;
/// The value that marks the guessed character in the evidence's one-hot part. A small value needs
/// a large weight, so regularisation keeps a rare character's few samples from counting for much.
const MARK: f32 = 0.3;

/// What one of the four nets reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The province.
    Hanzi,
    /// The office letter.
    Letter,
    /// Letters and digits.
    Mixed,
    /// Digits.
    Digit,
}

impl Role {
    /// The roles, in the order of their nets.
    pub const ALL: [Self; 4] = [Self::Hanzi, Self::Letter, Self::Mixed, Self::Digit];

    /// The net that each place of a plate goes to.
    pub const BY_PLACE: [Self; 7] = [
        Self::Hanzi,
        Self::Letter,
        Self::Mixed,
        Self::Mixed,
        Self::Digit,
        Self::Digit,
        Self::Digit,
    ];

    /// Every character that a net in this role may know.
    pub fn alphabet(self) -> &'static str {
        [PROVINCES, OFFICES, SERIAL, DIGITS][self as usize]
    }

    /// The name in messages.
    pub fn name(self) -> &'static str {
        ["hanzi", "letter", "letter-or-digit", "digit"][self as usize]
    }
}

/// A net from 13 features to an output for each character of its alphabet.
#[derive(Clone, Debug, PartialEq)]
pub struct Net {
    /// The characters, in the order of the outputs.
    pub alphabet: String,
    /// Takes [`Character::inputs`].
    pub model: Model,
    /// The mean inputs of each character in training.
    pub means: Vec<[f32; features13::COUNT]>,
}

impl Net {
    /// Each character with its output, largest first. Empty if the net does not take 13 features.
    pub fn ranking(&self, character: &Character) -> Vec<(char, f32)> {
        let mut scratch = Scratch::default();
        let outputs =
            self.model.predict_with(&character.inputs(), &mut scratch).unwrap_or_default();
        let mut ranking: Vec<_> = self.alphabet.chars().zip(outputs.iter().copied()).collect();
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranking
    }

    /// The logarithm of the squared distance from `character` to a typical `label`.
    fn strangeness(&self, character: &Character, label: char) -> Option<f32> {
        let (_, mean) =
            self.alphabet.chars().zip(&self.means).find(|(known, _)| *known == label)?;
        Some(((&aview1(mean) - &aview1(&character.inputs())).pow2().sum() + 0.1).ln())
    }

    pub(super) fn suits(&self, role: Role, calibration: &Model) -> bool {
        let classes = self.alphabet.chars().count();
        self.alphabet.chars().all(|label| role.alphabet().contains(label))
            && self.model.inputs() == features13::COUNT
            && self.model.classes() == Some(classes)
            && self.model.network().output().size() == classes
            && self.means.len() == classes
            && (calibration.inputs(), calibration.classes()) == (MEASURES + classes, Some(2))
    }
}

/// A net's largest output, and how far to trust it.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    /// The character with the largest output.
    pub char: char,
    /// That output; its lead over the next; the same character's lead in the other net that knows
    /// it; how far the features are from that character's usual ones; and which character it is.
    pub evidence: Vec<f32>,
}

impl Guess {
    /// What the net in `role` makes of a character, if its outputs are numbers.
    pub fn new(nets: &[Net; 4], role: Role, character: &Character) -> Option<Self> {
        let net = &nets[role as usize];
        let ranking = net.ranking(character);
        let &(char, output) = ranking.first()?;
        let mut others = Role::ALL.into_iter().filter(|&other| other != role);
        let second = others.find(|&other| nets[other as usize].alphabet.contains(char));
        let support =
            second.map_or(0.0, |other| lead(&nets[other as usize].ranking(character), char));
        let measures: [f32; MEASURES] =
            [output, lead(&ranking, char), support, net.strangeness(character, char)?];
        let marks = net.alphabet.chars().map(|label| if label == char { MARK } else { 0.0 });
        Some(Self { char, evidence: measures.into_iter().chain(marks).collect() })
    }
}

/// By how much the output for `label` passes the largest other one.
fn lead(ranking: &[(char, f32)], label: char) -> f32 {
    let first =
        |own| ranking.iter().find(|(char, _)| (*char == label) == own).map_or(0.0, |found| found.1);
    first(true) - first(false)
}
