//! Everything that has been read of one plate, and what it comes to.

use super::evidence::{Evidence, detail, resolution};
use super::text::{is_whole, least_length};
use super::vote::Vote;
use crate::{Character, Plate, Refusal};

/// Of the doubt that the threshold allows, the share allowed to a plate that shows in one frame only.
/// A video gives a fence thousands of chances to look like a plate.
const LONE_DOUBT: f32 = 0.2;
/// The reading of the mean view counts this many times as much as all the frames would if they were as clear.
const FUSED_IMPORTANCE: f32 = 4.0;

#[derive(Clone, Debug, Default)]
pub struct Testimony {
    /// The frames that show the whole plate. Only they can make a text sure.
    whole: Vote,
    /// The cut and covered frames, which speak only while there are no others.
    partial: Vote,
    /// The reading of the mean view, and its importance.
    fused: Option<(Plate, f32)>,
    /// The [`detail`] of the whole frames, added up.
    whole_detail: f32,
    /// For each length that cut or covered frames show the plate to have at least, their detail.
    longer: Vec<(usize, f32)>,
    /// The detail of the covered frames that look just as the whole ones do. Where those are many,
    /// the others have only guessed at what is under the dirt.
    pub soiled: f32,
    resolution: f32,
}

/// A track's answer.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub plate: Plate,
    pub evidence: Evidence,
}

impl Testimony {
    pub fn of(plate: &Plate) -> Self {
        let resolution = resolution(plate);
        let vote = Vote::of(plate, detail(resolution));
        if is_whole(plate) {
            Self { whole: vote, whole_detail: detail(resolution), resolution, ..Self::default() }
        } else {
            let longer = vec![(least_length(plate), detail(resolution) * plate.fit)];
            Self { partial: vote, longer, ..Self::default() }
        }
    }

    pub fn add(&mut self, other: Self) {
        self.whole.add(other.whole);
        self.partial.add(other.partial);
        self.fused = self.fused.take().or(other.fused);
        self.whole_detail += other.whole_detail;
        for (length, detail) in other.longer {
            match self.longer.iter_mut().find(|own| own.0 == length) {
                Some(own) => own.1 += detail,
                None => self.longer.push((length, detail)),
            }
        }
        self.soiled += other.soiled;
        self.resolution = self.resolution.max(other.resolution);
    }

    /// Replaces the reading of the mean view.
    pub fn set_fused(&mut self, plate: Option<Plate>) {
        self.fused =
            plate.filter(is_whole).map(|plate| (plate, FUSED_IMPORTANCE * self.whole_detail));
    }

    pub fn whole_frames(&self) -> usize {
        self.whole.ballots
    }

    /// The plate that was voted for, at the place of its `best` sighting.
    pub fn verdict(&self, best: &Plate, threshold: f32) -> Verdict {
        let frames = if self.soiled > self.whole_detail { 0 } else { self.whole.ballots };
        let mut vote = if frames > 0 { self.whole.clone() } else { self.partial.clone() };
        if let Some((fused, importance)) = self.fused.as_ref().filter(|_| frames > 0) {
            vote.add(Vote::of(fused, *importance));
        }
        let mut outcome = vote.outcome().expect("a testimony begins with a reading");
        let length = outcome.characters.len();
        let longer: f32 = self.longer.iter().filter(|own| own.0 > length).map(|own| own.1).sum();
        let mut probability = 0.0;
        if frames > 0 {
            // Squared, so that a few such frames among many do little harm.
            let against = longer + self.soiled;
            outcome.fit *= 1.0 - (against / (against + self.whole_detail)).powi(2);
            probability = outcome.probability();
        }
        let evidence = Evidence { probability, resolution: self.resolution, frames };
        let confidence = evidence.confidence();
        let text: String = outcome.characters.iter().map(|character| character.char).collect();
        let doubt = Refusal::of_doubt(&outcome.characters, outcome.fit);
        let reason = match best.reason {
            Some(Refusal::Covered(_)) if text.contains(Character::HIDDEN) => Some(doubt),
            reason if frames == 0 && !is_whole(best) => reason,
            Some(Refusal::NotOrdinary) => best.reason,
            _ if frames == 0 || confidence < threshold || !outcome.layout.allows(&text) => {
                Some(doubt)
            }
            _ if frames == 1 && 1.0 - confidence > LONE_DOUBT * (1.0 - threshold) => {
                Some(Refusal::Glimpsed)
            }
            _ => None,
        };
        for character in &mut outcome.characters {
            character.confidence = character.confidence.max(confidence);
        }
        let plate = Plate {
            text,
            confidence,
            kind: outcome.layout.kind,
            colour: outcome.colour,
            colour_confidence: outcome.colour_confidence,
            characters: outcome.characters,
            reason,
            layout: outcome.layout,
            fit: outcome.fit,
            ..best.clone()
        };
        Verdict { plate, evidence }
    }
}
