//! Holt-Winters exponential smoothing, with a damped trend and any number of seasons.

use super::season;

/// The rates that are tried for the level, the slope (as a share of the level's) and the seasons.
const LEVEL_RATES: [f64; 8] = [0.002, 0.02, 0.07, 0.15, 0.3, 0.5, 0.7, 0.95];
const SLOPE_RATES: [f64; 3] = [0.0, 0.02, 0.1];
const SEASON_RATES: [f64; 4] = [0.0, 0.1, 0.2, 0.4];
const DAMPINGS: [f64; 2] = [1.0, 0.95];

/// How fast each part follows the errors. The parts themselves are found anew from each history.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Smoother {
    pub seasons: Vec<usize>,
    pub level_rate: f64,
    pub slope_rate: f64,
    pub season_rate: f64,
    /// The share of the slope that is left after each step.
    pub damping: f64,
}

/// The parts of a series after some of its values.
#[derive(Clone)]
pub(super) struct State<'a> {
    smoother: &'a Smoother,
    seen: usize,
    level: f64,
    slope: f64,
    shapes: Vec<Vec<f64>>,
}

impl Smoother {
    /// The rates that best forecast `values` from one step to a season ahead.
    pub fn fit(values: &[f64], seasons: Vec<usize>) -> Self {
        let reach = seasons.last().copied().unwrap_or(6).min(values.len() / 3).max(1);
        let season_rates = &SEASON_RATES[..if seasons.is_empty() { 1 } else { SEASON_RATES.len() }];
        let mut tried = Vec::new();
        for (level_rate, slope_rate) in
            LEVEL_RATES.iter().flat_map(|&a| SLOPE_RATES.map(|b| (a, a * b)))
        {
            for (&rate, damping) in season_rates.iter().flat_map(|rate| DAMPINGS.map(|d| (rate, d)))
            {
                let season_rate = rate * (1.0 - level_rate) / seasons.len().max(1) as f64;
                tried.push(Self {
                    seasons: seasons.clone(),
                    level_rate,
                    slope_rate,
                    season_rate,
                    damping,
                });
            }
        }
        let first = tried[0].start(values);
        let loss = |smoother| State { smoother, ..first.clone() }.loss(values, reach);
        let losses = Vec::from_iter(tried.iter().map(loss));
        let best = (0..tried.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap_or(0);
        tried.swap_remove(best)
    }

    /// The state before the first of `values`, which are not empty, with shapes and a slope from all of them.
    pub(super) fn start(&self, values: &[f64]) -> State<'_> {
        let shapes = season::shapes(values, &self.seasons);
        let mut state = State { smoother: self, seen: 0, level: 0.0, slope: 0.0, shapes };
        let span = self.seasons.last().copied().unwrap_or(4).min(values.len().div_ceil(2));
        let mean_from = |start: usize| {
            (start..start + span).map(|place| values[place] - state.season_at(place)).sum::<f64>()
                / span as f64
        };
        let last_start = values.len() - span;
        let [early, late] = [0, last_start].map(mean_from);
        state.slope = (late - early) / last_start.max(1) as f64;
        state.level = early - state.slope * (span + 1) as f64 / 2.0;
        state
    }

    /// The errors of the one-step forecasts of `values`.
    pub fn errors(&self, values: &[f64]) -> Vec<f64> {
        let mut state = self.start(values);
        values.iter().map(|&value| state.see(value)).collect()
    }

    pub fn is_valid(&self) -> bool {
        let rates = [self.level_rate, self.slope_rate, self.season_rate, self.damping];
        rates.iter().all(|rate| (0.0..=1.0).contains(rate))
            && self.seasons.len() <= 3
            && self.seasons.iter().all(|length| (2..=super::MAX_SEASON).contains(length))
    }
}

impl State<'_> {
    /// What the seasons add to the value this many steps ahead, from 1.
    pub fn season(&self, steps: usize) -> f64 {
        self.season_at(self.seen + steps - 1)
    }

    /// The level and the slope carried that far.
    pub fn trend(&self, steps: usize) -> f64 {
        self.level + self.slope * self.slope_steps(steps)
    }

    /// Takes in the next value, and returns the error of its forecast.
    pub fn see(&mut self, value: f64) -> f64 {
        let Smoother { level_rate, slope_rate, season_rate, damping, .. } = *self.smoother;
        self.slope *= damping;
        let error = value - (self.level + self.slope + self.season(1));
        self.level += self.slope + level_rate * error;
        self.slope += slope_rate * error;
        for shape in &mut self.shapes {
            let phase = self.seen % shape.len();
            shape[phase] += season_rate * error;
        }
        self.seen += 1;
        error
    }

    fn season_at(&self, place: usize) -> f64 {
        self.shapes.iter().map(|shape| shape[place % shape.len()]).sum()
    }

    /// How many steps of the present slope add up in this many, as it dies away.
    fn slope_steps(&self, steps: usize) -> f64 {
        match self.smoother.damping {
            1.0 => steps as f64,
            damping => damping * (1.0 - damping.powf(steps as f64)) / (1.0 - damping),
        }
    }

    /// The sum, over three distances up to `reach`, of the logarithm of the squared errors there.
    fn loss(mut self, values: &[f64], reach: usize) -> f64 {
        let mut distances =
            [1, reach.div_ceil(3), reach].map(|steps| (steps, self.slope_steps(steps), 0.0));
        for (place, &value) in values.iter().enumerate() {
            for (steps, slope_steps, squares) in &mut distances {
                let forecast = self.level + self.slope * *slope_steps + self.season(*steps);
                *squares +=
                    values.get(place + *steps - 1).map_or(0.0, |truth| (truth - forecast).powi(2));
            }
            self.see(value);
        }
        distances.iter().map(|&(.., squares)| f64::ln(squares + f64::MIN_POSITIVE)).sum()
    }
}
