//! What a user knows of a camera: where it is, which way up, and where in its view plates matter.

use std::fmt;
use std::str::FromStr;

use crate::layout::{OFFICES, PROVINCES};
use crate::{Point, Rotation};

/// An option's value cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionError {
    /// See [`Home`].
    #[error("home must be a province, or a province and an office letter, such as 川 or 川A")]
    Home,
    /// The classic reader names one character and gives the others no probability.
    #[error("home needs the default reader, since the classic one has no second guesses to weigh")]
    HomeWithClassic,
    /// See [`Region`].
    #[error(
        "region must be X,Y,WIDTH,HEIGHT in pixels, or the X,Y of 3 to 100 corners, and enclose some area"
    )]
    Region,
    /// See [`Options::min_width`].
    #[error("min-width must be from 16 to 100000 pixels")]
    MinWidth,
    /// See [`Rotation`].
    #[error("rotate must be 0, 90, 180 or 270")]
    Rotate,
    /// The reader is one of the user's own.
    #[error("this reader takes no options")]
    Unsupported,
    /// There is no option of this name.
    #[error("there is no option {0:?}; there are home, region, min-width and rotate")]
    Unknown(String),
}

/// The options of a [`Reader`](crate::Reader). They have these names in every interface.
///
/// ```
/// use plate_pipeline::{Options, Reader};
///
/// let mut options = Options { home: vec!["川A".parse()?], ..Options::default() };
/// options.set("region", "0,400,1920,680")?;
/// let reader = Reader::default().with_options(options)?;
/// # Ok::<(), plate_pipeline::OptionError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// Where most local plates are from. This settles a doubtful character, and never overrules a clear one.
    pub home: Vec<Home>,
    /// Only plates whose centre lies here are reported.
    pub region: Option<Region>,
    /// Narrower plates are ignored. Below 40 pixels, the search gets finer and slower.
    pub min_width: Option<f32>,
    /// Frames are turned this far first. Corners and the region are those of the turned frame.
    pub rotate: Option<Rotation>,
}

impl Options {
    /// Sets an option from its name and its value as they are typed. Each `home` adds to the others.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), OptionError> {
        match name {
            "home" => self.home.push(value.parse()?),
            "region" => self.region = Some(value.parse()?),
            "min-width" | "min_width" => self.min_width = Some(Self::parse_min_width(value)?),
            "rotate" => self.rotate = Some(value.parse()?),
            _ => return Err(OptionError::Unknown(name.chars().take(40).collect())),
        }
        Ok(())
    }

    /// A typed [`Self::min_width`].
    pub fn parse_min_width(text: &str) -> Result<f32, OptionError> {
        text.trim().parse().map_err(|_| OptionError::MinWidth).and_then(check_min_width)
    }

    /// These options, with each one that is not set taken from `defaults`.
    pub(crate) fn or(self, defaults: &Self) -> Result<Self, OptionError> {
        Ok(Self {
            home: if self.home.is_empty() { defaults.home.clone() } else { self.home },
            region: self.region.or_else(|| defaults.region.clone()),
            min_width: self.min_width.map(check_min_width).transpose()?.or(defaults.min_width),
            rotate: self.rotate.or(defaults.rotate),
        })
    }
}

fn check_min_width(width: f32) -> Result<f32, OptionError> {
    if (16.0..=1e5).contains(&width) { Ok(width) } else { Err(OptionError::MinWidth) }
}

impl FromStr for Rotation {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        text.trim().parse().ok().and_then(Self::from_degrees).ok_or(OptionError::Rotate)
    }
}

/// A province, and perhaps one of its offices. It parses from `川` or `川A`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Home {
    /// The province's hanzi.
    pub province: char,
    /// The office's letter.
    pub office: Option<char>,
}

impl FromStr for Home {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        let mut characters = text.chars().filter(|character| !character.is_whitespace());
        let province = characters.next().filter(|&province| PROVINCES.contains(province));
        let office = characters.next().map(|office| office.to_ascii_uppercase());
        if characters.next().is_some() || office.is_some_and(|office| !OFFICES.contains(office)) {
            return Err(OptionError::Home);
        }
        Ok(Self { province: province.ok_or(OptionError::Home)?, office })
    }
}

