from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lookalike.errors import InvalidInputError
from lookalike.images.crop import in_pixels, parse_crop
from lookalike.images.decode import decoded
from tests.pictures import logo, saved


def decode_crop(data, crop):
    with decoded(data, crop) as picture:
        return picture


@given(
    st.text()
    | st.lists(st.floats() | st.floats(0, 1) | st.integers(0, 99)).map(
        lambda e: ",".join(map(str, e))
    )
)
def test_any_text_is_a_box_within_the_image_or_is_refused(text):
    with suppress(InvalidInputError):
        left, top, right, bottom = in_pixels(parse_crop(text), 90, 60)
        assert 0 <= left < right <= 90
        assert 0 <= top < bottom <= 60


@given(st.lists(st.floats(0, 1), min_size=4, max_size=4, unique=True).map(sorted))
def test_fractions_in_order_always_give_some_pixels(edges):
    left, top, right, bottom = in_pixels(edges, 9, 6)
    assert 0 <= left < right <= 9
    assert 0 <= top < bottom <= 6


def test_pixels_are_those_of_the_upright_image_at_its_full_size():
    page, exif = logo("github", page=(5000, 300), at=(4720, 20)), Image.Exif()
    exif[0x0112] = 6
    pixels, box = decode_crop(saved(page.rotate(90, expand=True), exif=exif), (4700, 0, 4900, 200))
    assert np.array_equal(pixels, logo("github"))
    assert box == pytest.approx((0.94, 0, 0.98, 2 / 3))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3", "left, top"),
        ("a,b,c,d", "four numbers"),
        ("9,0,5,5", "left before"),
        ("0,0,201,9", "200 x 200"),
        ("0,0,9,9", "crop is blank"),
    ],
)
def test_a_bad_crop_names_the_cause(text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        decode_crop(saved(logo("github")), parse_crop(text))
