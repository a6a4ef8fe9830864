//! Every pixel format shows the same picture.

use bp_core::random::rand::Rng;
use bp_core::random::seeded;
use plate_pipeline::PixelFormat::{self, *};
use plate_pipeline::{Frame, FrameError};

const FORMATS: [PixelFormat; 9] = [Grey, Rgb, Bgr, Rgba, Bgra, Yuyv, Nv12, Nv21, I420];

/// One colour to each 2 x 2 block, so that halving the chroma loses nothing.
fn rgb(x: usize, y: usize) -> [u8; 3] {
    [x / 2 * 37 + 11, y / 2 * 59 + 200, x / 2 * (y / 2) * 13].map(|value| value as u8)
}

fn yuv(x: usize, y: usize) -> [u8; 3] {
    let [red, green, blue] = rgb(x, y).map(f32::from);
    let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    [luma, 128.0 + (blue - luma) / 1.772, 128.0 + (red - luma) / 1.402].map(|v| v.round() as u8)
}

/// The picture's bytes, and the stride of their first plane.
fn pack(format: PixelFormat, width: usize, height: usize, padding: usize) -> (Vec<u8>, usize) {
    let plane = |step: [usize; 2], padding: usize, bytes: &dyn Fn(usize, usize) -> Vec<u8>| {
        let row = |y| (0..width).step_by(step[0]).flat_map(move |x| bytes(x, y));
        let rows = (0..height).step_by(step[1]);
        rows.flat_map(|y| row(y).chain(vec![0xEE; padding])).collect::<Vec<u8>>()
    };
    let pick = |from: [u8; 3], order: &[usize]| order.iter().map(|&index| from[index]).collect();
    let packed = |order| plane([1, 1], padding, &|x, y| pick(rgb(x, y), order));
    let chroma = |order, padding| plane([2, 2], padding, &|x, y| pick(yuv(x, y), order));
    let first = match format {
        Rgb => packed(&[0, 1, 2]),
        Bgr => packed(&[2, 1, 0]),
        Rgba => packed(&[0, 1, 2, 1]),
        Bgra => packed(&[2, 1, 0, 1]),
        Yuyv => plane([2, 1], padding, &|x, y| pick(yuv(x, y), &[0, 1, 0, 2])),
        _ => plane([1, 1], padding, &|x, y| pick(yuv(x, y), &[0])),
    };
    let rest = match format {
        Nv12 => chroma(&[1, 2], padding),
        Nv21 => chroma(&[2, 1], padding),
        I420 => [chroma(&[1], padding / 2), chroma(&[2], padding / 2)].concat(),
        _ => Vec::new(),
    };
    let stride = first.len() / height;
    ([first, rest].concat(), stride)
}

fn check(frame: Frame, what: &str) {
    let mut scratch = vec![7; 3];
    let luma = frame.luma(&mut scratch);
    for (x, y) in (0..frame.width()).flat_map(|x| (0..frame.height()).map(move |y| (x, y))) {
        assert!(luma.row(y)[x].abs_diff(yuv(x, y)[0]) <= 1, "{what}: luma at {x}, {y}");
        let expected = if frame.is_grey() { [yuv(x, y)[0]; 3] } else { rgb(x, y) };
        let close = frame.rgb(x, y).iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 2);
        assert!(close, "{what}: colour at {x}, {y}");
    }
}

#[test]
fn every_format_gives_the_same_luma_and_colour() {
    for format in FORMATS {
        for (width, height) in [(1, 1), (7, 5), (150, 6)] {
            let (bytes, _) = pack(format, width, height, 0);
            check(Frame::new(format, width, height, &bytes).unwrap(), &format!("{format:?}"));
            let short = Frame::new(format, width, height, &bytes[1..]);
            assert!(matches!(short, Err(FrameError::TooShort { .. })), "{format:?}");
        }
        let (bytes, stride) = pack(format, 150, 5, 6);
        let frame = Frame::with_stride(format, 150, 5, stride, &bytes).unwrap();
        check(frame, &format!("padded {format:?}"));
    }
}

#[test]
fn planes_may_lie_apart() {
    let (bytes, _) = pack(I420, 8, 4, 0);
    let planes = [(&bytes[..32], 8), (&bytes[32..40], 4), (&bytes[40..], 4)];
    check(Frame::planar((8, 4), (4, 2), planes).unwrap(), "planar");
    assert_eq!(Frame::planar((8, 4), (5, 2), planes).unwrap_err(), FrameError::Chroma(5, 2));
    let (bytes, _) = pack(Nv12, 8, 4, 0);
    check(Frame::nv12((8, 4), [(&bytes[..32], 8), (&bytes[32..], 8)]).unwrap(), "NV12");
}

#[test]
fn a_luma_plane_is_borrowed() {
    let (bytes, _) = pack(Nv12, 8, 4, 0);
    let frame = Frame::new(Nv12, 8, 4, &bytes).unwrap();
    assert_eq!(frame.luma(&mut Vec::new()).bytes().as_ptr(), bytes.as_ptr());
}

#[test]
fn any_description_is_refused_or_safe_to_read() {
    let sizes = [0, 1, 2, 3, 5, 8, 13, 40, 1 << 20, usize::MAX / 2, usize::MAX];
    let bytes = [0; 200];
    let mut random = seeded(1);
    let mut accepted = 0;
    for index in 0..20_000 {
        let [width, height, stride] = [(); 3].map(|()| sizes[random.random_range(0..sizes.len())]);
        let format = FORMATS[index % 9];
        let bytes = &bytes[..random.random_range(0..=200)];
        let padded = Frame::with_stride(format, width, height, stride, bytes);
        for frame in [padded, Frame::new(format, width, height, bytes)].into_iter().flatten() {
            assert_eq!(frame.luma(&mut Vec::new()).height(), height);
            assert_eq!(frame.rgb(usize::MAX, usize::MAX), frame.rgb(0, 0));
            accepted += 1;
        }
    }
    assert!(accepted > 1000);
}
