/// How columns are brought to a common scale. A constant column becomes 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scaling {
    /// They are left as they are.
    None,
    /// To mean 0 and standard deviation 1.
    Standard,
    /// The least value to -1 and the greatest to 1, as MATLAB's `mapminmax`. Later values are not clamped.
    Range,
    /// [`Self::Standard`], but a column of two values becomes 0 and 1.
    #[default]
    Auto,
}

impl Scaling {
    /// The centre and the spread of each of the `columns` of `rows`.
    ///
    /// A value is scaled as `(value - centre) / spread`. A constant column has a spread of 0.
    pub fn measure<Row: IntoIterator<Item = f64>>(
        self,
        rows: impl Iterator<Item = Row> + Clone,
        columns: usize,
    ) -> Vec<(f64, f64)> {
        let ranges =
            || fold(rows.clone(), columns, Range::EMPTY, |range, value, _| range.with(value));
        match self {
            Self::None => vec![(0.0, 1.0); columns],
            Self::Standard => means_and_deviations(rows, columns),
            Self::Range => {
                let halve = |Range { low, high, .. }| (low.midpoint(high), (high - low) / 2.0);
                ranges().into_iter().map(halve).collect()
            }
            Self::Auto => {
                let choose = |(range, standard): (Range, (f64, f64))| {
                    if range.has_third_value {
                        standard
                    } else {
                        (range.low, range.high - range.low)
                    }
                };
                ranges().into_iter().zip(means_and_deviations(rows, columns)).map(choose).collect()
            }
        }
    }
}

/// The least and the greatest value of a column, and whether it has any other.
#[derive(Clone, Copy)]
struct Range {
    low: f64,
    high: f64,
    has_third_value: bool,
}

impl Range {
    const EMPTY: Self =
        Self { low: f64::INFINITY, high: f64::NEG_INFINITY, has_third_value: false };

    #[inline]
    fn with(self, value: f64) -> Self {
        let Self { low, high, has_third_value } = self;
        Self {
            low: low.min(value),
            high: high.max(value),
            has_third_value: has_third_value || (low < high && value != low && value != high),
        }
    }
}

fn means_and_deviations<Row: IntoIterator<Item = f64>>(
    rows: impl Iterator<Item = Row> + Clone,
    columns: usize,
) -> Vec<(f64, f64)> {
    let mut count = 0_usize;
    let sums =
        fold(rows.clone().inspect(|_| count += 1), columns, 0.0, |sum, value, _| sum + value);
    let count = count as f64;
    let means = Vec::from_iter(sums.into_iter().map(|sum| sum / count));
    let squares =
        fold(rows, columns, 0.0, |sum, value, column| sum + (value - means[column]).powi(2));
    means.into_iter().zip(squares).map(|(mean, square)| (mean, (square / count).sqrt())).collect()
}

/// Folds all columns in one pass over the rows, which is the order that they have in memory.
fn fold<T: Copy, Row: IntoIterator<Item = f64>>(
    rows: impl Iterator<Item = Row>,
    columns: usize,
    start: T,
    next: impl Fn(T, f64, usize) -> T,
) -> Vec<T> {
    let mut totals = vec![start; columns];
    for row in rows {
        for (column, (total, value)) in totals.iter_mut().zip(row).enumerate() {
            *total = next(*total, value, column);
        }
    }
    totals
}
