//! Measures of how near answers are to the truth.

use bp_core::Confusion;

/// The errors in a number, in its column's own units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Errors {
    count: f64,
    squared: f64,
    absolute: f64,
    relative: f64,
    /// The mean of the true values, and the sum of their squared distances from it.
    mean: f64,
    scatter: f64,
}

impl Errors {
    pub(crate) fn between(truths: &[f64], answers: impl IntoIterator<Item = f64>) -> Self {
        let mut errors = Self::default();
        truths.iter().zip(answers).for_each(|(&truth, answer)| errors.add(truth, answer));
        errors
    }

    pub(crate) fn add(&mut self, truth: f64, answer: f64) {
        self.count += 1.0;
        self.squared += (answer - truth).powi(2);
        self.absolute += (answer - truth).abs();
        self.relative += ((answer - truth) / truth).abs();
        let distance = truth - self.mean;
        self.mean += distance / self.count;
        self.scatter += distance * (truth - self.mean);
    }

    /// The mean squared error.
    pub fn mse(&self) -> f64 {
        self.squared / self.count
    }

    /// The root of the mean squared error.
    pub fn rmse(&self) -> f64 {
        self.mse().sqrt()
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.absolute / self.count
    }

    /// The mean of the absolute errors as shares of the true values, unless one of those is 0.
    pub fn mape(&self) -> Option<f64> {
        self.relative.is_finite().then(|| self.relative / self.count)
    }

    /// The share of the true values' variance that the answers explain, if they vary.
    pub fn r2(&self) -> Option<f64> {
        (self.scatter > 0.0).then(|| 1.0 - self.squared / self.scatter)
    }
}

/// A figure that sums up a model's answers for one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// [`Errors::rmse`].
    Rmse,
    /// [`Errors::mae`].
    Mae,
    /// [`Errors::mape`].
    Mape,
    /// [`Errors::r2`].
    R2,
    /// The share of right answers.
    Accuracy,
    /// The harmonic mean of precision and recall, averaged over the classes that occur or are found.
    F1,
    /// The area under the ROC curve of each class against the rest, averaged over the classes that occur.
    Auc,
}

impl Metric {
    /// Its usual name.
    pub fn name(self) -> &'static str {
        ["RMSE", "MAE", "MAPE", "R²", "accuracy", "F1", "AUC"][self as usize]
    }

    /// A value of this metric as people read it, or a dash for none.
    pub fn format(self, value: Option<f64>) -> String {
        value.map_or("-".into(), |value| match self {
            Self::Rmse | Self::Mae => short(value),
            Self::Mape | Self::Accuracy => format!("{:.2}%", 100.0 * value),
            Self::R2 | Self::F1 | Self::Auc => {
                // Adding 0 turns the -0 that a baseline's R² may round to into 0.
                format!("{:.4}", (value * 1e4).round() / 1e4 + 0.0)
            }
        })
    }
}

/// A number to four significant digits.
pub fn short(number: f64) -> String {
    match number.abs().log10().floor() {
        power @ -4.0..7.0 => format!("{number:.0$}", (3.0 - power).max(0.0) as usize),
        _ if number == 0.0 => "0".into(),
        _ => format!("{number:.3e}"),
    }
}

/// A metric of a model, beside that of a trivial answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measure {
    /// What is measured.
    pub metric: Metric,
    /// The model's, if it is defined on these rows.
    pub model: Option<f64>,
    /// That of always answering the training mean, or the commonest class of the scored rows.
    pub baseline: Option<f64>,
}

pub(crate) fn of_numbers(model: &Errors, baseline: &Errors) -> Vec<Measure> {
    let measure = |metric, value: fn(&Errors) -> Option<f64>| Measure {
        metric,
        model: value(model),
        baseline: value(baseline),
    };
    vec![
        measure(Metric::Rmse, |errors| Some(errors.rmse())),
        measure(Metric::Mae, |errors| Some(errors.mae())),
        measure(Metric::Mape, Errors::mape),
        measure(Metric::R2, Errors::r2),
    ]
}

pub(crate) fn of_classes(table: &Confusion, auc: Option<f64>) -> Vec<Measure> {
    let counts = table.counts();
    let sizes = Vec::from_iter(counts.rows().into_iter().map(|row| row.sum() as f64));
    let class_f1 = |class: usize| {
        let involved = sizes[class] + counts.column(class).sum() as f64;
        (involved > 0.0).then(|| 2.0 * counts[[class, class]] as f64 / involved)
    };
    let f1 = crate::scale::mean((0..sizes.len()).filter_map(class_f1));
    let commonest = sizes.iter().copied().fold(0.0, f64::max) / table.total() as f64;
    let occurring = sizes.iter().filter(|&&size| size > 0.0).count() as f64;
    let trivial_f1 = 2.0 * commonest / (1.0 + commonest) / occurring;
    vec![
        Measure {
            metric: Metric::Accuracy,
            model: Some(table.accuracy()),
            baseline: Some(commonest),
        },
        Measure { metric: Metric::F1, model: Some(f1), baseline: Some(trivial_f1) },
        Measure { metric: Metric::Auc, model: auc, baseline: auc.map(|_| 0.5) },
    ]
}

/// The ROC curve of one class: the rates of false and of true positives as the threshold falls.
#[derive(Clone, Debug, PartialEq)]
pub struct Roc(pub Vec<(f64, f64)>);

impl Roc {
    /// From each row's score and whether it is of the class, if some are and some are not.
    pub(crate) fn of(mut rows: Vec<(f32, bool)>) -> Option<Self> {
        let positives = rows.iter().filter(|row| row.1).count();
        let negatives = rows.len() - positives;
        if positives == 0 || negatives == 0 {
            return None;
        }
        rows.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut points = vec![(0.0, 0.0)];
        let mut passed = 0;
        let mut hits = 0;
        // Rows with equal scores pass the threshold together.
        for tied in rows.chunk_by(|a, b| a.0 == b.0) {
            passed += tied.len();
            hits += tied.iter().filter(|row| row.1).count();
            points
                .push(((passed - hits) as f64 / negatives as f64, hits as f64 / positives as f64));
        }
        Some(Self(points))
    }

    /// The area under the curve.
    pub fn area(&self) -> f64 {
        self.0.windows(2).map(|two| (two[1].0 - two[0].0) * two[0].1.midpoint(two[1].1)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_metrics_match_counts_by_hand() {
        let errors = Errors::between(&[2.0, 4.0], [3.0, 1.0]);
        assert_eq!((errors.mse(), errors.mae()), (5.0, 2.0));
        assert_eq!((errors.mape(), errors.r2()), (Some(0.625), Some(-4.0)));
        assert_eq!(Errors::between(&[0.0, 1.0], [0.0, 1.0]).mape(), None);

        // Of the four pairs of a positive and a negative, three are in order and one is tied.
        let roc = Roc::of(vec![(0.1, false), (0.4, false), (0.4, true), (0.8, true)]).unwrap();
        assert_eq!(roc.area(), 0.875);

        let table = Confusion::from_pairs(3, [(0, 0), (0, 0), (0, 1), (1, 1)]).unwrap();
        let [accuracy, f1, _] = of_classes(&table, None)[..] else { panic!("three metrics") };
        assert_eq!((accuracy.model, accuracy.baseline), (Some(0.75), Some(0.75)));
        assert_eq!((f1.model, f1.baseline), (Some((0.8 + 2.0 / 3.0) / 2.0), Some(3.0 / 7.0)));
    }
}
