"""The views that only a query has."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from lookalike.encoders.catalogue import GLOBAL_LOCAL, MARKS
from lookalike.encoders.prepare import prepare, prepare_query
from lookalike.images.scenes import region_views
from lookalike.images.turns import turned_views
from lookalike.images.views import cut_views
from lookalike.limits import MAX_QUERY_VIEWS
from tests.pictures import cutout, logo, named, plated, write


def turns(image):
    return turned_views(cut_views(np.asarray(image))[0])


def test_symmetry_saves_views():
    disc = Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(disc).circle((100, 100), 80, "black")
    assert turns(disc) == []
    assert [each.view.kind for each in turns(logo("tesla"))] == ["turned"] * 3


@pytest.mark.parametrize("degrees", [-35, 20, 110])
def test_a_tilted_word_is_laid_level(degrees):
    word = write(Image.new("RGB", (600, 140), "white"), "Northwind", (20, 20))
    height, width = cut_views(np.asarray(word))[0].pixels.shape[:2]
    tilted = word.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    shape = turns(tilted)[-1].pixels.shape
    assert shape[1] / shape[0] == pytest.approx(width / height, rel=0.2)


@pytest.mark.parametrize("image", [logo("nike", paper="gold"), named("linux"), plated("puma")])
def test_a_mark_on_paper_is_no_scene(image):
    assert region_views(np.asarray(image)) == []


def test_a_mark_on_a_pattern_gets_a_region_of_its_own():
    squares = 255 - 40 * ((np.indices((400, 500)) // 10).sum(axis=0) % 2)
    image, mark = Image.fromarray(squares.astype(np.uint8)).convert("RGB"), cutout("github")
    image.paste(mark, (300, 50), mark)
    boxes = [np.multiply(each.view.box, image.size * 2) for each in region_views(np.asarray(image))]
    assert any(box == pytest.approx((300, 50, 460, 210), abs=6) for box in boxes)


@given(st.integers(1, 700), st.integers(1, 700), st.integers(0, 2**32), st.integers(1, 60))
def test_any_query_starts_with_its_stored_views_and_stays_in_bounds(width, height, seed, grain):
    noise = np.random.default_rng(seed).integers(0, 256, (grain, grain, 3), np.uint8)
    pixels = np.asarray(Image.fromarray(noise).resize((width, height)))
    stored, (views, canvases) = prepare(pixels, MARKS.preparation), prepare_query(pixels, MARKS)
    assert np.array_equal(canvases[: len(stored.views)], stored.canvases)
    assert len(canvases) == len(views) <= MAX_QUERY_VIEWS
    for left, top, right, bottom in (view.box for view in views):
        assert 0 <= left < right <= 1
        assert 0 <= top < bottom <= 1


def test_a_published_method_sees_a_query_as_it_is():
    assert len(prepare_query(np.asarray(logo("nike")), GLOBAL_LOCAL).views) == 1
