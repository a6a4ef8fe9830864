import multiprocessing
import os
import pickle
import shutil
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import plate

ROOT = Path(__file__).parents[3]
CAR = ROOT / "fixtures/car.jpg"
RGB = np.asarray(Image.open(CAR))
BGR = RGB[..., ::-1].copy()
READER = plate.Reader()


def answers(record):
    return [(found["text"], found["colour"]) for found in record["plates"]]


def with_alpha(pixels):
    return np.dstack([pixels, pixels[..., 0]])


@pytest.mark.parametrize("kind", [str, Path, bytes, bytearray, memoryview, np.array])
def test_reads_files_and_their_bytes(kind):
    record = READER.read(kind(CAR if kind in (str, Path) else bytearray(CAR.read_bytes())))
    assert answers(record) == [("京A12345", "blue")]
    assert record["file"] == (str(CAR) if kind in (str, Path) else "-")


def test_types_describe_the_record():
    record = READER.read(CAR)
    assert record.keys() == plate.Record.__required_keys__
    assert record["plates"][0].keys() == plate.Plate.__required_keys__
    assert record["plates"][0]["characters"][0].keys() == plate.Character.__required_keys__


@pytest.mark.parametrize(
    ("pixels", "order"),
    [
        (BGR, "BGR"),
        (BGR[..., ::-1], "rgb"),
        (RGB[..., ::-1], "bgr"),
        (with_alpha(RGB), "rgb"),
        (with_alpha(BGR), "bgr"),
        (with_alpha(RGB)[..., :3], "rgb"),
        (np.pad(RGB, [(3, 0), (5, 0), (0, 0)])[3:, 5:], "rgb"),
        (np.pad(BGR, [(3, 0), (5, 0), (0, 0)])[3:, 5:, ::-1], "rgb"),
        (np.asfortranarray(RGB), "rgb"),
        (RGB[::-1].copy()[::-1], "rgb"),
    ],
)
def test_every_layout_of_an_array_reads_alike(pixels, order):
    record = READER.read(pixels, order)
    assert answers(record) == [("京A12345", "blue")]
    assert record["plates"] == READER.read(RGB, "rgb")["plates"]


def test_grey_arrays_need_no_order():
    grey = np.asarray(Image.open(CAR).convert("L"))
    for pixels in [grey, grey[..., None], np.dstack([grey, grey])[..., 0]]:
        assert answers(READER.read(pixels)) == [("京A12345", "unknown")]


@pytest.mark.parametrize("shape", [(1, 1, 3), (10_000, 1, 3), (1, 10_000, 3), (1, 1)])
def test_the_thinnest_arrays_are_read(shape):
    pixels = np.zeros(shape, np.uint8)
    for view in [pixels, pixels[..., ::-1], pixels[::-1], np.broadcast_to(pixels[:1], shape)]:
        record = READER.read(view, "rgb")
        assert (record["height"], record["width"], record["plates"]) == (*shape[:2], [])


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse such names")
def test_odd_names_stay_whole(tmp_path):
    name = os.fsencode(tmp_path / "车") + b"\xff.jpg"
    record = READER.read(shutil.copy(CAR, os.fsdecode(name)))
    assert bytes(record["file_bytes"]) == name


@pytest.mark.parametrize(
    ("picture", "order", "error", "message"),
    [
        ("missing.jpg", None, FileNotFoundError, "No such file or directory: 'missing.jpg'"),
        (ROOT, None, IsADirectoryError, "directory"),
        (ROOT / "Cargo.toml", None, plate.PictureError, "Cargo.toml: not a picture"),
        (b"", None, plate.PictureError, "empty"),
        (bytearray(CAR.read_bytes()[:2000]), None, plate.PictureError, "truncated"),
        (None, None, TypeError, "not NoneType"),
        (RGB, None, ValueError, "needs order='bgr'"),
        (RGB, "yuv", ValueError, "not 'yuv'"),
        (RGB / 255, "rgb", TypeError, "uint8"),
        (RGB.transpose(2, 0, 1), "rgb", ValueError, "shape"),
        (RGB[:0], "rgb", plate.PictureError, "no pixels"),
        (np.broadcast_to(np.uint8(0), (10**6, 10**6)), None, plate.PictureError, "too large"),
        (np.broadcast_to(np.uint8(0), (11_000, 11_000)), None, plate.PictureError, "megapixels"),
        (np.broadcast_to(np.uint8(0), 10**10), None, plate.PictureError, "400 MiB"),
    ],
)
def test_bad_input_raises_ordinary_errors(picture, order, error, message):
    with pytest.raises(error, match=message) as raised:
        READER.read(picture, order)
    assert type(pickle.loads(pickle.dumps(raised.value))) is error


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"threshold": 85}, ValueError),
        ({"threshold": float("nan")}, ValueError),
        ({"model": "missing.model"}, FileNotFoundError),
        ({"model": CAR}, ValueError),
        ({"model": b"junk"}, ValueError),
    ],
)
def test_bad_options_raise(options, error):
    with pytest.raises(error):
        plate.Reader(**options)


def test_a_pickle_carries_its_model_and_threshold(tmp_path):
    model = Path(shutil.copy(ROOT / "crates/plate-pipeline/models/default.model", tmp_path))
    pickled = pickle.dumps(plate.Reader(model, threshold=1))
    model.unlink()
    reader = pickle.loads(pickled)
    assert reader.threshold == 1
    assert reader.read(CAR)["refused"][0]["text"] == "京A12345"
    assert len(pickle.dumps(plate.Reader("classic"))) < 100


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_protocol_pickles(protocol):
    assert pickle.loads(pickle.dumps(plate.Reader(threshold=0.5), protocol)).threshold == 0.5


def test_reads_in_other_processes():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert answers(pool.apply(READER.read, [CAR])) == [("京A12345", "blue")]


@pytest.mark.parametrize("arguments", [[str(CAR)], [RGB, "rgb"]])
def test_other_threads_run_during_a_read(arguments):
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    READER.read(*arguments)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now only a call that releases the GIL lets the other run.
    try:
        other.start()
        go.set()
        assert any(READER.read(*arguments) and ran for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()
