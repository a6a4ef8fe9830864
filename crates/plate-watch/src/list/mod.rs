//! The known plates, and which of them a reading is.

mod columns;
mod dates;
mod file;
mod table;

use std::collections::BTreeMap;

use jiff::Timestamp;
use plate_pipeline::{Character, Colour, DEFAULT_THRESHOLD, Plate, Refusal};

pub(crate) use self::file::ListFile;
use crate::event::Match;

/// The chance that the nets must leave for a resident's character at the doubtful place.
const LEAST_CHANCE: f32 = 0.03;
/// How many times likelier than all the other residents that fit the one who is named must be.
const LEAST_ODDS: f32 = 10.0;
/// About how many characters a place can hold. They share the chance that it is hidden.
const ALPHABET: f32 = 34.0;

/// A table of known plates.
#[derive(Clone, Debug, Default)]
pub struct List {
    rows: Vec<Row>,
    /// The names of the cells in each row.
    names: Vec<String>,
    remarks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
struct Row {
    text: String,
    colour: Option<Colour>,
    /// The moment from which it no longer matches.
    end: Timestamp,
    cells: Vec<String>,
}

impl List {
    /// How many plates it has.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Sentences for the list's keeper: which columns are used, and which rows are left out.
    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }

    /// The row of a plate that was read in full, if one is valid at that time.
    pub fn exact_match(&self, plate: &Plate, time: Timestamp) -> Option<Match> {
        let mut rows =
            self.rows.iter().filter(|row| plate.reason.is_none() && row.text == plate.text);
        rows.find(|row| row.admits(plate, time)).map(|row| self.matched(row, true))
    }

    /// The one row that fits a plate which was refused for a single doubtful character.
    pub fn near_match(&self, plate: &Plate, time: Timestamp) -> Option<Match> {
        if !matches!(
            plate.reason?,
            Refusal::Covered(_) | Refusal::Unsure(_) | Refusal::UnsureLayout
        ) {
            return None;
        }
        let (place, doubtful) = (1..)
            .zip(&plate.characters)
            .min_by(|a, b| a.1.confidence.total_cmp(&b.1.confidence))?;
        let others = (1..).zip(&plate.characters).filter(|&(at, _)| at != place);
        if others.map(|(_, character)| character.confidence).product::<f32>() < DEFAULT_THRESHOLD {
            return None;
        }
        let before = String::from_iter(plate.text.chars().take(place - 1));
        let after = String::from_iter(plate.text.chars().skip(place));
        // Rows that have ended are rivals too, or a former resident could pass for a neighbour.
        let mut fitting = BTreeMap::new();
        for row in self.rows.iter().filter(|row| row.suits(plate.colour)) {
            let middle = row.text.strip_prefix(&before).and_then(|rest| rest.strip_suffix(&after));
            if let Some(char) = middle.and_then(|middle| middle.parse::<char>().ok()) {
                let valid: &mut Option<&Row> = fitting.entry(char).or_default();
                *valid = valid.or(row.admits(plate, time).then_some(row));
            }
        }
        let hidden = (1.0 - guesses(doubtful).map(|(_, chance)| chance).sum::<f32>()).max(0.0);
        let seen =
            |char| guesses(doubtful).find(|guess| guess.0 == char).map_or(0.0, |guess| guess.1);
        let likelihood = |char| seen(char) + hidden / ALPHABET;
        let (&best, row) =
            fitting.iter().max_by(|a, b| likelihood(*a.0).total_cmp(&likelihood(*b.0)))?;
        let rivals: f32 =
            fitting.keys().filter(|&&char| char != best).map(|&char| likelihood(char)).sum();
        let is_the_one =
            seen(best) + hidden >= LEAST_CHANCE && likelihood(best) > LEAST_ODDS * rivals;
        row.filter(|_| is_the_one).map(|row| self.matched(row, false))
    }

    fn matched(&self, row: &Row, exact: bool) -> Match {
        let cells = self.names.iter().cloned().zip(row.cells.iter().cloned());
        Match { text: row.text.clone(), exact, row: cells.collect() }
    }
}

impl Row {
    fn admits(&self, plate: &Plate, time: Timestamp) -> bool {
        self.suits(plate.colour) && time < self.end
    }

