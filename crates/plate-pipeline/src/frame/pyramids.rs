use super::{Frame, Halves, Pyramid};

/// The reusable memory for a frame's pyramid with its colour.
#[derive(Debug, Default)]
pub struct PyramidBuffers {
    luma: Vec<u8>,
    halves: Halves,
    chroma: [Vec<u8>; 2],
    chroma_halves: [Halves; 2],
}

impl PyramidBuffers {
    /// Builds the pyramid of `frame`, with colour from `chroma_level` down, and lends it to `work`.
    pub fn with<T>(
        &mut self,
        frame: &Frame,
        chroma_level: usize,
        work: impl FnOnce(&Pyramid) -> T,
    ) -> T {
        let pyramid = self.halves.build(frame.luma(&mut self.luma));
        let Some([u, v]) = frame.chroma(chroma_level, &mut self.chroma) else {
            return work(&pyramid);
        };
        let [u_halves, v_halves] = &mut self.chroma_halves;
        work(&pyramid.with_chroma(&[u_halves.build(u), v_halves.build(v)], chroma_level))
    }
}
