use crate::Activation;

/// The size of one sample. Values are stored row by row, channels last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// Rows.
    pub height: usize,
    /// Columns.
    pub width: usize,
    /// Values at each position.
    pub channels: usize,
}

impl Shape {
    /// A picture, or a map of features.
    pub const fn new(height: usize, width: usize, channels: usize) -> Self {
        Self { height, width, channels }
    }

    /// The number of values.
    pub const fn size(self) -> usize {
        self.height.saturating_mul(self.width).saturating_mul(self.channels)
    }
}

/// A plain list of this many features.
impl From<usize> for Shape {
    fn from(features: usize) -> Self {
        Self::new(1, 1, features)
    }
}

/// How a convolution slides over its input. Each pair is `[down, across]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The kernel's height and width.
    pub size: [usize; 2],
    /// The step from one output to the next.
    pub stride: [usize; 2],
    /// Zeros added on each side.
    pub padding: [usize; 2],
}

impl Window {
    /// The window that sees all of `input` at once.
    pub(crate) const fn whole(input: Shape) -> Self {
        Self { size: [input.height, input.width], stride: [1, 1], padding: [0, 0] }
    }

    /// `input` with its zeros around it.
    pub(crate) const fn padded(self, input: Shape) -> Shape {
        Shape::new(
            input.height + 2 * self.padding[0],
            input.width + 2 * self.padding[1],
            input.channels,
        )
    }

    /// The output's shape, if the window fits `input`.
    pub(crate) fn output(self, input: Shape, channels: usize) -> Option<Shape> {
        let places = |axis: usize, length: usize| {
            let padded = self.padding[axis].checked_mul(2)?.checked_add(length)?;
            let last = padded.checked_sub(self.size[axis])?.checked_div(self.stride[axis])?;
            (self.padding[axis] < self.size[axis]).then(|| last + 1)
        };
        Some(Shape::new(places(0, input.height)?, places(1, input.width)?, channels))
    }
}

/// One layer of units: weighted sums, then batch norm if asked for, then the activation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layer {
    /// Units, which in a convolution are the output channels.
    pub units: usize,
    /// The window of a convolution. A dense layer has none.
    pub window: Option<Window>,
    /// Whether each unit's sums are normalised over the batch.
    pub batch_norm: bool,
    /// The activation function.
    pub activation: Activation,
}

impl Layer {
    /// Units that each see the whole input.
    pub const fn dense(units: usize, activation: Activation) -> Self {
        Self { units, window: None, batch_norm: false, activation }
    }

    /// A convolution of stride 1, padded so that an odd `size` keeps the input's height and width.
    pub const fn conv(channels: usize, size: [usize; 2], activation: Activation) -> Self {
        let padding = [size[0].saturating_sub(1) / 2, size[1].saturating_sub(1) / 2];
        let window = Some(Window { size, stride: [1, 1], padding });
        Self { window, ..Self::dense(channels, activation) }
    }

    /// Sets a convolution's stride.
    pub const fn stride(mut self, stride: [usize; 2]) -> Self {
        if let Some(window) = &mut self.window {
            window.stride = stride;
        }
        self
    }

    /// Sets a convolution's padding, which must be less than its size.
    pub const fn padding(mut self, padding: [usize; 2]) -> Self {
        if let Some(window) = &mut self.window {
            window.padding = padding;
        }
        self
    }

    /// Adds batch norm before the activation.
    pub const fn with_batch_norm(mut self) -> Self {
        self.batch_norm = true;
        self
    }
}
