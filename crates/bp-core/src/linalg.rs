//! The linear solve behind Levenberg-Marquardt and least-squares fits.

use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, s};

/// Solves `matrix * x = right` by Cholesky's method, reading only the lower triangle of `matrix`.
///
/// Returns `None` if the matrix is not positive definite, or the shapes do not fit.
pub fn solve_positive(matrix: Array2<f64>, right: ArrayView2<f64>) -> Option<Array2<f64>> {
    let size = right.nrows();
    if matrix.dim() != (size, size) {
        return None;
    }
    let matrix = cholesky(matrix)?;
    let mut solution = right.to_owned();
    for mut x in solution.columns_mut() {
        for row in 0..size {
            x[row] = (x[row] - matrix.slice(s![row, ..row]).dot(&x.slice(s![..row])))
                / matrix[[row, row]];
        }
        for row in (0..size).rev() {
            x[row] /= matrix[[row, row]];
            let value = x[row];
            x.slice_mut(s![..row]).scaled_add(-value, &matrix.slice(s![row, ..row]));
        }
    }
    Some(solution)
}

/// The diagonal of the inverse of a square matrix that [`solve_positive`] would take.
pub(crate) fn inverse_diagonal(matrix: Array2<f64>) -> Option<Array1<f64>> {
    let factor = cholesky(matrix)?;
    let size = factor.nrows();
    // The inverse is M'M, where M is the inverse of the factor and is lower triangular too.
    let mut inverse = Array2::<f64>::eye(size);
    for row in 0..size {
        let (above, rest) = inverse.as_slice_mut()?.split_at_mut(row * size);
        let current = &mut rest[..=row];
        for (earlier, known) in above.chunks(size).enumerate() {
            let multiple = factor[[row, earlier]];
            current
                .iter_mut()
                .zip(&known[..=earlier])
                .for_each(|(value, known)| *value -= multiple * known);
        }
        current.iter_mut().for_each(|value| *value /= factor[[row, row]]);
    }
    Some(inverse.pow2().sum_axis(Axis(0)))
}

/// Overwrites the lower triangle of a square matrix with its Cholesky factor.
fn cholesky(mut matrix: Array2<f64>) -> Option<Array2<f64>> {
    let size = matrix.nrows();
    if !matrix.is_standard_layout() {
        matrix = matrix.as_standard_layout().into_owned();
    }
    for row in 0..size {
        for column in 0..=row {
            // Slicing the array would take longer than the product itself.
            let values = matrix.as_slice()?;
            let known = aview1(&values[row * size..][..column])
                .dot(&aview1(&values[column * size..][..column]));
            let rest = matrix[[row, column]] - known;
            matrix[[row, column]] = if column < row {
                rest / matrix[[column, column]]
            } else {
                // A pivot within rounding of zero means a singular matrix.
                (rest > matrix[[row, row]].abs() * f64::EPSILON * size as f64)
                    .then(|| rest.sqrt())?
            };
        }
    }
    Some(matrix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inverse_diagonal_matches_a_full_solve() {
        let root =
            Array2::from_shape_fn((9, 6), |(row, column)| ((row * column + row) as f64).sin());
        let matrix = root.t().dot(&root) + Array2::<f64>::eye(6);
        let inverse = solve_positive(matrix.clone(), Array2::eye(6).view()).unwrap();
        let gaps = inverse_diagonal(matrix).unwrap() - inverse.diag();
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-12), "{gaps}");
    }
}
