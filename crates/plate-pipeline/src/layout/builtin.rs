//! The layouts that a new model is trained to read. No two of one form allow the same text.

use std::sync::LazyLock;

use super::Colour::{Black, Blue, Green, White, Yellow, YellowGreen};
use super::offices::OFFICES_ISSUED;
use super::{
    Band, DIGITS, Form, Grid, Ink, Kind, Layout, Layouts, OFFICES, PROVINCES, Paint, Place, Route,
    SERIAL,
};

/// The first letter of a small new-energy vehicle's serial. L to T came in 2026.
const SMALL_ENERGY: &str = "ABCDEFGHJKLMNPQRST";
/// The last letter of a large one's.
const LARGE_ENERGY: &str = "ABCDEFGHJK";
/// A military plate's first letter. W would begin an armed-police one.
const MILITARY: &str = "ABCDEFGHJKLMNPQRSTUVXYZ";
/// The last character of an armed-police plate of 2012.
const ARMED_POLICE: &str = "0123456789BDHJSTX";

const R: Place = Place::new(Route::Province, PROVINCES);
const L: Place = Place::new(Route::Office, OFFICES);
const S: Place = Place::new(Route::Serial, SERIAL);
const D: Place = Place::new(Route::Serial, DIGITS);
const E: Place = Place::new(Route::Serial, SMALL_ENERGY);

const fn first(allowed: &'static str) -> Place {
    Place::new(Route::Province, allowed)
}

const fn letter(allowed: &'static str) -> Place {
    Place::new(Route::Office, allowed)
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
        vec![
            band(0..64, [0.03, 0.02], [0.7, 0.49]),
            band(64..128, [0.03, 0.44], [0.7, 0.91]),
            band(128..160, [0.69, 0.15], [0.98, 0.95]),
        ],
    ]
}

/// The two rows of a lorry's rear plate.
fn two_row() -> Grid {
    Grid::new(Form::TWO_ROW, [440.0, 220.0])
        .cells([80.0, 60.0], 15.0, &[110.0, 250.0])
        .cells([65.0, 110.0], 90.0, &[27.5, 107.5, 187.5, 267.5, 347.5])
        .dot([220.0, 45.0])
}

/// A motorcycle's plate, whose top row has characters at `lefts`.
fn motorcycle(lefts: &[f32]) -> Grid {
    Grid::new(Form::MOTORCYCLE, [220.0, 140.0]).cells([50.0, 50.0], 10.0, lefts).cells(
        [30.0, 60.0],
        70.0,
        &[15.0, 55.0, 95.0, 135.0, 175.0],
    )
}

#[rustfmt::skip]
fn civilian() -> Vec<Layout> {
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
    let two_row = two_row();
    let tractor = Grid::new(Form::TWO_ROW, [300.0, 165.0])
        .cells([45.0, 45.0], 12.0, &[65.0])
        .cells([30.0, 45.0], 12.0, &[160.0, 205.0])
        .cells([45.0, 90.0], 65.0, &[13.5, 70.5, 127.5, 184.5, 241.5]);

    let [yellow, green, yellow_green, white, black] =
        [Yellow, Green, YellowGreen, White, Black].map(|ground| [Paint::new(ground, 1.0)]);
    // Some older official plates are white.
    let usual = [Paint::new(Blue, 62.0), Paint::new(Yellow, 30.0), Paint::new(Black, 8.0), Paint::new(White, 0.0)];
    let mostly_yellow = [Paint::new(Yellow, 92.0), Paint::new(Blue, 4.0), Paint::new(Black, 4.0)];
    let dark_green = [Paint { ground: Green, ink: Ink::White, weight: 1.0 }];

    vec![
        Layout::new(Kind::Ordinary, 50.0, &ordinary, &usual, &[R, L, S, S, S, S, last(SERIAL)]),
        Layout::new(Kind::NewEnergy, 10.0, &new_energy, &green, &[R, L, E, S, D, D, D, last(DIGITS)]),
        Layout::new(Kind::LargeNewEnergy, 4.0, &new_energy, &yellow_green, &[R, L, D, D, D, D, D, last(LARGE_ENERGY)]),
        Layout::new(Kind::TwoRow, 8.0, &two_row, &mostly_yellow, &[R, L, S, S, S, S, last(SERIAL)]),
        Layout::new(Kind::Trailer, 2.2, &two_row, &yellow, &[R, L, S, S, S, S, last("挂")]),
        Layout::new(Kind::School, 2.0, &ordinary, &yellow, &[R, L, S, S, S, S, last("学")]),
        Layout::new(Kind::School, 0.8, &two_row, &yellow, &[R, L, S, S, S, S, last("学")]),
        Layout::new(Kind::Police, 3.0, &police, &white, &[R, L, S, S, S, S, last("警").red(0.97)]),
        Layout::new(Kind::HongKong, 1.3, &ordinary, &black, &[first("粤"), L, S, S, S, S, last("港")]),
        Layout::new(Kind::Macau, 1.3, &ordinary, &black, &[first("粤"), L, S, S, S, S, last("澳")]),
        Layout::new(Kind::Embassy, 1.0, &embassy, &black, &[D, D, D, D, D, D, last("使").red(0.4)]),
        Layout::new(Kind::Embassy, 1.0, &consulate, &black, &[first("使").red(0.6), D, D, D, D, D, last(DIGITS)]),
        Layout::new(Kind::Consulate, 1.0, &consulate, &black, &[R, D, D, D, D, S, last("领").red(0.4)]),
        Layout::new(Kind::Consulate, 1.0, &ordinary, &black, &[R, L, S, S, S, S, last("领").red(0.6)]),
        Layout::new(Kind::Tractor, 2.5, &tractor, &dark_green, &[R, D, D, S, D, D, D, last(DIGITS)]),
        Layout::new(Kind::CivilAviation, 1.4, &ordinary, &dark_green, &[first("民"), letter("航"), S, S, S, S, last(SERIAL)]),
    ]
}

