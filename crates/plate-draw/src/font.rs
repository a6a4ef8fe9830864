//! The project's own typeface: the centre lines of each character, drawn with an even pen.

use std::collections::BTreeMap;

use image::{GrayImage, Luma};

/// The character cell of an ordinary plate, in millimetres.
const CELL: Point = [45.0, 90.0];
/// The far corner of the grid that a font file's points lie on.
const GRID: Point = [40.0, 80.0];
/// How far a point may lie outside the grid.
const OVERSHOOT: f32 = 20.0;
const MAX_WEIGHT: f32 = 20.0;
const MAX_POINTS: usize = 256;
const PIECES_IN_A_CURVE: usize = 8;

type Point = [f32; 2];

/// A line of a font file that makes no character.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} of the font: {cause}")]
pub struct FontError {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong with it.
    pub cause: String,
}

/// A typeface of centre lines, which can be drawn at any size.
///
/// ```
/// let glyph = plate_draw::font::StrokeFont::builtin().draw('京', 45, 90).unwrap();
/// assert_eq!(glyph.dimensions(), (45, 90));
/// ```
#[derive(Clone, Debug)]
pub struct StrokeFont {
    glyphs: BTreeMap<char, Glyph>,
}

impl StrokeFont {
    /// The longest side that [`Self::draw`] makes, in pixels.
    pub const MAX_SIDE: u32 = 4096;

    /// Every character of a plate, and also `I` and `?`.
    pub fn builtin() -> Self {
        Self::parse(include_str!("font.txt")).expect("the built-in font is valid")
    }

    /// Reads a font. The head of `font.txt`, the built-in one, describes the format.
    pub fn parse(text: &str) -> Result<Self, FontError> {
        let mut glyphs = BTreeMap::new();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            let line = line.trim();
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let fault = |cause| FontError { line: index + 1, cause };
            let (character, glyph) = parse_line(line).map_err(fault)?;
            if glyphs.insert(character, glyph).is_some() {
                return Err(fault(format!("{character} is drawn twice")));
            }
        }
        Ok(Self { glyphs })
    }

    /// The characters that the font has.
    pub fn characters(&self) -> impl Iterator<Item = char> + '_ {
        self.glyphs.keys().copied()
    }

    /// Draws a character's whole cell in smooth white ink on black.
    ///
    /// Gives `None` if the font lacks the character, or a side is 0 or over [`Self::MAX_SIDE`].
    pub fn draw(&self, character: char, width: u32, height: u32) -> Option<GrayImage> {
        let glyph = self.glyphs.get(&character)?;
        if width.min(height) == 0 || width.max(height) > Self::MAX_SIDE {
            return None;
        }
        let pixel = [CELL[0] / width as f32, CELL[1] / height as f32];
        let edge = pixel[0].midpoint(pixel[1]);
        Some(GrayImage::from_fn(width, height, |x, y| {
            let depth = glyph.depth([(x as f32 + 0.5) * pixel[0], (y as f32 + 0.5) * pixel[1]]);
            Luma([((0.5 + depth / edge).clamp(0.0, 1.0) * 255.0).round() as u8])
        }))
    }
}

/// A character as straight pieces, in millimetres on its cell.
#[derive(Clone, Debug)]
struct Glyph {
    weight: f32,
    pieces: Vec<[Point; 2]>,
}

impl Glyph {
    /// How far inside the ink a point is; negative outside it.
    fn depth(&self, point: Point) -> f32 {
        let distances = self.pieces.iter().map(|&piece| distance(point, piece));
        self.weight / 2.0 - distances.fold(f32::INFINITY, f32::min)
    }
}

/// Measured so that level and upright pieces end square, and all others round.
fn distance(point: Point, [from, to]: [Point; 2]) -> f32 {
    let along = [to[0] - from[0], to[1] - from[1]];
    let offset = [point[0] - from[0], point[1] - from[1]];
    let length_squared = (along[0] * along[0] + along[1] * along[1]).max(f32::EPSILON);
    let share = ((offset[0] * along[0] + offset[1] * along[1]) / length_squared).clamp(0.0, 1.0);
    let [x, y] = [0, 1].map(|axis| offset[axis] - share * along[axis]);
    if along.contains(&0.0) { x.abs().max(y.abs()) } else { (x * x + y * y).sqrt() }
}

fn parse_line(line: &str) -> Result<(char, Glyph), String> {
    let incomplete = "expected a character, a weight and strokes";
    let (character, rest) = line.split_once(char::is_whitespace).ok_or(incomplete)?;
    let (weight, strokes) = rest.trim_start().split_once(char::is_whitespace).ok_or(incomplete)?;
    let character = character.parse().map_err(|_| format!("{character:?} is not one character"))?;
    let weight = parse_number(weight, 1.0, MAX_WEIGHT)?;
    if strokes.matches(',').count() > MAX_POINTS {
        return Err(format!("a character has at most {MAX_POINTS} points"));
    }
    let mut pieces = Vec::new();
    for stroke in strokes.split(';') {
        pieces.extend(parse_stroke(stroke, weight)?.windows(2).map(|pair| [pair[0], pair[1]]));
    }
    Ok((character, Glyph { weight, pieces }))
}