    fn suits(&self, seen: Colour) -> bool {
        // People call every new-energy plate green.
        let is_new_energy = self.colour == Some(Colour::Green) && seen == Colour::YellowGreen;
        seen == Colour::Unknown || is_new_energy || self.colour.is_none_or(|colour| colour == seen)
    }
}

/// The characters that the nets name for a place, with their chances.
fn guesses(character: &Character) -> impl Iterator<Item = (char, f32)> {
    let others =
        character.alternatives.iter().flatten().map(|guess| (guess.char, guess.confidence));
    let all = [(character.char, character.confidence)].into_iter().chain(others);
    all.filter(|guess| guess.0 != Character::HIDDEN)
}

#[cfg(test)]
mod tests {
    use plate_pipeline::layout::{Form, Layouts};
    use plate_pipeline::{Guess, Quad};

    use super::*;

    const LIST: &str = "plate,colour,until,owner\n\
        京A12345,blue,,3-201\n\
        京B11111,yellow,2027-01-31,\n\
        京C22223,,,\n京C22228,,,\n\
        京D33333,,2020-01-01,\n京D33338,,,\n";

    fn plate(text: &str, colour: Colour) -> Plate {
        Plate {
            colour,
            ..Plate::certain(text, Layouts::builtin().commonest(Form::ONE_ROW), Quad::UNIT)
        }
    }

    /// A blue plate whose last character is one of these, or else hidden.
    fn doubtful(start: &str, guesses: &[(char, f32)]) -> Plate {
        let mut plate = plate(&format!("{start}?"), Colour::Blue);
        let guess =
            |index| guesses.get(index).map(|&(char, confidence)| Guess { char, confidence });
        plate.characters[6] =
            Character { char: '?', confidence: 0.0, alternatives: std::array::from_fn(guess) };
        Plate { reason: Some(Refusal::Covered(7)), ..plate }
    }

    fn local(time: &str) -> Timestamp {
        time.parse::<jiff::civil::DateTime>()
            .unwrap()
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .unwrap()
            .timestamp()
    }

    #[test]
    fn an_exact_match_needs_the_text_the_colour_and_the_date() {
        let list = List::from_bytes("list.csv", LIST.as_bytes()).unwrap();
        let found =
            list.exact_match(&plate("京A12345", Colour::Blue), local("2030-01-01")).unwrap();
        assert!(found.exact && found.row["owner"] == "3-201" && !found.row.contains_key("plate"));
        for (text, colour, time, matches) in [
            ("京A12346", Colour::Blue, "2027-01-01", false),
            ("京A12345", Colour::Yellow, "2027-01-01", false),
            ("京A12345", Colour::Unknown, "2027-01-01", true),
            ("京B11111", Colour::Yellow, "2027-01-31T23:59:59", true),
            ("京B11111", Colour::Yellow, "2027-02-01T00:00:00", false),
        ] {
            let found = list.exact_match(&plate(text, colour), local(time));
            assert_eq!(found.is_some(), matches, "{text} {colour} {time}");
        }
        let refused =
            Plate { reason: Some(Refusal::Unsure(7)), ..plate("京A12345", Colour::Blue) };
        assert_eq!(list.exact_match(&refused, local("2027-01-01")), None);
    }

    #[test]
    fn a_near_match_names_only_the_one_resident_who_fits() {
        let list = List::from_bytes("list.csv", LIST.as_bytes()).unwrap();
        let near = |plate: &Plate| {
            list.near_match(plate, local("2027-01-01")).map(|found| (found.text, found.exact))
        };
        for (start, guesses, named) in [
            ("京A1234", &[][..], Some("京A12345")),
            ("京A1234", &[('6', 0.6), ('5', 0.3)], Some("京A12345")),
            ("京A1234", &[('1', 0.6), ('7', 0.38)], None),
            ("京B1111", &[], None),
            ("京C2222", &[], None),
            ("京C2222", &[('8', 0.5), ('3', 0.4)], None),
            ("京C2222", &[('8', 0.6)], Some("京C22228")),
            ("京D3333", &[], None),
            ("京D3333", &[('3', 0.7)], None),
        ] {
            let expected = named.map(|text| (text.into(), false));
            assert_eq!(near(&doubtful(start, guesses)), expected, "{start} {guesses:?}");
        }
        assert_eq!(near(&plate("京A12346", Colour::Blue)), None);
        let mut twice = doubtful("京A1234", &[]);
        twice.characters[2].confidence = 0.6;
        assert_eq!(near(&twice), None);
    }
}
