use std::fmt;

use arrayvec::ArrayString;
use serde::{Serialize, Serializer};

/// What a plate is issued for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Seven characters in one row.
    Ordinary,
    /// A small new-energy vehicle.
    NewEnergy,
    /// A large new-energy vehicle.
    LargeNewEnergy,
    /// The rear plate of a lorry or bus.
    TwoRow,
    /// Ends in 挂.
    Trailer,
    /// Ends in 学.
    School,
    /// Ends in 警.
    Police,
    /// Ends in 港.
    HongKong,
    /// Ends in 澳.
    Macau,
    /// Begins or ends with 使.
    Embassy,
    /// Ends in 领.
    Consulate,
    /// A motorcycle.
    Motorcycle,
    /// The army: two letters and five digits.
    Military,
    /// Begins with WJ.
    ArmedPolice,
    /// A farm vehicle.
    Tractor,
    /// Begins with 民航: a vehicle inside an airport.
    CivilAviation,
    /// Has 应急: fire and rescue.
    Emergency,
    /// A kind that only a model file knows: see [`Self::named`].
    Other(ArrayString<24>),
}

const NAMES: [(Kind, &str); 17] = [
    (Kind::Ordinary, "ordinary"),
    (Kind::NewEnergy, "new-energy"),
    (Kind::LargeNewEnergy, "large-new-energy"),
    (Kind::TwoRow, "two-row"),
    (Kind::Trailer, "trailer"),
    (Kind::School, "school"),
    (Kind::Police, "police"),
    (Kind::HongKong, "hong-kong"),
    (Kind::Macau, "macau"),
    (Kind::Embassy, "embassy"),
    (Kind::Consulate, "consulate"),
    (Kind::Motorcycle, "motorcycle"),
    (Kind::Military, "military"),
    (Kind::ArmedPolice, "armed-police"),
    (Kind::Tractor, "tractor"),
    (Kind::CivilAviation, "civil-aviation"),
    (Kind::Emergency, "emergency"),
];

impl Kind {
    /// The kind that has this name in records.
    ///
    /// A new name is a lower-case letter and up to 23 more letters, digits or hyphens, so that it
    /// needs no quoting in any format.
    pub fn named(name: &str) -> Option<Self> {
        if let Some(&(kind, _)) = NAMES.iter().find(|(_, known)| *known == name) {
            return Some(kind);
        }
        let is_plain = name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        ArrayString::from(name).ok().filter(|_| is_plain).map(Self::Other)
    }

    /// The name in records.
    pub fn name(&self) -> &str {
        match self {
            Self::Other(name) => name,
            known => NAMES.iter().find(|(kind, _)| kind == known).map_or("", |(_, name)| name),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
