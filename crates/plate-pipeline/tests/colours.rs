//! Colours of plates painted from the layout table.

use image::{Rgb, RgbImage};
use plate_pipeline::layout::{Layout, Layouts};
use plate_pipeline::{Colour, Frame, Kind, Quad};

const WHITE: [u8; 3] = [235, 235, 230];
const BLACK: [u8; 3] = [25, 25, 28];
const BLUE: [u8; 3] = [15, 60, 170];
const YELLOW: [u8; 3] = [235, 185, 25];
const GREEN: [u8; 3] = [110, 210, 140];
const MARGIN: f32 = 40.0;

/// A plate of rings at a pixel a millimetre, on a red and grey car, in light of some colour.
fn paint(layout: &Layout, grounds: [[u8; 3]; 2], ink: [u8; 3], light: [f32; 3]) -> RgbImage {
    let [width, height] = layout.grid.size;
    RgbImage::from_fn((width + 2.0 * MARGIN) as u32, (height + 2.0 * MARGIN) as u32, |x, y| {
        let [x, y] = [x, y].map(|pixel| pixel as f32 - MARGIN);
        let inked = layout.grid.cells.iter().any(|cell| {
            let offset =
                |at: f32, axis: usize| (at - cell.corner[axis]) / cell.size[axis] * 2.0 - 1.0;
            (0.55..1.0).contains(&offset(x, 0).hypot(offset(y, 1)))
        });
        let paint = match () {
            () if y < 0.0 => [150, 40, 40],
            () if x < 0.0 || x > width || y > height => [90, 90, 90],
            () if inked => ink,
            () => grounds[usize::from(x > layout.grid.separator.unwrap().centre[0])],
        };
        Rgb([0, 1, 2].map(|channel| (f32::from(paint[channel]) * light[channel]) as u8))
    })
}

fn judge(frame: Frame, layout: &Layout) -> Colour {
    let corners = Quad::rectangle([MARGIN; 2], layout.grid.size.map(|side| side + MARGIN));
    Colour::judge(&frame, &corners, layout)
}

fn layout(kind: Kind) -> &'static Layout {
    Layouts::builtin().iter().find(|layout| layout.kind == kind).unwrap()
}

#[test]
fn each_colour_is_told_in_daylight_shade_dusk_and_lamplight() {
    let cases = [
        (Kind::Ordinary, [BLUE; 2], WHITE, Colour::Blue),
        (Kind::Ordinary, [YELLOW; 2], BLACK, Colour::Yellow),
        (Kind::Ordinary, [BLACK; 2], WHITE, Colour::Black),
        (Kind::TwoRow, [YELLOW; 2], BLACK, Colour::Yellow),
        (Kind::Motorcycle, [YELLOW; 2], BLACK, Colour::Yellow),
        (Kind::Motorcycle, [BLUE; 2], WHITE, Colour::Blue),
        (Kind::NewEnergy, [GREEN; 2], BLACK, Colour::Green),
        (Kind::LargeNewEnergy, [YELLOW, GREEN], BLACK, Colour::YellowGreen),
        (Kind::LargeNewEnergy, [GREEN; 2], BLACK, Colour::Green),
        (Kind::Police, [WHITE; 2], BLACK, Colour::White),
        (Kind::HongKong, [BLACK; 2], WHITE, Colour::Black),
        (Kind::Embassy, [BLACK; 2], WHITE, Colour::Black),
    ];
    for (kind, grounds, ink, colour) in cases {
        for light in [[1.0; 3], [0.65, 0.75, 0.9], [0.4; 3], [1.0, 0.9, 0.78]] {
            let picture = paint(layout(kind), grounds, ink, light);
            let judged = judge((&picture).try_into().unwrap(), layout(kind));
            assert_eq!(judged, colour, "{kind} in {light:?}");
        }
    }
}

#[test]
fn a_blue_plate_under_a_sodium_lamp_is_not_yellow() {
    let picture = paint(layout(Kind::Ordinary), [BLUE; 2], WHITE, [1.0, 0.8, 0.1]);
    assert_eq!(judge((&picture).try_into().unwrap(), layout(Kind::Ordinary)), Colour::Blue);
}

#[test]
fn a_grey_picture_has_no_colour_however_it_is_stored() {
    let layout = layout(Kind::Ordinary);
    let grey = image::imageops::grayscale(&paint(layout, [BLUE; 2], WHITE, [0.9; 3]));
    assert_eq!(judge((&grey).try_into().unwrap(), layout), Colour::Unknown);
    for tint in [[0; 3], [20, 0, 30]] {
        let pixel = |x, y| Rgb(tint.map(|tint: u8| grey[(x, y)][0] + tint));
        let stored = RgbImage::from_fn(grey.width(), grey.height(), pixel);
        assert_eq!(judge((&stored).try_into().unwrap(), layout), Colour::Unknown);
    }
}
