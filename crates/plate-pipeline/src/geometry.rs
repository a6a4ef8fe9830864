use serde::{Deserialize, Serialize};

/// `[x, y]`. Pixel `(0, 0)` covers the square from `[0, 0]` to `[1, 1]`.
pub type Point = [f32; 2];

/// Four corners: top left, top right, bottom right, bottom left.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quad(pub [Point; 4]);

fn distance(from: Point, to: Point) -> f32 {
    ((to[0] - from[0]).powi(2) + (to[1] - from[1]).powi(2)).sqrt()
}

impl Quad {
    /// The square from 0 to 1, in which a quad's own places are given.
    pub const UNIT: Self = Self::rectangle([0.0, 0.0], [1.0, 1.0]);

    /// The upright rectangle between two corners.
    pub const fn rectangle([left, top]: Point, [right, bottom]: Point) -> Self {
        Self([[left, top], [right, top], [right, bottom], [left, bottom]])
    }

    /// Moves each corner.
    pub fn map(&self, moved: impl FnMut(Point) -> Point) -> Self {
        Self(self.0.map(moved))
    }

    /// The mean of the corners.
    pub fn centre(&self) -> Point {
        [0, 1].map(|axis| self.0.iter().map(|corner| corner[axis]).sum::<f32>() / 4.0)
    }

    /// The mean length of the top and bottom edges.
    pub fn width(&self) -> f32 {
        (distance(self.0[0], self.0[1]) + distance(self.0[3], self.0[2])) / 2.0
    }

    /// The mean length of the left and right edges.
    pub fn height(&self) -> f32 {
        (distance(self.0[0], self.0[3]) + distance(self.0[1], self.0[2])) / 2.0
    }

    /// The top left and bottom right of the upright rectangle around the quad.
    pub fn bounds(&self) -> [Point; 2] {
        [f32::min, f32::max].map(|pick| {
            [0, 1].map(|axis| {
                self.0.iter().fold(self.0[0][axis], |bound, corner| pick(bound, corner[axis]))
            })
        })
    }

    /// Whether the quad is convex, runs clockwise and holds `point`.
    pub fn contains(&self, [x, y]: Point) -> bool {
        (0..4).all(|edge| {
            let [x0, y0] = self.0[edge];
            let [x1, y1] = self.0[(edge + 1) % 4];
            (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0)
        })
    }

    /// The column and row of each pixel, in a picture of this size, whose centre is inside.
    pub fn pixels(self, size: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
        let [low, high] = self.bounds();
        let [columns, rows] =
            [0, 1].map(|axis| low[axis] as usize..size[axis].min(high[axis].ceil() as usize));
        let around = rows.flat_map(move |y| columns.clone().map(move |x| [x, y]));
        around.filter(move |pixel| self.contains(pixel.map(|at| at as f32 + 0.5)))
    }

    /// Whether the quad could be a rectangle seen from the front.
    pub fn is_convex(&self) -> bool {
        (0..4).all(|corner| {
            let [[x0, y0], [x1, y1], [x2, y2]] = [0, 1, 2].map(|step| self.0[(corner + step) % 4]);
            (x1 - x0) * (y2 - y1) > (y1 - y0) * (x2 - x1)
        })
    }

    /// The perspective map that takes [`Self::UNIT`] to this quad.
    pub fn homography(&self) -> Homography {
        let [[x0, y0], [x1, y1], [x2, y2], [x3, y3]] = self.0;
        let (skew_x, skew_y) = (x0 - x1 + x2 - x3, y0 - y1 + y2 - y3);
        let determinant = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
        let across = (skew_x * (y3 - y2) - (x3 - x2) * skew_y) / determinant;
        let down = ((x1 - x2) * skew_y - skew_x * (y1 - y2)) / determinant;
        Homography([
            [x1 - x0 + across * x1, x3 - x0 + down * x3, x0],
            [y1 - y0 + across * y1, y3 - y0 + down * y3, y0],
            [across, down, 1.0],
        ])
    }

    /// Where `part`, given in this quad's own unit square, lies in the picture.
    pub fn part(&self, part: &Self) -> Self {
        let homography = self.homography();
        part.map(|corner| homography.apply(corner))
    }

    /// Where `other` lies in this quad's own unit square: the inverse of [`Self::part`].
    pub fn locate(&self, other: &Self) -> Self {
        let inverse = self.homography().inverse();
        other.map(|corner| inverse.apply(corner))
    }

    /// The quad with margins at the sides and at the top and bottom, as shares of its own size.
    pub fn grown(&self, [across, down]: [f32; 2]) -> Self {
        self.part(&Self::rectangle([-across, -down], [1.0 + across, 1.0 + down]))
    }
}

/// A perspective map of the plane, as a 3 x 3 matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Homography(pub [[f32; 3]; 3]);

impl Homography {
    /// Where `point` goes.
    #[inline]
    pub fn apply(&self, [x, y]: Point) -> Point {
        let [across, down, depth] = self.0.map(|row| row[0] * x + row[1] * y + row[2]);
        [across / depth, down / depth]
    }

    /// The map that undoes this one.
    pub fn inverse(&self) -> Self {
        // The adjugate will do, since a homography's scale does not matter.
        let at = |row: usize, column: usize| f64::from(self.0[row % 3][column % 3]);
        let cofactor = |row: usize, column: usize| {
            at(row + 1, column + 1) * at(row + 2, column + 2)
                - at(row + 1, column + 2) * at(row + 2, column + 1)
        };
        Self([0, 1, 2].map(|row| [0, 1, 2].map(|column| cofactor(column, row) as f32)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLANTED: Quad = Quad([[100.0, 50.0], [300.0, 80.0], [290.0, 130.0], [95.0, 120.0]]);

    fn assert_close(found: Quad, expected: Quad) {
        for (found, expected) in found.0.into_iter().zip(expected.0) {
            assert!(distance(found, expected) < 1e-3, "{found:?} against {expected:?}");
        }
    }

    #[test]
    fn locate_undoes_part() {
        assert_close(SLANTED.part(&Quad::UNIT), SLANTED);
        let inner = Quad::rectangle([0.2, -0.1], [0.7, 1.3]);
        assert_close(SLANTED.locate(&SLANTED.part(&inner)), inner);
    }

    #[test]
    fn twisted_and_mirrored_quads_are_not_convex() {
        let [a, b, c, d] = SLANTED.0;
        assert!(
            SLANTED.is_convex()
                && SLANTED.contains([200.0, 100.0])
                && !SLANTED.contains([290.0, 60.0])
        );
        assert!(!Quad([a, c, b, d]).is_convex() && !Quad([b, a, d, c]).is_convex());
        assert!(!Quad([a, b, c, [f32::NAN; 2]]).is_convex());
    }
}