/// The points along a stroke, with its curves broken into straight pieces.
fn parse_stroke(stroke: &str, weight: f32) -> Result<Vec<Point>, String> {
    let mut points: Vec<Point> = Vec::new();
    let mut words = stroke.split_whitespace();
    while let Some(word) = words.next() {
        let Some(pull) = word.strip_prefix('~') else {
            points.push(parse_point(word, weight)?);
            continue;
        };
        let (Some(&from), Some(to)) = (points.last(), words.next()) else {
            return Err(format!("{word} needs a point on each side"));
        };
        let pull = parse_point(pull, weight)?;
        let to = parse_point(to, weight)?;
        points.extend((1..=PIECES_IN_A_CURVE).map(|step| {
            let share = step as f32 / PIECES_IN_A_CURVE as f32;
            between(between(from, pull, share), between(pull, to, share), share)
        }));
    }
    if points.len() < 2 { Err("a stroke needs two points".into()) } else { Ok(points) }
}

fn between(from: Point, to: Point, share: f32) -> Point {
    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
}

fn parse_point(word: &str, weight: f32) -> Result<Point, String> {
    let (x, y) = word.split_once(',').ok_or_else(|| format!("{word:?} is not a point x,y"))?;
    let millimetres = |text, axis: usize| {
        let place = parse_number(text, -OVERSHOOT, GRID[axis] + OVERSHOOT)?;
        Ok::<_, String>(weight / 2.0 + place / GRID[axis] * (CELL[axis] - weight))
    };
    Ok([millimetres(x, 0)?, millimetres(y, 1)?])
}

fn parse_number(text: &str, least: f32, most: f32) -> Result<f32, String> {
    let number = text.parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("{text:?} is not a number from {least} to {most}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEEDED: &str = "京津冀晋蒙辽吉黑沪苏浙皖闽赣鲁豫鄂湘粤桂琼渝川贵云藏陕甘青宁新\
        0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ挂学警港澳使领民航应急?";

    #[test]
    fn every_character_fills_its_cell_and_differs_from_the_rest() {
        let font = StrokeFont::builtin();
        assert_eq!(font.characters().count(), NEEDED.chars().count());
        let draw = |character| (character, font.draw(character, 16, 32).unwrap());
        let glyphs: Vec<_> =
            NEEDED.chars().filter(|&character| character != 'O').map(draw).collect();
        for (index, (character, glyph)) in glyphs.iter().enumerate() {
            let inked = |y| (0..16).any(|x| glyph[(x, y)][0] > 127);
            assert!((0..3).any(inked) && (29..32).any(inked), "{character} is short");
            for (other, second) in &glyphs[..index] {
                let pairs = glyph.iter().zip(second.iter());
                let unlike = pairs.filter(|(a, b)| a.abs_diff(**b) > 100).count();
                assert!(unlike >= 8, "{character} looks like {other}");
            }
        }
    }

    #[test]
    fn an_upright_stroke_is_a_bar_of_its_weight() {
        let bar = StrokeFont::parse("1 11 20,0 20,80").unwrap().draw('1', 45, 90).unwrap();
        for (x, _, pixel) in bar.enumerate_pixels() {
            assert_eq!(pixel[0], if (17..28).contains(&x) { 255 } else { 0 });
        }
    }

    #[test]
    fn what_cannot_be_drawn_is_none() {
        let font = StrokeFont::builtin();
        assert_eq!(font.draw('a', 45, 90), None);
        assert_eq!(font.draw('A', 0, 90), None);
        assert_eq!(font.draw('A', 45, u32::MAX), None);
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        for (line, cause) in [
            ("A", "expected a character"),
            ("AB 10 0,0 1,1", "not one character"),
            ("A NaN 0,0 1,1", "not a number from 1 to 20"),
            ("A 10 0,0 900,1", "not a number from -20 to 60"),
            ("A 10 0,0 1", "not a point"),
            ("A 10 0,0", "two points"),
            ("A 10 0,0 ~1,1", "each side"),
            ("B 10 0,0 1,1", "drawn twice"),
        ] {
            let error = StrokeFont::parse(&format!("# A font\nB 9 0,0 5,5\n{line}")).unwrap_err();
            assert!(error.line == 3 && error.cause.contains(cause), "{line}: {error}");
        }
    }

    #[test]
    fn mutations_are_refused_or_drawn() {
        let lines =
            Vec::from_iter(include_str!("font.txt").lines().filter(|line| line.contains(';')));
        mutants::check(&lines, 2000, |bytes| {
            let Ok(font) = StrokeFont::parse(&String::from_utf8_lossy(bytes)) else { return false };
            assert!(font.characters().all(|character| font.draw(character, 4, 8).is_some()));
            true
        });
    }
}
