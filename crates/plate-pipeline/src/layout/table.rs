//! The table of layouts that a model reads.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Band, Colour, Form, Layout, Route};
use crate::internals::shapes::STRIP;
use crate::internals::shapes::segmenter::{MAX_CLASSES, MAX_PLACES};
use crate::{Character, ModelError, Point};

/// Reading tries every layout, so a file must not hold a vast number.
const MAX_LAYOUTS: usize = 64;

/// The layouts that one model reads, with the alphabets of its nets.
///
/// ```
/// use plate_pipeline::{Kind, Model};
///
/// let model = Model::builtin();
/// assert_eq!(model.layouts().find("苏E1234挂").unwrap().kind, Kind::Trailer);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Layouts {
    alphabets: [String; 4],
    forms: Vec<Vec<Band>>,
    layouts: Vec<Arc<Layout>>,
    offices: BTreeMap<char, String>,
}

impl Layouts {
    /// A table of `layouts`, commonest first. `forms` has the bands of each [`Form`].
    ///
    /// Each [`Route`]'s alphabet begins with the one given, and gains any character that it lacks.
    pub fn new(
        mut alphabets: [String; 4],
        forms: Vec<Vec<Band>>,
        layouts: Vec<Layout>,
    ) -> Result<Self, ModelError> {
        require(layouts.len() <= MAX_LAYOUTS, "there are over 64 layouts")?;
        require(!forms.is_empty(), "there is no form")?;
        for (form, bands) in forms.iter().enumerate() {
            check_bands(bands)?;
            let is_used = layouts.iter().any(|layout| layout.grid.form == Form(form));
            require(is_used, "a form has no layout")?;
        }
        for layout in &layouts {
            check_layout(layout, &forms)?;
            for place in &layout.places {
                extend(&mut alphabets[place.route as usize], &place.allowed)?;
            }
        }
        let layouts = layouts.into_iter().map(Arc::new).collect();
        Ok(Self { alphabets, forms, layouts, offices: BTreeMap::new() })
    }

    /// Sets the office letters that each province is known to issue. One that is left out issues all.
    pub fn with_offices(self, offices: BTreeMap<char, String>) -> Self {
        Self { offices, ..self }
    }

    /// The office letters that provinces are known to issue.
    pub fn offices(&self) -> &BTreeMap<char, String> {
        &self.offices
    }

    /// This table with one more layout. Every character keeps its place in its alphabet.
    pub fn with(&self, layout: Layout) -> Result<Self, ModelError> {
        let layouts = self.iter().map(|known| Layout::clone(known)).chain([layout]);
        let table = Self::new(self.alphabets.clone(), self.forms.clone(), layouts.collect())?;
        Ok(table.with_offices(self.offices.clone()))
    }

    /// The layouts, commonest first.
    pub fn iter(&self) -> std::slice::Iter<'_, Arc<Layout>> {
        self.layouts.iter()
    }

    /// The layouts that allow `text`, commonest first.
    pub fn allowing<'a>(&'a self, text: &str) -> impl Iterator<Item = &'a Arc<Layout>> {
        self.iter().filter(move |layout| layout.allows(text))
    }

    /// The commonest layout that allows `text`.
    pub fn find(&self, text: &str) -> Option<&Arc<Layout>> {
        self.allowing(text).next()
    }

    /// The commonest layout of this form that allows `text`.
    pub fn find_in_form(&self, form: Form, text: &str) -> Option<&Arc<Layout>> {
        self.allowing(text).find(|layout| layout.grid.form == form)
    }

    /// The commonest layout of a form, or of all if the table has no such form.
    pub fn commonest(&self, form: Form) -> &Arc<Layout> {
        self.iter().find(|layout| layout.grid.form == form).unwrap_or(&self.layouts[0])
    }

    /// The characters that a route's net tells apart, in the order of its outputs.
    pub fn alphabet(&self, route: Route) -> &str {
        &self.alphabets[route as usize]
    }

    /// The bands of each form, in the order of the aligner's outputs.
    pub fn forms(&self) -> &[Vec<Band>] {
        &self.forms
    }

    /// The bands of a form, or of the first if the table has no such form.
    pub fn bands(&self, form: Form) -> &[Band] {
        self.forms.get(form.0).unwrap_or(&self.forms[0])
    }

    /// The band that shows a layout's cell. Panics if there is no such cell.
    pub fn band_of(&self, layout: &Layout, place: usize) -> &Band {
        let bands = self.bands(layout.grid.form);
        let centre = layout.grid.unit_cell(place).centre();
        bands.iter().find(|band| band.contains(centre)).unwrap_or(&bands[0])
    }
}

fn require(holds: bool, fault: &'static str) -> Result<(), ModelError> {
    if holds { Ok(()) } else { Err(ModelError::Layout(fault)) }
}

fn extend(alphabet: &mut String, characters: &str) -> Result<(), ModelError> {
    for character in characters.chars() {
        let is_sound = character.is_alphanumeric() && character != Character::HIDDEN;
        require(is_sound, "a character is no letter, digit or hanzi")?;
        if !alphabet.contains(character) {
            alphabet.push(character);
        }
        require(alphabet.chars().count() <= MAX_CLASSES, "a net has over 48 characters")?;
    }
    Ok(())
}

fn check_bands(bands: &[Band]) -> Result<(), ModelError> {
    let mut filled = 0;
    for Band { columns, area: [low, high] } in bands {
        require(columns.start == filled && !columns.is_empty(), "bands must lie end to end")?;
        let is_near_plate = |corner: &Point| corner.iter().all(|value| (-1.0..2.0).contains(value));
        require(is_near_plate(low) && is_near_plate(high), "a band is far off its plate")?;
        filled = columns.end;
    }
    require(filled == STRIP[0], "bands must fill the strip")
}

fn check_layout(layout: &Layout, forms: &[Vec<Band>]) -> Result<(), ModelError> {
    let Layout { grid, places, paints, weight, .. } = layout;
    let bands = forms.get(grid.form.0).ok_or(ModelError::Layout("its form is unknown"))?;
    require((2..=MAX_PLACES).contains(&places.len()), "it must have 2 to 8 places")?;
    require(places.len() == grid.cells.len(), "it must have a cell for each place")?;
    let is_plate_sized = grid.size.iter().all(|side| (50.0..=1000.0).contains(side));
    require(is_plate_sized, "its sides must be 50 to 1000 mm")?;
    for (index, place) in places.iter().enumerate() {
        require(
            (1..=4 * MAX_CLASSES).contains(&place.allowed.len()),
            "a place allows too few or too many characters",
        )?;
        let cell = grid.unit_cell(index);
        let is_on_plate = cell.0.as_flattened().iter().all(|value| (0.0..=1.0).contains(value));
        require(is_on_plate && cell.is_convex(), "a cell is empty or off its plate")?;
        require(bands.iter().any(|band| band.contains(cell.centre())), "a cell is in no band")?;
    }
    let is_painted = paints.iter().all(|paint| paint.ground != Colour::Unknown);
    require(is_painted && (1..=16).contains(&paints.len()), "it must have 1 to 16 colours")?;
    let mut weights = paints.iter().map(|paint| &paint.weight).chain([weight]);
    require(weights.all(|weight| (0.0..1e6).contains(weight)), "a weight is out of range")
}
