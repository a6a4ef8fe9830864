//! The WebAssembly part of the JavaScript package. `js/api.ts` gives it the shape that users see.
//!
//! Options arrive as names and values in turn, and records leave as JSON.

use plate_bindings::{Error, Plane, TrackerOptions};
use plate_pipeline::{Frame, PixelFormat, Report, Rotation};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Error)]
    type Exception;

    #[wasm_bindgen(constructor, js_class = "Error")]
    fn new(message: &str) -> Exception;

    #[wasm_bindgen(method, setter, js_class = "Error")]
    fn set_name(this: &Exception, name: &str);
}

/// An error on its way to being thrown.
pub struct Thrown(Error);

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown(error): Thrown) -> Self {
        let exception = Exception::new(&error.to_string());
        exception.set_name(match error {
            Error::Argument(_) => "ArgumentError",
            Error::Picture(_) => "PictureError",
            Error::Model(_) => "ModelError",
        });
        exception.into()
    }
}

/// A copy of a frame's pixels.
#[wasm_bindgen]
pub struct Pixels {
    bytes: Vec<u8>,
    format: PixelFormat,
    size: (usize, usize),
    stride: usize,
    rotation: Option<Rotation>,
}

#[wasm_bindgen]
impl Pixels {
    /// Takes numbers as floats, which would otherwise be cut to whole ones in silence.
    #[wasm_bindgen(constructor)]
    pub fn new(
        bytes: Vec<u8>,
        format: &str,
        width: f64,
        height: f64,
        stride: f64,
        rotate: Option<f64>,
    ) -> Result<Self, Thrown> {
        Ok(Self {
            bytes,
            format: pixel_format(format)?,
            size: (whole("width", width)?, whole("height", height)?),
            stride: whole("stride", stride)?,
            rotation: rotate.map(plate_bindings::rotation).transpose()?,
        })
    }

    fn frame(&self) -> Result<Frame<'_>, Error> {
        let plane = Plane { bytes: &self.bytes, stride: self.stride };
        plate_bindings::frame(self.format, self.size, &[plane])
    }
}

/// Reads the plates in pictures.
#[wasm_bindgen]
pub struct Reader(plate_pipeline::Reader);

#[wasm_bindgen]
impl Reader {
    /// A reader with the bytes of a model file, or else a built-in model.
    #[wasm_bindgen(constructor)]
    pub fn new(model: Option<Vec<u8>>, options: Vec<String>) -> Result<Self, Thrown> {
        Ok(Self(plate_bindings::reader(model.as_deref(), pairs(&options))?))
    }

    /// The record of a picture file.
    pub fn read_bytes(&self, bytes: &[u8]) -> Result<String, Thrown> {
        let (report, _) = Report::of_bytes(&self.0, bytes).map_err(Error::from)?;
        Ok(plate_bindings::json(report))
    }

    /// The record of a frame.
    pub fn read_pixels(&self, pixels: Pixels) -> Result<String, Thrown> {
        let report = plate_bindings::read_frame(&self.0, &pixels.frame()?, pixels.rotation);
        Ok(plate_bindings::json(report))
    }
}

/// One vehicle's answer.
#[wasm_bindgen(getter_with_clone)]
pub struct Vehicle {
    /// Its record.
    #[wasm_bindgen(readonly)]
    pub json: String,
    /// The mean of the plate's views, as a JPEG file.
    #[wasm_bindgen(readonly)]
    pub crop: Vec<u8>,
}

/// Follows the plates in the frames of one video.
#[wasm_bindgen]
pub struct Tracker(plate_bindings::Tracker);

#[wasm_bindgen]
impl Tracker {
    /// A tracker that reads frames as `reader` does.
    #[wasm_bindgen(constructor)]
    pub fn new(reader: &Reader, options: Vec<String>) -> Result<Self, Thrown> {
        let options = TrackerOptions::parse(pairs(&options))?;
        Ok(Self(plate_bindings::Tracker::new(&reader.0, options)?))
    }

    /// Reads the frame at `time` seconds, and returns the vehicles that are due.
    pub fn update(&mut self, pixels: Pixels, time: f64) -> Result<Vec<Vehicle>, Thrown> {
        Ok(answers(self.0.update(time, &pixels.frame()?, pixels.rotation)?))
    }

    /// Says that it is `time` and no frame has come.
    pub fn wait(&mut self, time: f64) -> Result<Vec<Vehicle>, Thrown> {
        Ok(answers(self.0.wait(time)?))
    }

    /// Ends the video.
    pub fn finish(&mut self) -> Vec<Vehicle> {
        answers(self.0.finish())
    }
}

/// The words of a record in Chinese.
#[wasm_bindgen]
pub fn in_chinese(text: &str) -> String {
    plate_pipeline::chinese::translate(text)
}

fn answers(vehicles: Vec<plate_bindings::Vehicle>) -> Vec<Vehicle> {
    vehicles
        .into_iter()
        .map(|vehicle| Vehicle { json: vehicle.json(), crop: vehicle.crop })
        .collect()
}

fn pairs(options: &[String]) -> impl Iterator<Item = (&str, &str)> {
    options.as_chunks().0.iter().map(|[name, value]| (&name[..], &value[..]))
}

fn whole(name: &str, number: f64) -> Result<usize, Error> {
    let whole = Some(number as usize).filter(|&whole| whole as f64 == number);
    whole.ok_or_else(|| Error::Argument(format!("{name} must be a whole number, 0 or more")))
}

fn pixel_format(name: &str) -> Result<PixelFormat, Error> {
    const FORMATS: [(&str, PixelFormat); 9] = [
        ("grey", PixelFormat::Grey),
        ("rgb", PixelFormat::Rgb),
        ("bgr", PixelFormat::Bgr),
        ("rgba", PixelFormat::Rgba),
        ("bgra", PixelFormat::Bgra),
        ("yuyv", PixelFormat::Yuyv),
        ("nv12", PixelFormat::Nv12),
        ("nv21", PixelFormat::Nv21),
        ("i420", PixelFormat::I420),
    ];
    let found = FORMATS.iter().find(|(known, _)| name.eq_ignore_ascii_case(known));
    found.map(|&(_, format)| format).ok_or_else(|| {
        Error::Argument(format!(
            "format must be one of {}",
            FORMATS.map(|(name, _)| name).join(", ")
        ))
    })
}
