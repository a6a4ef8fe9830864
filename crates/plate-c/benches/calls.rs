//! What a call through the shared library costs, beside the same call from Rust.
//!
//! The arguments are photos. Calls alternate, so that both sides meet the same machine.

#![expect(unsafe_code, reason = "these are calls of the C functions, with valid pointers")]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::error::Error;
use std::ffi::c_char;
use std::hint::black_box;
use std::ptr::{null, null_mut};
use std::time::Instant;

use plate::{PlateFormat, PlateFrame, PlatePlane, PlateReader, PlateResult, PlateStatus};
use plate_pipeline::{Frame, Picture, Reader};

const ROUNDS: usize = 15;

type Out<T> = *mut *mut T;
type New = unsafe extern "C" fn(*const c_char, Out<PlateReader>) -> PlateStatus;
type ReadBytes =
    unsafe extern "C" fn(*const PlateReader, *const u8, usize, Out<PlateResult>) -> PlateStatus;
type ReadFrame =
    unsafe extern "C" fn(*const PlateReader, *const PlateFrame, Out<PlateResult>) -> PlateStatus;
type Free = unsafe extern "C" fn(*mut PlateResult);

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::current_exe()?.with_file_name(format!("{DLL_PREFIX}plate{DLL_SUFFIX}"));
    let library = unsafe { libloading::Library::new(path) }?;
    let new: New = *unsafe { library.get(b"plate_reader_new") }?;
    let read_bytes: ReadBytes = *unsafe { library.get(b"plate_read_bytes") }?;
    let read_frame: ReadFrame = *unsafe { library.get(b"plate_read_frame") }?;
    let free: Free = *unsafe { library.get(b"plate_result_free") }?;
    let mut c_reader = null_mut();
    assert_eq!(unsafe { new(null(), &mut c_reader) }, PlateStatus::Ok);
    let from_c = |call: &dyn Fn(Out<PlateResult>) -> PlateStatus| {
        let mut result = null_mut();
        assert_eq!(call(&mut result), PlateStatus::Ok);
        unsafe { free(result) };
    };

    let reader = Reader::default();
    let mut totals = [[0.0; 2]; 2];
    let photos = Vec::from_iter(std::env::args().skip(1).filter(|argument| argument != "--bench"));
    for photo in &photos {
        let bytes = std::fs::read(photo)?;
        let rgb = Picture::decode(&bytes)?.frame().to_rgb();
        let frame = Frame::try_from(&rgb)?;
        let mut planes = [PlatePlane { data: null(), size: 0, stride: 0 }; 3];
        planes[0] = PlatePlane { data: rgb.as_ptr(), size: rgb.len(), stride: 0 };
        let (width, height) = (rgb.width().try_into()?, rgb.height().try_into()?);
        let c_frame =
            PlateFrame { format: PlateFormat::Rgb as i32, width, height, rotate: 0, planes };
        add_times(
            &mut totals[0],
            [
                &|| {
                    drop(black_box(
                        Picture::decode(&bytes).map(|picture| reader.read(&picture.frame())),
                    ))
                },
                &|| {
                    from_c(&|out| unsafe { read_bytes(c_reader, bytes.as_ptr(), bytes.len(), out) })
                },
            ],
        );
        add_times(
            &mut totals[1],
            [&|| drop(black_box(reader.read(&frame))), &|| {
                from_c(&|out| unsafe { read_frame(c_reader, &c_frame, out) })
            }],
        );
    }
    println!("| Mean of {} photos | Rust, ms | C, ms | Ratio |\n|---|--:|--:|--:|", photos.len());
    for (input, totals) in ["A file's bytes", "An RGB frame"].into_iter().zip(totals) {
        let [rust, c] = totals.map(|total| total / photos.len() as f64);
        println!("| {input} | {rust:.3} | {c:.3} | {:.3} |", c / rust);
    }
    Ok(())
}

/// Adds the median time of each call to its total, in milliseconds.
fn add_times(totals: &mut [f64; 2], calls: [&dyn Fn(); 2]) {
    let mut times = [[0.0; ROUNDS]; 2];
    for round in 0..ROUNDS {
        for (times, call) in times.iter_mut().zip(calls) {
            let start = Instant::now();
            call();
            times[round] = start.elapsed().as_secs_f64() * 1e3;
        }
    }
    for (total, mut times) in totals.iter_mut().zip(times) {
        times.sort_by(f64::total_cmp);
        *total += times[ROUNDS / 2];
    }
}
