//! The C functions, against the Rust reader that they wrap.

#![expect(unsafe_code, reason = "these are calls of the C functions, with valid or NULL pointers")]

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};

use plate::*;
use plate_pipeline::image::{RgbImage, imageops};
use plate_pipeline::{Frame, Picture, PixelFormat, Reader};

const CAR: &[u8] = include_bytes!("../../../fixtures/car.jpg");
const NO_PLANE: PlatePlane = PlatePlane { data: null(), size: 0, stride: 0 };

fn text(pointer: *const c_char) -> String {
    unsafe { CStr::from_ptr(pointer) }.to_str().unwrap().into()
}

/// What a call made, or its status and message.
fn make<T>(call: impl FnOnce(*mut *mut T) -> PlateStatus) -> Result<*mut T, (PlateStatus, String)> {
    let mut out = std::ptr::dangling_mut();
    let status = call(&mut out);
    assert_eq!(status != PlateStatus::Ok, out.is_null());
    if out.is_null() { Err((status, text(plate_last_error()))) } else { Ok(out) }
}

fn reader(options: &CStr) -> *mut PlateReader {
    make(|out| unsafe { plate_reader_new(options.as_ptr(), out) }).unwrap()
}

fn json(result: *mut PlateResult) -> serde_json::Value {
    serde_json::from_str(&text(unsafe { plate_result_json(result) })).unwrap()
}

fn frame(
    format: PlateFormat,
    (width, height): (u32, u32),
    planes: &[(&[u8], usize)],
) -> PlateFrame {
    let plane = |index: usize| match planes.get(index) {
        Some(&(bytes, stride)) => PlatePlane { data: bytes.as_ptr(), size: bytes.len(), stride },
        None => NO_PLANE,
    };
    let planes = std::array::from_fn(plane);
    PlateFrame {
        format: format as i32,
        width: width as i32,
        height: height as i32,
        rotate: 0,
        planes,
    }
}

fn car() -> RgbImage {
    Picture::decode(CAR).unwrap().frame().to_rgb()
}

#[test]
fn bytes_give_the_fields_and_the_record_that_rust_gives() {
    let expected = Reader::default().read(&Picture::decode(CAR).unwrap().frame());
    let plate = &expected.plates[0];
    let reader = reader(c"");
    let result =
        make(|out| unsafe { plate_read_bytes(reader, CAR.as_ptr(), CAR.len(), out) }).unwrap();
    unsafe { plate_reader_free(reader) };
    let found = unsafe { *plate_result_plate(result, 0) };
    assert_eq!([found.text, found.kind, found.colour].map(text), ["京A12345", "ordinary", "blue"]);
    assert_eq!((found.confidence, found.corners), (plate.confidence, plate.corners.0));
    assert!(found.code.is_null() && unsafe { plate_result_plate(result, 1) }.is_null());
    let plates = serde_json::to_string(&expected.plates).unwrap();
    assert!(text(unsafe { plate_result_json(result) }).contains(&plates));
    unsafe { plate_result_free(result) };
}

#[test]
fn a_refused_plate_lies_apart_with_its_code() {
    let reader = reader(c" threshold = 1；home=京A; home=沪;");
    let result =
        make(|out| unsafe { plate_read_bytes(reader, CAR.as_ptr(), CAR.len(), out) }).unwrap();
    assert!(unsafe { plate_result_plate(result, 0) }.is_null());
    let refused = unsafe { *plate_result_refused(result, 0) };
    assert_eq!(text(refused.code), "uncertain");
    assert_eq!(json(result)["refused"][0]["reason"], text(refused.reason));
}

#[test]
fn every_format_is_read_with_padded_rows_from_one_buffer_or_several() {
    let rgb = car();
    let size = rgb.dimensions();
    let (width, half) = (size.0 as usize, size.0 as usize / 2);
    let source = Frame::new(PixelFormat::Rgb, width, size.1 as usize, &rgb).unwrap();
    let (mut luma, mut chroma) = Default::default();
    let y = source.luma(&mut luma).bytes();
    let [u, v] = source.chroma(1, &mut chroma).unwrap().map(|plane| plane.bytes());
    let pad = |bytes: &[u8], row: usize, padding: usize| {
        Vec::from_iter(bytes.chunks(row).flat_map(|row| [row, &vec![0xEE; padding]].concat()))
    };
    let pairs = |first: &[u8], second: &[u8]| {
        Vec::from_iter(first.iter().zip(second).flat_map(|(&first, &second)| [first, second]))
    };
    let bgr = Vec::from_iter(rgb.pixels().flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]));
    let [uv, vu] = [pairs(u, v), pairs(v, u)];
    let padded_y = || (pad(y, width, 8), width + 8);
    let cases = [
        (PlateFormat::Grey, vec![padded_y()], "unknown"),
        (PlateFormat::Rgb, vec![(pad(&rgb, 3 * width, 5), 3 * width + 5)], "blue"),
        (PlateFormat::Bgr, vec![(bgr, 0)], "blue"),
        (PlateFormat::Nv12, vec![(pad(&[y, &uv].concat(), width, 8), width + 8)], "blue"),
        (PlateFormat::Nv12, vec![padded_y(), (uv, 0)], "blue"),
        (PlateFormat::Nv21, vec![([y, &vu].concat(), 0)], "blue"),
        (PlateFormat::Nv21, vec![padded_y(), (pad(&vu, width, 2), width + 2)], "blue"),
        (PlateFormat::I420, vec![([y, u, v].concat(), 0)], "blue"),
        (PlateFormat::I420, vec![padded_y(), (pad(u, half, 3), half + 3), (v.into(), 0)], "blue"),
    ];
    let reader = reader(c"");
    for (format, planes, colour) in cases {
        let planes = Vec::from_iter(planes.iter().map(|(bytes, stride)| (&bytes[..], *stride)));
        let frame = frame(format, size, &planes);
        let result = make(|out| unsafe { plate_read_frame(reader, &frame, out) }).unwrap();
        let plate = &json(result)["plates"][0];
        assert_eq!([&plate["text"], &plate["colour"]], ["京A12345", colour], "{format:?}");
    }
}