/// A part of a picture. It parses from `X,Y,WIDTH,HEIGHT`, or from the `X,Y` of a polygon's corners.
#[derive(Clone, Debug, PartialEq)]
pub struct Region(Vec<Point>);

impl Region {
    /// A box from four numbers, or a polygon from six or more.
    pub fn new(numbers: &[f32]) -> Result<Self, OptionError> {
        let corners = match (numbers, numbers.as_chunks()) {
            (&[x, y, width, height], _) if width > 0.0 && height > 0.0 => {
                vec![[x, y], [x + width, y], [x + width, y + height], [x, y + height]]
            }
            (_, (corners, [])) if (3..=100).contains(&corners.len()) => corners.into(),
            _ => return Err(OptionError::Region),
        };
        let [x0, y0] = corners[0];
        let spans_area = |pair: &[Point]| {
            (pair[0][0] - x0) * (pair[1][1] - y0) != (pair[0][1] - y0) * (pair[1][0] - x0)
        };
        let is_sound =
            numbers.iter().all(|number| number.abs() < 1e7) && corners.windows(2).any(spans_area);
        if is_sound { Ok(Self(corners)) } else { Err(OptionError::Region) }
    }

    /// Its corners.
    pub fn corners(&self) -> &[Point] {
        &self.0
    }

    /// Whether a point is inside: a ray from it crosses an odd number of edges.
    pub fn contains(&self, [x, y]: Point) -> bool {
        let edges = self.0.iter().zip(self.0.iter().cycle().skip(1));
        let crosses = |&(&[x0, y0], &[x1, y1]): &(&Point, &Point)| {
            (y0 > y) != (y1 > y) && x < x0 + (y - y0) / (y1 - y0) * (x1 - x0)
        };
        edges.filter(crosses).count() % 2 == 1
    }
}

/// The `X,Y` of each corner, which parses to the same region.
impl fmt::Display for Region {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let numbers = Vec::from_iter(self.0.as_flattened().iter().map(f32::to_string));
        formatter.write_str(&numbers.join(","))
    }
}

impl FromStr for Region {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        // A Chinese keyboard types the wide comma.
        let parts = text.split([',', '，', ' ']).filter(|part| !part.is_empty());
        let numbers: Result<Vec<f32>, _> = parts.map(str::parse).collect();
        Self::new(&numbers.map_err(|_| OptionError::Region)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_is_a_box_or_any_polygon() {
        let lane: Region = "10，20, 100,50".parse().unwrap();
        assert!(lane.contains([109.0, 69.0]) && !lane.contains([111.0, 30.0]));
        let notched: Region = "0,0,10,0,10,10,5,3,0,10".parse().unwrap();
        assert!(notched.contains([1.0, 6.0]) && !notched.contains([5.0, 6.0]));
    }

    #[test]
    fn bad_values_are_refused_by_name() {
        for (name, values) in [
            ("home", &["", "A", "房", "川I", "川AB"][..]),
            (
                "region",
                &[
                    "",
                    "1,2,3",
                    "1,2,0,4",
                    "1,2,3,4,5,6,7",
                    "0,0,1,1,2,2",
                    "0,0,inf,5",
                    "0,0,1,0,NaN,1",
                ],
            ),
            ("min-width", &["0", "NaN", "wide"]),
            ("rotate", &["45", "-90"]),
            ("colour", &["blue"]),
        ] {
            for value in values {
                let message = Options::default().set(name, value).unwrap_err().to_string();
                assert!(message.contains(name), "{name}={value}: {message}");
            }
        }
        assert_eq!("川 a".parse(), Ok(Home { province: '川', office: Some('A') }));
    }

    #[test]
    fn mutations_of_a_region_are_refused_or_usable() {
        mutants::check(&["10,20,100,50", "0,0,10,0,10,10,5,3,0,10"], 2000, |bytes| {
            let Ok(region) = String::from_utf8_lossy(bytes).parse::<Region>() else { return false };
            assert!(!region.contains([-1e8, -1e8]));
            true
        });
    }
}
