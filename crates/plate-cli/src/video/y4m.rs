//! The YUV4MPEG stream in which ffmpeg hands frames over: a line with the size, then a line and
//! the planes for each frame.

use std::io::{self, BufRead, BufReader, Read};

use plate_pipeline::{Frame, PixelFormat};

/// The 4:2:0 planes of one frame.
pub struct Planes {
    header: Header,
    bytes: Vec<u8>,
}

impl Planes {
    /// One pixel, which shows nothing.
    pub fn blank() -> Self {
        Self { header: Header { width: 1, height: 1, is_full_range: true }, bytes: vec![128; 3] }
    }

    pub fn frame(&self) -> Frame<'_> {
        Frame::new(PixelFormat::I420, self.header.width, self.header.height, &self.bytes)
            .expect("the planes were read to this size")
    }

    /// A copy whose black is 0 and whose white is 255. Most video has 16 and 235, which the reader
    /// does not mind, but which looks pale in a picture.
    pub fn full_range(&self) -> Self {
        let (header, mut bytes) = (self.header, self.bytes.clone());
        if !header.is_full_range {
            let (luma, chroma) = bytes.split_at_mut(header.width * header.height);
            for (plane, from, to, span) in [(luma, 16.0, 0.0, 219.0), (chroma, 128.0, 128.0, 224.0)]
            {
                let stretch =
                    |level: u8| ((f32::from(level) - from) * 255.0 / span + to + 0.5) as u8;
                plane.iter_mut().for_each(|level| *level = stretch(*level));
            }
        }
        Self { header: Header { is_full_range: true, ..header }, bytes }
    }
}

#[derive(Clone, Copy)]
struct Header {
    width: usize,
    height: usize,
    is_full_range: bool,
}

pub struct Y4m<R> {
    stream: BufReader<R>,
    header: Option<Header>,
}

impl<R: Read> Y4m<R> {
    pub fn new(stream: R) -> Self {
        // The buffer is for the lines. Reads of planes are larger, and so pass it by.
        Self { stream: BufReader::with_capacity(128, stream), header: None }
    }

    /// The next whole frame.
    pub fn read(&mut self) -> io::Result<Option<Planes>> {
        if self.header.is_none() {
            self.header = self.line()?.map(|line| header(&line)).transpose()?;
        }
        let (Some(header), Some(_)) = (self.header, self.line()?) else { return Ok(None) };
        let Header { width, height, .. } = header;
        let length = width * height + 2 * width.div_ceil(2) * height.div_ceil(2);
        let mut bytes = Vec::with_capacity(length);
        self.stream.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        Ok((bytes.len() == length).then_some(Planes { header, bytes }))
    }

    fn line(&mut self) -> io::Result<Option<String>> {
        let mut line = String::new();
        self.stream.by_ref().take(1024).read_line(&mut line)?;
        Ok(line.ends_with('\n').then_some(line))
    }
}

fn header(line: &str) -> io::Result<Header> {
    let side = |key| line.split_whitespace().find_map(|word| word.strip_prefix(key)?.parse().ok());
    let (width, height): (usize, usize) = (side('W').unwrap_or(0), side('H').unwrap_or(0));
    if (1..=Frame::MAX_PIXELS).contains(&width.saturating_mul(height)) {
        Ok(Header { width, height, is_full_range: line.contains("XCOLORRANGE=FULL") })
    } else {
        let limit = Frame::MAX_PIXELS / 1_000_000;
        Err(io::Error::other(format!(
            "frames of {width}x{height} are empty or over the limit of {limit} megapixels"
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stream() -> Vec<u8> {
        let frame = |tone| [&b"FRAME\n"[..], &[tone; 15], &[128; 12]].concat();
        [b"YUV4MPEG2 W5 H3 F25:1 C420jpeg\n".into(), frame(10), frame(200)].concat()
    }

    /// The last pixel of each frame.
    fn tones(stream: &[u8]) -> io::Result<Vec<u8>> {
        let mut frames = Y4m::new(stream);
        let frames = std::iter::from_fn(|| frames.read().transpose());
        frames.map(|planes| Ok(planes?.frame().rgb(usize::MAX, usize::MAX)[0])).collect()
    }

    #[test]
    fn only_whole_frames_are_given() {
        let stream = stream();
        assert_eq!(tones(&stream).unwrap(), [10, 200]);
        assert_eq!(tones(&stream[..stream.len() - 1]).unwrap(), [10]);
        assert!(tones(b"YUV4MPEG2 W99999 H99999\nFRAME\n").is_err());
    }

    #[test]
    fn pictures_get_the_full_range() {
        let corners = |range: &str| {
            let head = format!("YUV4MPEG2 W2 H1 XCOLORRANGE={range}\nFRAME\n");
            let stream = [head.as_bytes(), &[16, 235, 128, 128]].concat();
            let planes = Y4m::new(&stream[..]).read().unwrap().unwrap().full_range();
            [0, 1].map(|x| planes.frame().rgb(x, 0))
        };
        assert_eq!(corners("LIMITED"), [[0; 3], [255; 3]]);
        assert_eq!(corners("FULL"), [[16; 3], [235; 3]]);
    }

    #[test]
    fn mutations_cause_no_panic() {
        mutants::check(&[stream()], 2000, |stream| {
            tones(stream).is_ok_and(|tones| tones.len() == 2)
        });
    }
}
