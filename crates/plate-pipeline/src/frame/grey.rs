/// A borrowed plane of 8-bit values, with at least one pixel.
#[derive(Clone, Copy, Debug)]
pub struct Grey<'a> {
    pixels: &'a [u8],
    width: usize,
    height: usize,
    stride: usize,
}

impl<'a> Grey<'a> {
    /// A plane whose rows start `stride` bytes apart, if it is not empty and `pixels` holds it all.
    pub fn new(pixels: &'a [u8], width: usize, height: usize, stride: usize) -> Option<Self> {
        let len = height.checked_sub(1)?.checked_mul(stride)?.checked_add(width)?;
        (1..=stride).contains(&width).then_some(Self {
            pixels: pixels.get(..len)?,
            width,
            height,
            stride,
        })
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// Bytes from the start of one row to the next.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Every byte from the first pixel to the last.
    pub fn bytes(&self) -> &'a [u8] {
        self.pixels
    }

    /// One row. Panics if there is no such row.
    #[inline]
    pub fn row(&self, y: usize) -> &'a [u8] {
        &self.pixels[y * self.stride..][..self.width]
    }

    /// The rows, top to bottom.
    pub fn rows(self) -> impl ExactSizeIterator<Item = &'a [u8]> {
        (0..self.height).map(move |y| self.row(y))
    }
}
