//! From the decoded bytes of a row to its values.

use half::f16;

/// Values this large are fill, such as the -3.4e38 that files declare with too few digits.
const FILL: f32 = 1e30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sample {
    /// An unsigned integer of under 16 bits, in a row of bits that starts with the highest.
    Packed(u8),
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl Sample {
    pub fn bits(self) -> usize {
        match self {
            Self::Packed(bits) => bits.into(),
            Self::U8 | Self::I8 => 8,
            Self::U16 | Self::I16 | Self::F16 => 16,
            Self::U32 | Self::I32 | Self::F32 => 32,
            Self::U64 | Self::I64 | Self::F64 => 64,
        }
    }

    /// Fills `values` from the start of little-endian `bytes`.
    pub fn convert(self, bytes: &[u8], values: &mut [f32]) {
        fn each<const N: usize>(
            bytes: &[u8],
            values: &mut [f32],
            convert: impl Fn([u8; N]) -> f32,
        ) {
            values
                .iter_mut()
                .zip(bytes.as_chunks().0)
                .for_each(|(value, &bytes)| *value = convert(bytes));
        }
        let unless_fill = |value: f32| if value.abs() < FILL { value } else { f32::NAN };
        match self {
            Self::Packed(bits) => {
                let mut bytes = bytes.iter();
                let mut held = 0u32;
                let mut count = 0;
                for value in values {
                    while count < bits {
                        held = held << 8 | bytes.next().map_or(0, |&byte| byte.into());
                        count += 8;
                    }
                    count -= bits;
                    *value = (held >> count & ((1 << bits) - 1)) as f32;
                }
            }
            Self::U8 => each(bytes, values, |bytes| u8::from_le_bytes(bytes).into()),
            Self::I8 => each(bytes, values, |bytes| i8::from_le_bytes(bytes).into()),
            Self::U16 => each(bytes, values, |bytes| u16::from_le_bytes(bytes).into()),
            Self::I16 => each(bytes, values, |bytes| i16::from_le_bytes(bytes).into()),
            Self::U32 => each(bytes, values, |bytes| u32::from_le_bytes(bytes) as f32),
            Self::I32 => each(bytes, values, |bytes| i32::from_le_bytes(bytes) as f32),
            Self::U64 => each(bytes, values, |bytes| u64::from_le_bytes(bytes) as f32),
            Self::I64 => each(bytes, values, |bytes| i64::from_le_bytes(bytes) as f32),
            Self::F16 => each(bytes, values, |bytes| unless_fill(f16::from_le_bytes(bytes).into())),
            Self::F32 => each(bytes, values, |bytes| unless_fill(f32::from_le_bytes(bytes))),
            Self::F64 => each(bytes, values, |bytes| unless_fill(f64::from_le_bytes(bytes) as f32)),
        }
    }
}

/// What was subtracted from each value before compression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Predictor {
    None,
    /// The value of the pixel to the left.
    Horizontal,
    /// The same byte by byte, after the row's bytes were grouped by significance.
    FloatingPoint,
}

#[derive(Clone, Copy)]
pub struct Encoding {
    pub sample: Sample,
    pub predictor: Predictor,
    pub big_endian: bool,
    /// Whether a pixel is three bytes of YCbCr that stand for red, green and blue.
    pub is_ycbcr: bool,
}

impl Encoding {
    /// Turns a row with `bands` values a pixel into plain little-endian values.
    pub fn restore(self, row: &mut [u8], bands: usize) {
        let size = self.sample.bits().div_ceil(8);
        if self.predictor == Predictor::FloatingPoint {
            accumulate::<1>(row, bands);
            let grouped = row.to_vec();
            for (byte, group) in grouped.chunks_exact(row.len() / size).rev().enumerate() {
                row.chunks_exact_mut(size).zip(group).for_each(|(value, &part)| value[byte] = part);
            }
            return;
        }
        if self.big_endian && size > 1 {
            row.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        if self.predictor == Predictor::Horizontal {
            match size {
                1 => accumulate::<1>(row, bands),
                2 => accumulate::<2>(row, bands),
                4 => accumulate::<4>(row, bands),
                _ => accumulate::<8>(row, bands),
            }
        }
        if self.is_ycbcr {
            row.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = rgb(*pixel));
        }
    }
}

/// Full-range BT.601, which is TIFF's default.
fn rgb([luma, blue, red]: [u8; 3]) -> [u8; 3] {
    let (blue, red) = (f32::from(blue) - 128.0, f32::from(red) - 128.0);
    [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue]
        .map(|difference| (f32::from(luma) + difference + 0.5) as u8)
}

/// Turns differences between the `N`-byte integers of neighbouring pixels into the integers.
fn accumulate<const N: usize>(row: &mut [u8], bands: usize) {
    let values = row.as_chunks_mut::<N>().0;
    for band in 0..bands {
        let mut sum = 0u64;
        for value in values[band..].iter_mut().step_by(bands) {
            let mut wide = [0; 8];
            wide[..N].copy_from_slice(value);
            sum = sum.wrapping_add(u64::from_le_bytes(wide));
            value.copy_from_slice(&sum.to_le_bytes()[..N]);
        }
    }
}
