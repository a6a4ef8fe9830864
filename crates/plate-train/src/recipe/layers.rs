//! The layers that the nets share.

use bp_core::Activation::Relu;
use bp_core::Layer;

/// The first layer over a view. Its rows of four pixels suit byte dot products.
pub fn stem() -> Layer {
    Layer::conv(16, [4, 4], Relu).stride([2, 2]).with_batch_norm()
}

pub fn conv(channels: usize, stride: [usize; 2]) -> Layer {
    Layer::conv(channels, [3, 3], Relu).stride(stride).with_batch_norm()
}
