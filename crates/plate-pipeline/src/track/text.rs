//! What readings' texts say of each other.

use crate::{Character, Colour, Plate, Refusal};

/// Whether a reading shows all of its plate, so that nothing but doubt can be held against it.
pub fn is_whole(plate: &Plate) -> bool {
    use Refusal::{Covered, CutByFrame, Unreadable, WrongColour};
    !matches!(plate.reason, Some(CutByFrame | Covered(_) | WrongColour | Unreadable))
}

/// The fewest characters that the plate of a cut or covered reading can have.
pub fn least_length(plate: &Plate) -> usize {
    let length = plate.characters.len();
    match plate.reason {
        Some(Refusal::Covered(place)) => length.max(place),
        // Green is the colour of plates with one character more.
        Some(Refusal::CutByFrame | Refusal::WrongColour) if plate.colour == Colour::Green => {
            length.max(8)
        }
        _ => length,
    }
}

/// Whether a plate begins as only a plate does. Lettering, such as a clock that is burnt into the
/// picture, gets a guess for its hanzi, and for its office letter one that a digit resembles.
pub fn begins_like_a_plate(plate: &Plate) -> bool {
    let is_telling = |character: &Character| {
        character.confidence > 0.9
            && !character.char.is_ascii_digit()
            && !"ODQ".contains(character.char)
    };
    plate.fit > 0.5 && plate.characters.iter().take(2).any(is_telling)
}

/// Whether an illegible plate plainly has a colour that only a plate's ground has.
pub fn is_painted_like_a_plate(plate: &Plate) -> bool {
    let is_vivid = matches!(plate.colour, Colour::Blue | Colour::Yellow | Colour::Green);
    plate.reason == Some(Refusal::Unreadable) && is_vivid && plate.colour_confidence > 0.9
}

/// The places at which two readings of one length show the same character.
pub fn agreements(a: &[Character], b: &[Character]) -> usize {
    let agree = |(a, b): &(&Character, &Character)| a.char == b.char && a.char != Character::HIDDEN;
    if a.len() == b.len() { a.iter().zip(b).filter(agree).count() } else { 0 }
}

/// An edit distance, in which two different characters count only as far as both are sure.
pub fn unlikeness(a: &[Character], b: &[Character]) -> f32 {
    let mut row: Vec<f32> = (0..=b.len()).map(|count| count as f32).collect();
    for a in a {
        let mut diagonal = row[0];
        row[0] += 1.0;
        for (index, b) in b.iter().enumerate() {
            let swap = if a.char == b.char { 0.0 } else { a.confidence.min(b.confidence) };
            let least = (diagonal + swap).min(row[index].min(row[index + 1]) + 1.0);
            diagonal = std::mem::replace(&mut row[index + 1], least);
        }
    }
    row[b.len()]
}
