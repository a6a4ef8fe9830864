//! A weighted average of dense nets, each with its own view of the inputs.

mod embedding;
mod fit;
mod workers;

use bp_core::ndarray::{Array2, ArrayView2};
use bp_core::{Config, Model, ModelFile};

pub(crate) use self::embedding::{Embedding, Ramp};
use crate::Error;
use crate::model::dense_outputs;

/// How an average of nets is trained.
///
/// The rows are cut into folds, and each net stops early on a fold that it does not learn from. All
/// candidates are tried on the first folds, whose answers decide each one's share. Those with a share
/// then go on to the other folds.
#[derive(Clone, Debug, PartialEq)]
pub struct Ensemble {
    /// The kinds of net to try.
    pub candidates: Vec<Candidate>,
    /// The number of folds, from 2.
    pub folds: usize,
    /// No further fold is started that would take the sum of [`Candidate::work`] over this.
    pub work: f64,
    /// Nets that are trained at once; 0 is one a core. The model does not depend on it.
    pub threads: usize,
}

/// A kind of net in an [`Ensemble`].
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// The net and its training.
    pub config: Config,
    /// The most bins of each number's piecewise-linear embedding, or 0 for none.
    pub bins: usize,
    /// Whether each input is scaled by how much a small pilot net relied on it.
    pub weighs_inputs: bool,
    /// The cost of training it once, in any unit.
    pub work: f64,
}

/// One net of an average.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    pub embedding: Embedding,
    pub model: Model,
    /// Its weight in the average. The shares of all members sum to 1.
    pub share: f32,
}

impl Member {
    fn outputs(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        dense_outputs(&self.model, self.embedding.apply(inputs).view())
    }
}

/// The weighted mean of the members' scaled numbers or probabilities.
pub(crate) fn outputs(members: &[Member], inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
    let mut mean = members[0].outputs(inputs)? * members[0].share;
    for member in &members[1..] {
        mean.scaled_add(member.share, &member.outputs(inputs)?);
    }
    Ok(mean)
}

/// Says what is wrong with decoded members, which are to take this many `inputs`.
pub(crate) fn validate(members: &[Member], inputs: usize) -> Result<(), String> {
    members.iter().try_for_each(|member| member.model.validate())?;
    let outputs = |member: &Member| (member.model.classes(), member.model.network().output());
    let fits = |member: &Member| {
        member.embedding.fits(inputs)
            && member.embedding.width() == member.model.inputs()
            && (0.0..=1.0).contains(&member.share)
            && outputs(member) == outputs(&members[0])
    };
    let is_valid = !members.is_empty() && members.iter().all(fits);
    if is_valid { Ok(()) } else { Err("the nets of its average do not fit one another".into()) }
}
