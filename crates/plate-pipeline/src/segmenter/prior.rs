//! What is known of provinces and offices before a plate is seen.
//!
//! The nets are trained to take every province as equally likely. Two things then weigh each pair
//! of a province and an office letter, by Bayes' rule: whether that province issues that letter,
//! and whether the user has named it as a home.

use crate::Home;
use crate::internals::shapes::segmenter::MAX_CLASSES;
use crate::layout::{Layout, Layouts, OFFICES, Route};

/// The weight of a letter that a province is not known to issue. Offices do gain letters.
const UNISSUED: f32 = 0.05;
/// The weight of a home province. At 30, a province that cannot be seen at all is still refused.
const HOME_PROVINCE: f32 = 30.0;
/// The further weight of a home office.
const HOME_OFFICE: f32 = 5.0;
/// A character this probable is clear, and no home counts against it.
const CLEAR: f32 = 0.8;

type Chances = [f32; MAX_CLASSES];

/// Reweighs the probabilities of a layout's province, and of the office letter after it.
pub fn apply(layouts: &Layouts, layout: &Layout, homes: &[Home], posteriors: &mut [Chances]) {
    let Some(place) = layout.province_place() else { return };
    let has_office = layout.places.get(place + 1).is_some_and(|next| next.allowed == OFFICES);
    let mut no_office = [0.0; MAX_CLASSES];
    no_office[0] = 1.0;
    let (provinces, offices) = match &mut posteriors[place..] {
        [provinces, offices, ..] if has_office => (provinces, offices),
        [provinces, ..] => (provinces, &mut no_office),
        [] => return,
    };
    let alphabets = [Route::Province, Route::Office].map(|route| layouts.alphabet(route));
    if has_office && !layouts.offices().is_empty() {
        reweigh(alphabets, provinces, offices, |province, office| {
            let issued = layouts.offices().get(&province);
            if issued.is_none_or(|letters| letters.contains(office)) { 1.0 } else { UNISSUED }
        });
    }
    if homes.is_empty() {
        return;
    }
    let clear = |alphabet: &str, chances: &Chances| {
        alphabet.chars().zip(chances).find(|&(_, &chance)| chance >= CLEAR).map(|(known, _)| known)
    };
    let clear_province = clear(alphabets[0], provinces);
    let clear_office = clear(alphabets[1], offices);
    reweigh(alphabets, provinces, offices, |province, office| {
        let mut own = homes.iter().filter(|home| home.province == province).peekable();
        if own.peek().is_none() || clear_province.is_some_and(|clear| clear != province) {
            return 1.0;
        }
        let may_favour = has_office && clear_office.is_none_or(|clear| clear == office);
        let is_home_office = may_favour && own.any(|home| home.office == Some(office));
        HOME_PROVINCE * if is_home_office { HOME_OFFICE } else { 1.0 }
    });
}

/// Multiplies each pair's probability by its `weight`. Each place keeps its total, so the chance
/// that a character is hidden does not change.
fn reweigh(
    alphabets: [&str; 2],
    provinces: &mut Chances,
    offices: &mut Chances,
    weight: impl Fn(char, char) -> f32,
) {
    let candidates = |alphabet: &str, chances: &Chances| {
        let all = alphabet.chars().zip(*chances).enumerate();
        Vec::from_iter(all.filter(|(_, (_, chance))| *chance > 1e-6))
    };
    let mut weighed = [[0.0; MAX_CLASSES]; 2];
    let letters = candidates(alphabets[1], offices);
    for (row, (province, province_chance)) in candidates(alphabets[0], provinces) {
        for &(column, (office, office_chance)) in &letters {
            let chance = province_chance * office_chance * weight(province, office);
            weighed[0][row] += chance;
            weighed[1][column] += chance;
        }
    }
    let total: f32 = weighed[0].iter().sum();
    if total > 0.0 {
        for (chances, weighed) in [provinces, offices].into_iter().zip(weighed) {
            let shown: f32 = chances.iter().sum();
            *chances = weighed.map(|chance| chance / total * shown);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chance of the first province and of the first letter, after the prior.
    fn weighed(provinces: &[(char, f32)], letters: &[(char, f32)], homes: &[&str]) -> [f32; 2] {
        let layouts = Layouts::builtin();
        let class = |route, wanted| {
            layouts.alphabet(route).chars().position(|known| known == wanted).unwrap()
        };
        let places = [(Route::Province, provinces), (Route::Office, letters)];
        let mut posteriors = [[0.0; MAX_CLASSES]; 2];
        for (chances, (route, guesses)) in posteriors.iter_mut().zip(places) {
            for &(character, chance) in guesses {
                chances[class(route, character)] = chance;
            }
        }
        let homes = Vec::from_iter(homes.iter().map(|home| home.parse().unwrap()));
        apply(layouts, layouts.find("京A12345").unwrap(), &homes, &mut posteriors);
        [0, 1].map(|place| posteriors[place][class(places[place].0, places[place].1[0].0)])
    }

    #[test]
    fn a_letter_that_is_not_issued_is_unlikely_but_possible() {
        assert!(weighed(&[('琼', 1.0)], &[('B', 0.5), ('R', 0.5)], &[])[1] > 0.95);
        assert!(weighed(&[('琼', 1.0)], &[('R', 0.9999), ('B', 0.0001)], &[])[1] > 0.99);
    }

    #[test]
    fn a_home_settles_doubt_and_leaves_clear_and_hidden_characters_alone() {
        let a = [('A', 1.0)];
        assert!(weighed(&[('川', 0.4), ('皖', 0.6)], &a, &["川"])[0] > 0.95);
        assert!((weighed(&[('皖', 0.85), ('川', 0.15)], &a, &["川"])[0] - 0.85).abs() < 1e-5);
        assert!((weighed(&[('川', 0.1)], &a, &["川"])[0] - 0.1).abs() < 1e-5);
        assert!(weighed(&[('川', 1.0)], &[('A', 0.6), ('R', 0.4)], &["川A"])[1] > 0.85);
        assert!(
            (weighed(&[('川', 1.0)], &[('R', 0.9), ('A', 0.1)], &["川A"])[1] - 0.9).abs() < 1e-5
        );
    }
}
