//! Each stage of the reader on one photo, which `PLATE_PHOTO` names.

use std::time::Duration;

use criterion::Criterion;
use plate_pipeline::finder::Finder;
use plate_pipeline::{Frame, Picture, PixelFormat, PyramidBuffers, Reader};

fn main() {
    let photo =
        std::env::var_os("PLATE_PHOTO").expect("PLATE_PHOTO should name a photo of a plate");
    let bytes = std::fs::read(photo).expect("the photo can be read");
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500))
        .sample_size(20)
        .nresamples(2000)
        .configure_from_args();
    stages(&mut criterion, &bytes);
    luma(&mut criterion);
}

fn time<T>(criterion: &mut Criterion, name: &str, mut work: impl FnMut() -> T) {
    criterion.bench_function(name, |bencher| bencher.iter(&mut work));
}

fn stages(criterion: &mut Criterion, bytes: &[u8]) {
    time(criterion, "decode to RGB with the image crate", || image::load_from_memory(bytes));
    time(criterion, "decode", || Picture::decode(bytes));
    time(criterion, "load the model", Reader::default);

    let picture = Picture::decode(bytes).expect("it is a picture");
    let reader = Reader::default();
    let frame = picture.frame();
    let model = reader.model();
    let plate = reader.read(&frame).plates.into_iter().next().expect("the photo shows a plate");
    let layout = &plate.layout;
    let quad = &plate.corners;
    let first_level = Finder::first_level_for([frame.width() as f32, frame.height() as f32], None);
    let mut buffers = PyramidBuffers::default();
    time(criterion, "read", || reader.read(&frame));
    time(criterion, "shrink", || buffers.with(&frame, first_level, |pyramid| pyramid.frame()));

    let (mut finder, mut aligner, mut segmenter, mut colour) = Default::default();
    buffers.with(&frame, first_level, |pyramid| {
        time(criterion, "find", || model.finder.find(pyramid, first_level.., 0.35, &mut finder));
        time(criterion, "align, one pass", || model.aligner.correct(pyramid, quad, &mut aligner));
        time(criterion, "segment and read", || {
            model.segmenter.read(pyramid, quad, layout.grid.form, &mut segmenter)
        });
    });
    time(criterion, "colour", || model.colour.judge(&frame, quad, &mut colour));
}

fn luma(criterion: &mut Criterion) {
    let bytes = Vec::from_iter((0..4_000_000).map(|index| index as u8));
    let mut scratch = Vec::new();
    for format in [PixelFormat::Rgb, PixelFormat::Bgra, PixelFormat::Yuyv] {
        let frame = Frame::new(format, 1000, 1000, &bytes).expect("the bytes suffice");
        time(criterion, &format!("luma of a megapixel of {format:?}"), || {
            frame.luma(&mut scratch).row(0)[0]
        });
    }
}
