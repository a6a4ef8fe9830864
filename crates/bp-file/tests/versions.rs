//! A user's own types, through two format versions.

use bp_file::{Body, FormatError, ModelFile};
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct First {
    gain: u8,
}

impl ModelFile for First {
    const KIND: &'static str = "dial";
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Second {
    gain: u8,
    offset: u8,
}

impl ModelFile for Second {
    const KIND: &'static str = "dial";
    const VERSION: u32 = 2;

    fn migrate(old: Body) -> Result<Self, FormatError> {
        old.decode().map(|First { gain }| Self { gain, offset: 0 })
    }

    fn validate(&self) -> Result<(), String> {
        if self.gain > 0 { Ok(()) } else { Err("it has no gain".into()) }
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct WithoutMigration(u8);

impl ModelFile for WithoutMigration {
    const KIND: &'static str = "dial";
    const VERSION: u32 = 2;
}

fn refusal<T: ModelFile>(bytes: &[u8]) -> String {
    T::from_bytes(bytes).err().expect("the file is refused").to_string()
}

#[test]
fn a_type_with_only_a_kind_is_version_1() {
    let bytes = First { gain: 7 }.to_bytes().unwrap();
    let checksum = crc32fast::hash(b"\x04dial\x07").to_le_bytes();
    assert_eq!(bytes, [&b"BPMODEL\n\x01\0\0\0"[..], &checksum, b"\x04dial\x07"].concat());
    assert_eq!(First::from_bytes(&bytes).unwrap(), First { gain: 7 });
}

#[test]
fn an_older_version_is_migrated_and_then_validated() {
    let old = |gain| First { gain }.to_bytes().unwrap();
    assert_eq!(Second::from_bytes(&old(7)).unwrap(), Second { gain: 7, offset: 0 });
    assert!(refusal::<Second>(&old(0)).ends_with("it has no gain"));
    assert!(refusal::<WithoutMigration>(&old(7)).ends_with("its format version 1"));
}

#[test]
fn a_newer_or_wrong_version_is_refused() {
    let mut bytes = Second { gain: 7, offset: 1 }.to_bytes().unwrap();
    assert_eq!(Second::from_bytes(&bytes).unwrap(), Second { gain: 7, offset: 1 });
    assert!(refusal::<First>(&bytes).ends_with("version 2, and this release reads up to 1"));
    bytes[8] = 1;
    assert!(refusal::<Second>(&bytes).ends_with("there are bytes after its end"));
    bytes[8] = 0;
    assert!(refusal::<Second>(&bytes).ends_with("it has no format version"));
}