/// The army, the armed police, and fire and rescue. Their cells are from photos and open
/// generators, and not from a standard.
#[rustfmt::skip]
fn services() -> Vec<Layout> {
    let one_row = || Grid::new(Form::ONE_ROW, [480.0, 140.0]);
    let two_rows = || Grid::new(Form::TWO_ROW, [440.0, 220.0]);
    let military = one_row().cells([49.0, 83.0], 32.0, &[22.0, 82.0, 172.0, 231.0, 291.0, 350.0, 410.0]).dot([150.0, 74.0]);
    let wj_2012 = |lefts| one_row().cells([40.0, 90.0], 25.0, &[15.0, 59.0]).cells([48.0, 90.0], 25.0, lefts);
    let provincial = wj_2012(&[105.0, 196.0, 250.0, 304.0, 358.0, 412.0]).dot([174.0, 70.0]);
    let headquarters = wj_2012(&[196.0, 250.0, 304.0, 358.0, 412.0]).dot([145.0, 70.0]);
    let provincial_rear = two_rows()
        .cells([40.0, 61.0], 29.0, &[94.0, 138.0])
        .cells([70.0, 61.0], 29.0, &[263.0])
        .cells([70.0, 87.0], 106.0, &[23.0, 101.0, 180.0, 260.0, 339.0])
        .emblem([220.0, 59.0], 12.0);
    let wj_2019 = one_row()
        .cells([40.0, 78.0], 34.0, &[23.0, 67.0])
        .cells([43.0, 78.0], 34.0, &[146.0, 199.0, 253.0, 306.0, 360.0, 414.0])
        .dot([125.0, 75.0]);
    let wj_2019_rear = two_rows()
        .cells([48.0, 64.0], 18.0, &[99.0, 152.0])
        .cells([56.0, 64.0], 18.0, &[263.0])
        .cells([63.0, 98.0], 98.0, &[22.0, 102.0, 182.0, 263.0, 344.0])
        .dot([230.0, 50.0]);
    let emergency = one_row().cells([44.0, 88.0], 28.0, &[13.0, 92.0, 146.0, 202.0, 256.0, 311.0, 367.0, 421.0]).dot([75.0, 71.0]);

    let white = [Paint::new(White, 1.0)];
    let [w, j] = ["W", "J"].map(|allowed| letter(allowed).red(1.0));
    let [ying, ji] = ["应", "急"].map(|allowed| last(allowed).red(1.0));
    let army = [letter(MILITARY).red(1.0), L.red(0.5), D, D, D, D, last(DIGITS)];
    let of_2012 = [w.clone(), j.clone(), R.red(0.5), D, D, D, D, last(ARMED_POLICE).red(0.3)];
    let of_2019 = [w.clone(), j.clone(), L.red(0.6), D, D, D, D, last(DIGITS)];

    vec![
        Layout::new(Kind::Military, 3.0, &military, &white, &army),
        Layout::new(Kind::Military, 1.0, &two_row(), &white, &army),
        Layout::new(Kind::ArmedPolice, 1.5, &provincial, &white, &of_2012),
        Layout::new(Kind::ArmedPolice, 1.0, &provincial_rear, &white, &of_2012),
        Layout::new(Kind::ArmedPolice, 1.3, &wj_2019, &white, &of_2019),
        Layout::new(Kind::ArmedPolice, 1.0, &wj_2019_rear, &white, &of_2019),
        Layout::new(Kind::ArmedPolice, 0.6, &headquarters, &white, &[w, j, D, D, D, D, last(ARMED_POLICE).red(0.3)]),
        Layout::new(Kind::Emergency, 1.4, &emergency, &white, &[R, letter("XS").red(0.5), D, D, D, D, ying.clone(), ji.clone()]),
        Layout::new(Kind::Emergency, 0.5, &emergency, &white, &[R, D, D, D, D, D, ying.clone(), ji.clone()]),
        Layout::new(Kind::Emergency, 0.6, &motorcycle(&[45.0, 125.0]), &white, &[ying, ji, R, D, D, D, last("XS")]),
    ]
}

