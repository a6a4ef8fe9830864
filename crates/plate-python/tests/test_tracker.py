import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import plate

FIXTURES = Path(__file__).parents[3] / "fixtures"
CAR, ROAD = (np.asarray(Image.open(FIXTURES / f"{name}.jpg")) for name in ("car", "none"))


def play(tracker, frames):
    """The number of the frame at which each record came, with the record."""
    return [
        (number, record)
        for number, frame in enumerate(frames)
        for record in tracker.update(frame, number / 10, order="rgb")
    ]


def test_a_vehicle_gets_one_record_when_it_has_left():
    [(number, record)] = play(plate.Tracker(patience=0.25), [CAR] * 5 + [ROAD] * 5)
    assert (number, record["first_s"], record["last_s"], record["frames"]) == (7, 0, 0.4, 5)
    assert record.keys() == plate.Vehicle.__required_keys__
    assert record["plates"][0]["text"] == "京A12345"
    assert plate.Reader().read(record["crop"])["plates"][0]["text"] == "京A12345"


def test_an_eager_tracker_answers_once_and_can_start_again():
    tracker = plate.Tracker(eager=True)
    for _ in range(2):
        assert len(play(tracker, [CAR] * 8)) == 1
        assert tracker.finish() == []


def test_a_lost_link_repeats_no_vehicle():
    tracker = plate.Tracker()
    play(tracker, [CAR] * 3)
    assert len(tracker.wait(5)) == 1
    assert tracker.update(CAR, 9, "rgb") == tracker.finish() == []


@pytest.mark.parametrize("refused", [False, True])
def test_the_readers_threshold_applies(refused):
    tracker = plate.Tracker(plate.Reader(threshold=1), refused=refused)
    play(tracker, [CAR] * 3)
    assert [record["plates"] for record in tracker.finish()] == [[]] * refused


def test_bad_input_is_named():
    tracker = plate.Tracker()
    with pytest.raises(ValueError, match="time"):
        tracker.update(CAR, math.nan, "rgb")
    with pytest.raises(ValueError, match="order"):
        tracker.update(CAR, 0)
    for frame in (None, b"bytes"):
        with pytest.raises(TypeError, match="frame"):
            tracker.update(frame, 0)
    with pytest.raises(ValueError, match="patience"):
        plate.Tracker(patience=0)
