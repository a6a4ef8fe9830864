/// A measure of how far one sample's outputs are from its targets. Implement it for a loss of your own.
pub trait Loss {
    /// Returns the loss, and writes its gradient at each output. The slices are of one length.
    fn evaluate(&self, outputs: &[f32], targets: &[f32], gradient: &mut [f32]) -> f32;
}

/// Half the sum of the squared differences.
#[derive(Clone, Copy, Debug, Default)]
pub struct SquaredError;

impl Loss for SquaredError {
    fn evaluate(&self, outputs: &[f32], targets: &[f32], gradient: &mut [f32]) -> f32 {
        let mut loss = 0.0;
        for ((grad, output), target) in gradient.iter_mut().zip(outputs).zip(targets) {
            *grad = output - target;
            loss += 0.5 * *grad * *grad;
        }
        loss
    }
}

/// The cross-entropy between the targets and the softmax of linear outputs.
#[derive(Clone, Copy, Debug, Default)]
pub struct SoftmaxCrossEntropy;

impl Loss for SoftmaxCrossEntropy {
    fn evaluate(&self, outputs: &[f32], targets: &[f32], gradient: &mut [f32]) -> f32 {
        let normaliser = log_sum_exp(outputs);
        let mass = targets.iter().sum::<f32>();
        let mut loss = 0.0;
        for ((grad, output), target) in gradient.iter_mut().zip(outputs).zip(targets) {
            *grad = (output - normaliser).exp() * mass - target;
            loss -= target * (output - normaliser);
        }
        loss
    }
}

/// The cross-entropy between each target and the logistic function of its linear output.
#[derive(Clone, Copy, Debug, Default)]
pub struct LogisticCrossEntropy;

impl Loss for LogisticCrossEntropy {
    fn evaluate(&self, outputs: &[f32], targets: &[f32], gradient: &mut [f32]) -> f32 {
        let mut loss = 0.0;
        for ((grad, output), target) in gradient.iter_mut().zip(outputs).zip(targets) {
            *grad = 1.0 / (1.0 + (-output).exp()) - target;
            loss += output.max(0.0) - output * target + (-output.abs()).exp().ln_1p();
        }
        loss
    }
}

fn log_sum_exp(scores: &[f32]) -> f32 {
    let top = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    top + scores.iter().map(|score| (score - top).exp()).sum::<f32>().ln()
}

/// Turns scores into the logarithms of probabilities that sum to 1.
pub fn log_softmax(scores: &mut [f32]) {
    let normaliser = log_sum_exp(scores);
    scores.iter_mut().for_each(|score| *score -= normaliser);
}

/// Turns scores into probabilities that sum to 1.
pub fn softmax(scores: &mut [f32]) {
    let top = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    scores.iter_mut().for_each(|score| *score = (*score - top).exp());
    let share = 1.0 / scores.iter().sum::<f32>();
    scores.iter_mut().for_each(|score| *score *= share);
}
