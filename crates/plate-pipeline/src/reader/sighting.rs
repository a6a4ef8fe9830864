use crate::Quad;
use crate::colour::ColourChances;
use crate::reading::Reading;

/// What was made of one aligned plate.
pub struct Sighting {
    pub quad: Quad,
    pub colours: ColourChances,
    pub reading: Reading,
    /// Whether the reading is worth reporting, and not mere guesses.
    pub is_legible: bool,
    /// Whether the reading alone shows that this is a plate, and not a fence or a line of lettering.
    pub reads_like_a_plate: bool,
}