#[rustfmt::skip]
fn motorcycles() -> Vec<Layout> {
    let usual = motorcycle(&[45.0, 125.0]).dot([110.0, 35.0]);
    let embassy = Grid::new(Form::EMBASSY_MOTORCYCLE, [220.0, 140.0])
        .cells([35.0, 48.0], 11.5, &[15.0, 62.5, 110.0])
        .cells([35.0, 48.0], 69.5, &[15.0, 62.5, 110.0])
        .cells([45.0, 90.0], 32.0, &[160.0]);

    let [yellow, white, black] = [Yellow, White, Black].map(|ground| [Paint::new(ground, 1.0)]);
    let yellow_or_blue = [Paint::new(Yellow, 70.0), Paint::new(Blue, 30.0)];

    vec![
        Layout::new(Kind::Motorcycle, 3.0, &usual, &yellow_or_blue, &[R, L, S, S, S, S, last(SERIAL)]),
        Layout::new(Kind::School, 0.6, &usual, &yellow, &[R, L, S, S, S, S, last("学")]),
        Layout::new(Kind::Police, 0.7, &usual, &white, &[R, L, S, S, S, S, last("警").red(0.97)]),
        Layout::new(Kind::Embassy, 0.9, &embassy, &black, &[D, D, D, D, D, D, last("使")]),
        Layout::new(Kind::Embassy, 0.4, &motorcycle(&[85.0]), &black, &[first("使").red(0.8), D, D, D, D, last(DIGITS)]),
        Layout::new(Kind::Consulate, 0.6, &usual, &black, &[R, last("领"), D, D, D, D, last(SERIAL)]),
        Layout::new(Kind::Consulate, 0.4, &usual, &black, &[R, L, S, S, S, S, last("领").red(0.8)]),
    ]
}

impl Layouts {
    /// Every layout that this release knows. A saved model may hold fewer or more.
    pub fn builtin() -> &'static Self {
        static BUILTIN: LazyLock<Layouts> = LazyLock::new(|| {
            let layouts = [civilian(), services(), motorcycles()].concat();
            let offices = OFFICES_ISSUED.map(|(province, letters)| (province, letters.into()));
            let table = Layouts::new(Default::default(), forms(), layouts);
            table.expect("the built-in layouts are valid").with_offices(offices.into())
        });
        &BUILTIN
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_find_their_kinds() {
        let cases = [
            ("京O12B45", Some(Kind::Ordinary)),
            ("沪AFA1234", Some(Kind::NewEnergy)),
            ("粤B12345D", Some(Kind::LargeNewEnergy)),
            ("苏E1234挂", Some(Kind::Trailer)),
            ("粤Z1234港", Some(Kind::HongKong)),
            ("123456使", Some(Kind::Embassy)),
            ("使123456", Some(Kind::Embassy)),
            ("沪12345领", Some(Kind::Consulate)),
            ("粤AP06459", Some(Kind::NewEnergy)),
            ("KG01013", Some(Kind::Military)),
            ("WJ粤6788B", Some(Kind::ArmedPolice)),
            ("WJD44011", Some(Kind::ArmedPolice)),
            ("WJ12345", Some(Kind::ArmedPolice)),
            ("皖01A2768", Some(Kind::Tractor)),
            ("民航B9016", Some(Kind::CivilAviation)),
            ("桂X6022应急", Some(Kind::Emergency)),
            ("京领1234B", Some(Kind::Consulate)),
            ("粤B12345P", None),
            ("京A1234O", None),
            ("京I12345", None),
            ("京A123456", None),
            ("京A1234", None),
        ];
        for (text, kind) in cases {
            assert_eq!(Layouts::builtin().find(text).map(|layout| layout.kind), kind, "{text}");
        }
    }
}
