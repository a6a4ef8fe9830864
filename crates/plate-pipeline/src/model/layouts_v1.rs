//! The layouts that every version 1 reader was trained for, which its file does not hold.
//!
//! This table is part of that format, and so is never changed. New layouts go in `layout/builtin.rs`.

use crate::layout::Colour::{Black, Blue, Green, White, Yellow, YellowGreen};
use crate::layout::{Band, Form, Grid, Kind, Layout, Layouts, Paint, Place, Route};

const PROVINCES: &str = "京津冀晋蒙辽吉黑沪苏浙皖闽赣鲁豫鄂湘粤桂琼渝川贵云藏陕甘青宁新";
const OFFICES: &str = "ABCDEFGHJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const SERIAL: &str = "0123456789ABCDEFGHJKLMNPQRSTUVWXYZ";
const ENERGY: &str = "ABCDEFGHJK";

const R: Place = Place::new(Route::Province, PROVINCES);
const L: Place = Place::new(Route::Office, OFFICES);
const S: Place = Place::new(Route::Serial, SERIAL);
const D: Place = Place::new(Route::Serial, DIGITS);
const E: Place = Place::new(Route::Serial, ENERGY);

const fn first(allowed: &'static str) -> Place {
    Place::new(Route::Province, allowed)
}

const fn last(allowed: &'static str) -> Place {
    Place::new(Route::Last, allowed)
}

fn forms() -> Vec<Vec<Band>> {
    let band = |columns, low, high| Band { columns, area: [low, high] };
    vec![
        vec![band(0..160, [-8.0 / 144.0, -2.0 / 44.0], [152.0 / 144.0, 46.0 / 44.0])],
        vec![band(0..48, [0.18, -0.01], [0.82, 0.42]), band(48..160, [0.01, 0.33], [1.0, 0.99])],
        vec![band(0..48, [0.13, -0.02], [0.87, 0.51]), band(48..160, [0.01, 0.42], [1.0, 1.01])],
    ]
}

#[rustfmt::skip]
fn layouts() -> Vec<Layout> {
    let one_row = |dot, lefts: [f32; 7]| {
        Grid::new(Form::ONE_ROW, [440.0, 140.0]).cells([45.0, 90.0], 25.0, &lefts).dot([dot, 70.0])
    };
    let ordinary = one_row(134.5, [15.5, 72.5, 151.5, 208.5, 265.5, 322.5, 379.5]);
    let police = one_row(77.5, [15.5, 94.5, 151.5, 208.5, 265.5, 322.5, 379.5]);
    let embassy = one_row(191.5, [15.5, 72.5, 129.5, 208.5, 265.5, 322.5, 379.5]);
    let consulate = one_row(248.5, [15.5, 72.5, 129.5, 186.5, 265.5, 322.5, 379.5]);
    let new_energy = Grid::new(Form::ONE_ROW, [480.0, 140.0])
        .cells([45.0, 90.0], 25.0, &[15.5])
        .cells([43.0, 90.0], 25.0, &[69.5, 161.5, 213.5, 265.5, 317.5, 369.5, 421.5])
        .emblem([137.0, 70.0], 12.5);
    let two_row = Grid::new(Form::TWO_ROW, [440.0, 220.0])
        .cells([80.0, 60.0], 15.0, &[110.0, 250.0])
        .cells([65.0, 110.0], 90.0, &[27.5, 107.5, 187.5, 267.5, 347.5])
        .dot([220.0, 45.0]);
    let motorcycle = Grid::new(Form::MOTORCYCLE, [220.0, 140.0])
        .cells([50.0, 50.0], 10.0, &[45.0, 125.0])
        .cells([30.0, 60.0], 70.0, &[15.0, 55.0, 95.0, 135.0, 175.0])
        .dot([110.0, 35.0]);

    let [yellow, green, yellow_green, white, black] =
        [Yellow, Green, YellowGreen, White, Black].map(|ground| [Paint::new(ground, 1.0)]);
    let civilian = [Paint::new(Blue, 70.0), Paint::new(Yellow, 25.0), Paint::new(Black, 5.0), Paint::new(White, 0.0)];
    let yellow_or_blue = [Paint::new(Yellow, 70.0), Paint::new(Blue, 30.0)];

    vec![
        Layout::new(Kind::Ordinary, 52.0, &ordinary, &civilian, &[R, L, S, S, S, S, last(SERIAL)]),
        Layout::new(Kind::NewEnergy, 11.0, &new_energy, &green, &[R, L, E, S, D, D, D, last(DIGITS)]),
        Layout::new(Kind::LargeNewEnergy, 4.5, &new_energy, &yellow_green, &[R, L, D, D, D, D, D, last(ENERGY)]),
        Layout::new(Kind::TwoRow, 9.0, &two_row, &yellow, &[R, L, S, S, S, S, last(SERIAL)]),
        Layout::new(Kind::Trailer, 2.5, &two_row, &yellow, &[R, L, S, S, S, S, last("挂")]),
        Layout::new(Kind::School, 2.5, &ordinary, &yellow, &[R, L, S, S, S, S, last("学")]),
        Layout::new(Kind::School, 1.3, &two_row, &yellow, &[R, L, S, S, S, S, last("学")]),
        Layout::new(Kind::Police, 4.5, &police, &white, &[R, L, S, S, S, S, last("警").red(0.85)]),
        Layout::new(Kind::HongKong, 1.3, &ordinary, &black, &[first("粤"), L, S, S, S, S, last("港")]),
        Layout::new(Kind::Macau, 1.3, &ordinary, &black, &[first("粤"), L, S, S, S, S, last("澳")]),
        Layout::new(Kind::Embassy, 1.3, &embassy, &black, &[D, D, D, D, D, D, last("使").red(0.4)]),
        Layout::new(Kind::Embassy, 1.3, &consulate, &black, &[first("使").red(0.4), D, D, D, D, D, last(DIGITS)]),
        Layout::new(Kind::Consulate, 1.3, &consulate, &black, &[R, D, D, D, D, S, last("领").red(0.4)]),
        Layout::new(Kind::Consulate, 1.3, &ordinary, &black, &[R, L, S, S, S, S, last("领").red(0.4)]),
        Layout::new(Kind::Motorcycle, 4.5, &motorcycle, &yellow_or_blue, &[R, L, S, S, S, S, last(SERIAL)]),
    ]
}

impl Layouts {
    /// The layouts of the models and checkpoints of format version 1.
    pub fn version_1() -> Self {
        let alphabets = [
            format!("{PROVINCES}使"),
            OFFICES.into(),
            SERIAL.into(),
            format!("{SERIAL}挂学警港澳使领"),
        ];
        Self::new(alphabets, forms(), layouts()).expect("the version 1 layouts are valid")
    }
}
