//! The faults of a WebP file that its decoder misnames or does not survive.

use super::{PictureError, check_memory};

/// The bytes that place and time a frame of an animation, before its own chunks.
const FRAME_HEADER: usize = 16;

pub(super) fn check(bytes: &[u8]) -> Result<(), PictureError> {
    // The length leaves out its own 8 bytes, and may count one of padding.
    if bytes.len() < number(&bytes[4..8]).saturating_add(7) {
        return Err(PictureError::Truncated);
    }
    let Some((_, frame)) = chunks(&bytes[12..]).find(|(name, _)| *name == b"ANMF") else {
        return Ok(());
    };
    let Some((header, parts)) = frame.split_at_checked(FRAME_HEADER) else { return Ok(()) };
    // An animation is drawn on a canvas, frame by frame.
    let pixels = |sides: &[u8]| (number(&sides[..3]) + 1).saturating_mul(number(&sides[3..]) + 1);
    let canvas = pixels(&bytes[24..30]).saturating_mul(4);
    check_memory(bytes, canvas, canvas.saturating_mul(2))?;
    // The decoder panics if the colours that follow an alpha plane are not of the frame's size.
    let mut parts = chunks(parts);
    if let Some((b"ALPH", _)) = parts.next() {
        let coded = parts.next().and_then(|(_, colours)| colours.get(6..10)).unwrap_or_default();
        let sides = header[6..12].chunks(3).map(|side| number(side) + 1);
        if !sides.eq(coded.chunks(2).map(|side| number(side) & 0x3FFF)) {
            return Err(PictureError::Damaged("a frame's sizes do not agree".into()));
        }
    }
    Ok(())
}

/// Each chunk's name and content.
fn chunks(mut bytes: &[u8]) -> impl Iterator<Item = (&[u8; 4], &[u8])> {
    std::iter::from_fn(move || {
        let (name, rest) = bytes.split_first_chunk()?;
        let (length, rest) = rest.split_at_checked(4)?;
        let length = number(length).min(rest.len());
        bytes = rest.get(length.next_multiple_of(2)..).unwrap_or_default();
        Some((name, &rest[..length]))
    })
}

fn number(little_endian: &[u8]) -> usize {
    little_endian.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
}
