use std::fmt;

use serde::{Serialize, Serializer};

/// The colour of a plate's ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Colour {
    /// A small vehicle.
    Blue,
    /// A large vehicle, trailer, driving school or motorcycle.
    Yellow,
    /// A small new-energy vehicle, a tractor or an airport vehicle.
    Green,
    /// Yellow behind the first two characters, then green: a large new-energy vehicle.
    YellowGreen,
    /// The police, the forces, and fire and rescue.
    White,
    /// Hong Kong, Macau, an embassy or a consulate.
    Black,
    /// The picture is grey.
    Unknown,
}

impl Colour {
    /// The colours that plates come in.
    pub const GROUNDS: [Self; 6] =
        [Self::Blue, Self::Yellow, Self::Green, Self::YellowGreen, Self::White, Self::Black];

    /// The ground that has this name in records.
    pub fn named(name: &str) -> Option<Self> {
        Self::GROUNDS.into_iter().find(|colour| colour.name() == name)
    }

    /// The name in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::Blue => "blue",
            Self::Yellow => "yellow",
            Self::Green => "green",
            Self::YellowGreen => "yellow-green",
            Self::White => "white",
            Self::Black => "black",
            Self::Unknown => "unknown",
        }
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Serialize for Colour {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
