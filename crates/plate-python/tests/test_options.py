import pickle
from pathlib import Path

import pytest

import plate

SEVERAL = Path(__file__).parents[3] / "fixtures/several.jpg"


def texts(reader):
    return [found["text"] for found in reader.read(SEVERAL)["plates"]]


@pytest.mark.parametrize(
    "region", ["480,0,480,320", (480, 0, 480, 320), [(480, 0), (960, 0), (960, 320), (480, 320)]]
)
def test_a_region_is_text_a_box_or_corners(region):
    assert texts(plate.Reader(region=region)) == ["鲁H7K208"]


def test_options_survive_pickling():
    reader = plate.Reader(home=["川A", "渝"], region=(0, 0, 480, 320), min_width=100, rotate=None)
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert texts(pickle.loads(pickle.dumps(reader, protocol))) == ["京A12345"]


def test_rotate_turns_the_picture():
    record = plate.Reader(rotate=90).read(SEVERAL)
    assert (record["width"], record["height"]) == (320, 1440)


@pytest.mark.parametrize(
    "options", [{"home": "房"}, {"region": (1, 2, 3)}, {"min_width": 0}, {"rotate": -90}]
)
def test_a_bad_value_names_its_option(options):
    with pytest.raises(ValueError, match=next(iter(options)).replace("_", "-")):
        plate.Reader(**options)


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="regoin"):
        plate.Reader(regoin=(0, 0, 9, 9))
