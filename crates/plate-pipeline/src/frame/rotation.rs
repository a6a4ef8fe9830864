//! Quarter turns of pictures and of places in them.

use super::Grey;
use crate::{Point, Quad};

/// A clockwise turn by a whole number of right angles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rotation {
    quarters: usize,
}

impl Rotation {
    /// No turn.
    pub const NONE: Self = Self { quarters: 0 };
    /// 90 degrees.
    pub const QUARTER: Self = Self { quarters: 1 };
    /// 180 degrees.
    pub const HALF: Self = Self { quarters: 2 };
    /// 270 degrees.
    pub const THREE_QUARTERS: Self = Self { quarters: 3 };

    /// The turn of 0, 90, 180 or 270 degrees.
    pub fn from_degrees(degrees: u32) -> Option<Self> {
        matches!(degrees, 0 | 90 | 180 | 270).then_some(Self { quarters: degrees as usize / 90 })
    }

    /// 0, 90, 180 or 270.
    pub fn degrees(self) -> u32 {
        90 * self.quarters as u32
    }

    /// This turn, and then another.
    pub fn then(self, other: Self) -> Self {
        Self { quarters: (self.quarters + other.quarters) % 4 }
    }

    /// The width and height of a picture of this size, once turned.
    pub fn size<T>(self, [width, height]: [T; 2]) -> [T; 2] {
        if self.quarters.is_multiple_of(2) { [width, height] } else { [height, width] }
    }

    /// Where a point of a picture of this size lies in the turned picture.
    pub fn apply(self, [x, y]: Point, [width, height]: [f32; 2]) -> Point {
        match self.quarters {
            0 => [x, y],
            1 => [height - y, x],
            2 => [width - x, height - y],
            _ => [y, width - x],
        }
    }

    /// The inverse of [`Self::apply`]. `size` is still that of the picture before it was turned.
    pub fn undo(self, point: Point, size: [f32; 2]) -> Point {
        Self { quarters: (4 - self.quarters) % 4 }.apply(point, self.size(size))
    }

    /// The same place, starting from the corner that this turn would bring to the top left.
    pub(crate) fn reorder(self, mut quad: Quad) -> Quad {
        quad.0.rotate_right(self.quarters);
        quad
    }

    /// The turned plane, copied to `scratch` unless there is no turn.
    pub(crate) fn plane<'a>(self, plane: Grey<'a>, scratch: &'a mut Vec<u8>) -> Grey<'a> {
        let [width, height] = self.size([plane.width(), plane.height()]);
        let (pixels, stride) = (plane.bytes(), plane.stride() as isize);
        let last_row = (plane.height() - 1) as isize * stride;
        let last_column = plane.width() as isize - 1;
        // Where the turned plane starts in the source, and the steps across and down it.
        let [start, across, down] = match self.quarters {
            0 => return plane,
            1 => [last_row, -stride, 1],
            2 => [last_row + last_column, -1, -stride],
            _ => [last_column, stride, -1],
        };
        scratch.clear();
        for y in 0..height as isize {
            scratch.extend(
                (0..width as isize).map(|x| pixels[(start + y * down + x * across) as usize]),
            );
        }
        Grey::new(scratch, width, height, width).expect("the plane has as many pixels as before")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn planes_points_and_corners_turn_alike() {
        let plane = Grey::new(&[1, 2, 3, 0, 4, 5, 6], 3, 2, 4).unwrap();
        for (degrees, expected) in
            [(90, [4, 1, 5, 2, 6, 3]), (180, [6, 5, 4, 3, 2, 1]), (270, [3, 6, 2, 5, 1, 4])]
        {
            let rotation = Rotation::from_degrees(degrees).unwrap();
            let mut scratch = Vec::new();
            let turned = rotation.plane(plane, &mut scratch);
            assert_eq!(turned.bytes(), expected);
            let [x, y] = rotation.apply([2.5, 0.5], [3.0, 2.0]);
            assert_eq!(turned.row(y as usize)[x as usize], 3);
            assert_eq!(rotation.undo([x, y], [3.0, 2.0]), [2.5, 0.5]);
            let whole = rotation.reorder(Quad::rectangle([0.0; 2], [3.0, 2.0]));
            assert_eq!(rotation.apply(whole.0[0], [3.0, 2.0]), [0.0; 2]);
        }
    }
}
