use unicode_normalization::UnicodeNormalization;

/// The value in a map of a pixel that has no class.
pub const NO_DATA: u8 = 255;

/// The most classes, and the highest value of one. The last palette entries are reserved for a PNG's legend.
pub const MAX_CLASSES: usize = 250;

/// The colours that readers of maps expect, for the first class whose name has one of the words.
const CUSTOMARY: [(&[&str], [u8; 3]); 6] = [
    (&["water", "river", "lake", "sea", "水", "河"], [49, 104, 200]),
    (&["forest", "woodland", "trees", "林"], [28, 112, 54]),
    (&["grass", "grassland", "pasture", "草"], [150, 200, 90]),
    (&["crop", "crops", "cropland", "耕", "田"], [240, 205, 70]),
    (&["urban", "built", "城"], [200, 50, 50]),
    (&["snow", "ice", "雪"], [225, 240, 250]),
];

/// Colours for other classes, far from those above and from each other.
const PLAIN: [[u8; 3]; 8] = [
    [230, 150, 60],
    [140, 80, 160],
    [110, 70, 35],
    [240, 150, 190],
    [70, 200, 200],
    [128, 128, 128],
    [215, 200, 160],
    [30, 30, 70],
];

/// A kind of land cover, as a map shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    /// Its name in the labels.
    pub name: String,
    /// Its pixels' value.
    pub value: u8,
    /// Its red, green and blue.
    pub colour: [u8; 3],
}

impl Class {
    /// Classes for distinct names. Whole numbers up to 250 are their own values, and other names
    /// count from 1 in alphabetical order.
    pub(crate) fn all(names: &[&str]) -> Vec<Self> {
        let own_value = |name: &str| {
            name.parse::<u8>()
                .ok()
                .filter(|&value| usize::from(value) <= MAX_CLASSES && value.to_string() == name)
        };
        let numbered = names.iter().all(|name| own_value(name).is_some());
        let mut names = names.to_vec();
        names.sort_by_key(|name| (name.parse::<i64>().ok(), key(name)));
        let mut customary = CUSTOMARY.to_vec();
        let mut plain = PLAIN.into_iter().chain((1u32..).map(|index| {
            let [red, green, blue, _] = index.wrapping_mul(0x9E37_79B9).to_be_bytes();
            [red, green, blue]
        }));
        let class = |(name, place): (&str, u8)| {
            let key = key(name);
            let has = |word: &&str| {
                key.split(' ').any(|part| part == *word) || !word.is_ascii() && key.contains(word)
            };
            // "non forest" is no forest.
            let custom =
                customary.iter().position(|(words, _)| words.iter().any(has) && !has(&"non"));
            let colour = custom.map(|index| customary.remove(index).1).or_else(|| plain.next());
            let value = own_value(name).filter(|_| numbered).unwrap_or(place);
            Self { name: name.into(), value, colour: colour.unwrap_or_default() }
        };
        names.into_iter().zip(1..).map(class).collect()
    }
}

/// What class names are compared by: `Fallen dry.` and `fallen_dry` are one class, as are `2` and `2.0`.
pub(crate) fn key(name: &str) -> String {
    let name: String = name.nfkc().collect();
    let name = name.trim_end_matches(['.', '。', '\0']);
    name.parse::<f64>().map_or_else(|_| sheet::name_key(name), |number| number.to_string())
}
