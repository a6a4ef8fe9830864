"""Reads Chinese licence plates.

import plate

for found in plate.Reader().read("car.jpg")["plates"]:
    print(found["text"], found["confidence"])
"""

from typing import NotRequired, TypedDict

from ._native import PictureError, Reader, Tracker, __version__

__all__ = [
    "Character",
    "Guess",
    "PictureError",
    "Plate",
    "Reader",
    "Record",
    "Tracker",
    "Vehicle",
    "__version__",
]


class Guess(TypedDict):
    """A character that a place may hold instead of the best guess."""

    char: str
    confidence: float


class Character(TypedDict):
    """One character of a plate. It is "?" if it cannot be seen."""

    char: str
    confidence: float
    alternatives: NotRequired[list[Guess]]


class Plate(TypedDict):
    """One reading. Its corners are [x, y], clockwise from top left. A refusal has a reason."""

    text: str
    confidence: float
    kind: str
    colour: str
    colour_confidence: float
    corners: list[list[float]]
    characters: list[Character]
    reason: NotRequired[str]
    code: NotRequired[str]


class Record(TypedDict):
    """What was read in one picture: a line of `plate read --format jsonl`."""

    file: str
    file_bytes: NotRequired[list[int]]
    width: int
    height: int
    decode_ms: float
    read_ms: float
    plates: list[Plate]
    refused: list[Plate]


class Vehicle(Record):
    """A line of `plate video --format jsonl`, and the mean of the plate's views as a JPEG file."""

    first_s: float
    last_s: float
    best_s: float
    frames: int
    crop: bytes
