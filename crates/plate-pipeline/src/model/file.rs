//! Between a working [`Model`] and its stored form.

use bp_core::ModelFile;
use bp_core::file::{Body, FormatError};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Model, stored};
use crate::aligner::Aligner;
use crate::colour::ColourNet;
use crate::finder::Finder;
use crate::layout::{
    Band, Cell, Colour, Form, Grid, Ink, Kind, Layout, Layouts, Paint, Place, Route, Separator,
};
use crate::segmenter::{Nets, Segmenter};
use crate::{Calibration, ModelError};

impl Model {
    /// The model that is built into this crate.
    pub fn builtin() -> Self {
        Self::from_bytes(include_bytes!("../../models/default.model"))
            .expect("the built-in model is valid")
    }
}

impl ModelFile for Model {
    const KIND: &'static str = "plate reader";
    const VERSION: u32 = 2;

    /// A version 1 reader has no colour net, so it borrows the built-in one.
    fn migrate(old: Body) -> Result<Self, FormatError> {
        assemble(old.decode()?, Self::builtin().colour, Layouts::version_1())
            .map_err(|error| FormatError::Damaged(error.to_string()))
    }

    fn validate(&self) -> Result<(), String> {
        if self.calibration.is_valid() {
            Ok(())
        } else {
            Err("its calibration is out of range".into())
        }
    }
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Nets { trunk, cutter, routed } = self.segmenter.nets().clone();
        let nets = stored::Nets {
            finder: self.finder.net().clone(),
            aligner: self.aligner.net().clone(),
            trunk,
            cutter,
            routed,
            calibration_slope: self.calibration.slope,
            calibration_offset: self.calibration.offset,
        };
        stored::Reader {
            nets,
            colour: self.colour.net().clone(),
            layouts: store_layouts(self.layouts()),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored::Reader { nets, colour, layouts } = Deserialize::deserialize(deserializer)?;
        let model = load_layouts(layouts)
            .and_then(|layouts| assemble(nets, ColourNet::new(colour)?, layouts));
        model.map_err(serde::de::Error::custom)
    }
}

fn assemble(nets: stored::Nets, colour: ColourNet, layouts: Layouts) -> Result<Model, ModelError> {
    let stored::Nets { finder, aligner, trunk, cutter, routed, .. } = nets;
    Ok(Model {
        finder: Finder::new(finder)?,
        aligner: Aligner::new(aligner, &layouts)?,
        segmenter: Segmenter::new(Nets { trunk, cutter, routed }, layouts)?,
        colour,
        calibration: Calibration { slope: nets.calibration_slope, offset: nets.calibration_offset },
    })
}

fn store_layouts(layouts: &Layouts) -> stored::Layouts {
    let band = |band: &Band| stored::Band {
        columns: [band.columns.start, band.columns.end],
        area: band.area,
    };
    stored::Layouts {
        alphabets: Route::ALL.map(|route| layouts.alphabet(route).into()),
        forms: layouts.forms().iter().map(|bands| bands.iter().map(band).collect()).collect(),
        layouts: layouts.iter().map(|layout| store_layout(layout)).collect(),
        offices: layouts.offices().clone(),
    }
}

fn load_layouts(stored: stored::Layouts) -> Result<Layouts, ModelError> {
    let band = |&stored::Band { columns: [start, end], area }| Band { columns: start..end, area };
    let forms = stored.forms.iter().map(|bands| bands.iter().map(band).collect()).collect();
    let layouts = stored.layouts.into_iter().map(load_layout).collect::<Result<_, _>>()?;
    Ok(Layouts::new(stored.alphabets, forms, layouts)?.with_offices(stored.offices))
}

fn store_layout(Layout { kind, grid, places, paints, weight }: &Layout) -> stored::Layout {
    let cell = |(cell, place): (&Cell, &Place)| stored::Cell {
        corner: cell.corner,
        size: cell.size,
        route: place.route as usize,
        allowed: place.allowed.to_string(),
        red: place.red,
    };
    let paint = |paint: &Paint| stored::Paint {
        ground: paint.ground.name().into(),
        white_ink: paint.ink == Ink::White,
        weight: paint.weight,
    };
    stored::Layout {
        kind: kind.name().into(),
        weight: *weight,
        form: grid.form.0,
        size: grid.size,
        separator: grid.separator.map(|separator| (separator.centre, separator.radius)),
        cells: grid.cells.iter().zip(places).map(cell).collect(),
        paints: paints.iter().map(paint).collect(),
    }
}

fn load_layout(stored: stored::Layout) -> Result<Layout, ModelError> {
    let grid = Grid {
        form: Form(stored.form),
        size: stored.size,
        separator: stored.separator.map(|(centre, radius)| Separator { centre, radius }),
        cells: stored
            .cells
            .iter()
            .map(|cell| Cell { corner: cell.corner, size: cell.size })
            .collect(),
    };
    let place = |cell: stored::Cell| {
        let route = *Route::ALL.get(cell.route).ok_or(ModelError::Layout("a route is unknown"))?;
        Ok(Place { route, allowed: cell.allowed.into(), red: cell.red })
    };
    let paint = |paint: stored::Paint| {
        let ground =
            Colour::named(&paint.ground).ok_or(ModelError::Layout("a colour is unknown"))?;
        let ink = if paint.white_ink { Ink::White } else { Ink::Black };
        Ok(Paint { ground, ink, weight: paint.weight })
    };
    Ok(Layout {
        kind: Kind::named(&stored.kind).ok_or(ModelError::Layout("its kind is badly named"))?,
        grid,
        places: stored.cells.into_iter().map(place).collect::<Result<_, _>>()?,
        paints: stored.paints.into_iter().map(paint).collect::<Result<_, _>>()?,
        weight: stored.weight,
    })
}