#[test]
fn a_tracker_gives_a_vehicle_once_from_frames_on_their_side() {
    let sideways = imageops::rotate270(&car());
    let upright = frame(PlateFormat::Rgb, sideways.dimensions(), &[(&sideways, 0)]);
    let frame = PlateFrame { rotate: 90, ..upright };
    let reader = reader(c"");
    let picture = make(|out| unsafe { plate_read_frame(reader, &frame, out) }).unwrap();
    assert_eq!(json(picture)["width"], sideways.height());

    let tracker = make(|out| unsafe { plate_tracker_new(reader, null(), out) }).unwrap();
    unsafe { plate_reader_free(reader) };
    for time in [1.0, 1.25, 1.5] {
        let due = make(|out| unsafe { plate_tracker_update(tracker, &frame, time, out) }).unwrap();
        assert_eq!(json(due), serde_json::json!([]));
    }
    let due = make(|out| unsafe { plate_tracker_wait(tracker, 9.0, out) }).unwrap();
    let vehicle = unsafe { *plate_result_plate(due, 0) };
    assert_eq!((&text(vehicle.text)[..], vehicle.first_s, vehicle.last_s), ("京A12345", 1.0, 1.5));
    assert!(
        Picture::decode(unsafe { std::slice::from_raw_parts(vehicle.crop, vehicle.crop_size) })
            .is_ok()
    );
    assert_eq!(json(due)[0]["frames"], 3);
    let rest = make(|out| unsafe { plate_tracker_finish(tracker, out) }).unwrap();
    assert_eq!(json(rest), serde_json::json!([]));
    unsafe { plate_tracker_free(tracker) };
}

#[test]
fn every_failure_has_a_status_and_names_its_cause() {
    use PlateStatus::{BadArgument, BadModel, BadPicture};
    let reader = reader(c"");
    let tracker = make(|out| unsafe { plate_tracker_new(reader, null(), out) }).unwrap();
    let grey = frame(PlateFormat::Grey, (8, 8), &[(&[0; 64], 0)]);
    let options = |text: &CStr| make(|out| unsafe { plate_reader_new(text.as_ptr(), out) }).err();
    let following =
        |text: &CStr| make(|out| unsafe { plate_tracker_new(reader, text.as_ptr(), out) }).err();
    let bytes =
        |reader, data, size| make(|out| unsafe { plate_read_bytes(reader, data, size, out) }).err();
    let pixels =
        |frame: PlateFrame| make(|out| unsafe { plate_read_frame(reader, &frame, out) }).err();
    let model =
        make(|out| unsafe { plate_reader_from_model(CAR.as_ptr(), CAR.len(), null(), out) });
    let timeless = make(|out| unsafe { plate_tracker_update(tracker, &grey, f64::NAN, out) });
    for (failure, status, cause) in [
        (options(c"colour=blue"), BadArgument, "no option \"colour\"; there are model, threshold"),
        (options(c"rotate"), BadArgument, "NAME=VALUE"),
        (options(c"threshold=85"), BadArgument, "threshold"),
        (options(c"home=\xB4\xA8"), BadArgument, "UTF-8"),
        (options(c"model=mine.model"), BadArgument, "default or classic"),
        (following(c"patience=0"), BadArgument, "patience"),
        (following(c"eager=yes"), BadArgument, "true or false"),
        (model.err(), BadModel, "not a model"),
        (timeless.err(), BadArgument, "time"),
        (bytes(null(), CAR.as_ptr(), CAR.len()), BadArgument, "reader is NULL"),
        (bytes(reader, null(), 5), BadArgument, "bytes is NULL"),
        (bytes(reader, CAR.as_ptr(), usize::MAX), BadArgument, "negative"),
        (bytes(reader, null(), 0), BadPicture, "empty"),
        (bytes(reader, CAR.as_ptr(), 2000), BadPicture, "truncated"),
        (pixels(PlateFrame { format: 0, ..grey }), BadArgument, "format 0"),
        (pixels(PlateFrame { height: -8, ..grey }), BadArgument, "negative"),
        (pixels(PlateFrame { rotate: 45, ..grey }), BadArgument, "rotate"),
        (pixels(PlateFrame { planes: [grey.planes[0]; 3], ..grey }), BadArgument, "one plane"),
        (
            pixels(PlateFrame { height: 9, ..grey }),
            BadPicture,
            "has 64 bytes, and the frame needs 72",
        ),
        (pixels(PlateFrame { width: i32::MAX, ..grey }), BadPicture, "too large"),
    ] {
        let (found, message) = failure.expect(cause);
        assert!(found == status && message.contains(cause), "{cause}: {found:?}, {message}");
    }
    assert_eq!(unsafe { plate_reader_new(null(), null_mut()) }, BadArgument);
    let elsewhere = std::thread::spawn(|| text(plate_last_error())).join().unwrap();
    assert_eq!([text(plate_last_error()), elsewhere], ["out is NULL", ""]);
}
