//! Laying a plate in a new frame exactly over a track's mean view, and telling how alike they are.
//!
//! The aligner's corners stray by a few percent on a small plate, which would blur a mean. So they
//! are refined against the mean itself: first by the best whole-pixel shift, then by Lucas-Kanade
//! in its inverse compositional form, with the eight coordinates of the corners as parameters.
//! All views here are 64 x 24 pixels, of mean 0 and deviation near 1.

use bp_core::linalg::solve_positive;
use bp_core::ndarray::{Array1, Array2, ArrayView1};

use super::pixels::Pixels;
use crate::Quad;
use crate::internals::view::standardise;

pub const WIDTH: usize = 64;
pub const HEIGHT: usize = 24;
/// The greatest whole-pixel shift that is tried, across and down.
const SHIFT: [usize; 2] = [8, 6];
const MOST_STEPS: usize = 6;
/// Refining ends when no corner moves by this many pixels.
const SETTLED: f32 = 0.08;
/// Added to the Hessian's diagonal, as a share of its mean, so that a blank corner stays put.
const DAMPING: f64 = 0.03;
/// The columns and rows at each edge that are left out of a comparison, since all plates share a rim.
const RIM: [usize; 2] = [2, 3];

type View = [f32; WIDTH * HEIGHT];

/// How a plate in one frame compares with a template.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// The corners at which it lies on the template.
    pub quad: Quad,
    /// The correlation of their pixels, from -1 to 1.
    pub likeness: f32,
    /// Whether they differ far more in one character's width than elsewhere, as when that is
    /// covered or is another character.
    pub differs_locally: bool,
}

pub struct Template {
    view: View,
    /// Takes a view's differences from ours to the shifts of its corners: 8 x pixels.
    solver: Array2<f32>,
}

impl Template {
    /// Takes values from 0 to 255. There is none for a blank view.
    pub fn new(mut view: View) -> Option<Self> {
        standardise(&mut view);
        let mut jacobian = Array2::zeros((8, view.len()));
        for y in 1..HEIGHT - 1 {
            for x in 1..WIDTH - 1 {
                let index = y * WIDTH + x;
                let across = (view[index + 1] - view[index - 1]) / 2.0;
                let down = (view[index + WIDTH] - view[index - WIDTH]) / 2.0;
                let u = (x as f32 + 0.5) / WIDTH as f32;
                let v = (y as f32 + 0.5) / HEIGHT as f32;
                let shares = [(1.0 - u) * (1.0 - v), u * (1.0 - v), u * v, (1.0 - u) * v];
                for (corner, share) in shares.into_iter().enumerate() {
                    jacobian[[2 * corner, index]] = across * share;
                    jacobian[[2 * corner + 1, index]] = down * share;
                }
            }
        }
        let hessian = jacobian.dot(&jacobian.t()).mapv(f64::from);
        let identity = Array2::eye(8);
        let damping = DAMPING * hessian.diag().mean()?;
        let inverse = solve_positive(hessian + &identity * damping, identity.view())?;
        Some(Self { view, solver: inverse.mapv(|value| value as f32).dot(&jacobian) })
    }

    /// Finds our plate near `start`, and compares it.
    pub fn compare(&self, pixels: &Pixels, start: &Quad) -> Comparison {
        let mut quad = self.shift(pixels, start);
        let mut view = sample(pixels, &quad);
        for _ in 0..MOST_STEPS {
            // A view that is blurred or noisy holds only this much of the template.
            let gain = (dot(&view, &self.view) / dot(&self.view, &self.view)).max(0.3);
            let differences =
                Array1::from_iter(view.iter().zip(&self.view).map(|(a, b)| a / gain - b));
            let shifts = self.solver.dot(&differences);
            let moved = quad.part(&Quad(std::array::from_fn(|corner| {
                let [x, y] = Quad::UNIT.0[corner];
                [x - shifts[2 * corner] / WIDTH as f32, y - shifts[2 * corner + 1] / HEIGHT as f32]
            })));
            if !moved.is_convex() {
                break;
            }
            quad = moved;
            view = sample(pixels, &quad);
            if shifts.iter().all(|shift| shift.abs() < SETTLED) {
                break;
            }
        }
        self.judge(quad, &view)
    }

    fn shift(&self, pixels: &Pixels, start: &Quad) -> Quad {
        const STRIDE: usize = WIDTH + 2 * SHIFT[0];
        let margins = [SHIFT[0] as f32 / WIDTH as f32, SHIFT[1] as f32 / HEIGHT as f32];
        let mut around = [0.0; STRIDE * (HEIGHT + 2 * SHIFT[1])];
        pixels.sample(&start.grown(margins), &mut around, STRIDE);
        standardise(&mut around);
        let score = |x: usize, y: usize| -> f32 {
            let rows = self.view.chunks_exact(WIDTH).zip(around[y * STRIDE + x..].chunks(STRIDE));
            rows.step_by(2).map(|(ours, theirs)| dot(ours, &theirs[..WIDTH])).sum()
        };
        let places = (0..=2 * SHIFT[1]).flat_map(|y| (0..=2 * SHIFT[0]).map(move |x| (x, y)));
        let best = places.map(|(x, y)| (score(x, y), x, y)).max_by(|a, b| a.0.total_cmp(&b.0));
        let (_, x, y) = best.expect("there are places");
        let left = x as f32 / WIDTH as f32 - margins[0];
        let top = y as f32 / HEIGHT as f32 - margins[1];
        start.part(&Quad::rectangle([left, top], [left + 1.0, top + 1.0]))
    }

    fn judge(&self, quad: Quad, view: &View) -> Comparison {
        let [ours, theirs] = [&self.view, view].map(inner_columns);
        let likeness = dot(&ours, &theirs);
        // The squares of two unit vectors' differences add up to 2 - 2 x likeness.
        let squares = Vec::from_iter(ours.iter().zip(&theirs).map(|(a, b)| (a - b).powi(2)));
        let column = HEIGHT - 2 * RIM[1];
        let character = column * WIDTH / 8;
        let windows = squares.windows(character).step_by(2 * column);
        let worst = windows.map(|window| window.iter().sum()).fold(0.0, f32::max);
        let usual =
            (2.0 - 2.0 * likeness - worst) * character as f32 / (squares.len() - character) as f32;
        Comparison { quad, likeness, differs_locally: worst > 3.0 * usual + 0.01 }
    }
}

fn sample(pixels: &Pixels, quad: &Quad) -> View {
    let mut view = [0.0; WIDTH * HEIGHT];
    pixels.sample(quad, &mut view, WIDTH);
    standardise(&mut view);
    view
}

/// The pixels within the rim, column by column, with a mean of 0 and a length of 1.
fn inner_columns(view: &View) -> Vec<f32> {
    let column = |x| (RIM[1]..HEIGHT - RIM[1]).map(move |y| view[y * WIDTH + x]);
    let mut pixels = Vec::from_iter((RIM[0]..WIDTH - RIM[0]).flat_map(column));
    let mean = pixels.iter().sum::<f32>() / pixels.len() as f32;
    pixels.iter_mut().for_each(|pixel| *pixel -= mean);
    let length = dot(&pixels, &pixels).sqrt().max(1e-3);
    pixels.iter_mut().for_each(|pixel| *pixel /= length);
    pixels
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    ArrayView1::from(a).dot(&ArrayView1::from(b))
}
