import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from lookalike.encoders.catalogue import MARKS
from lookalike.encoders.prepare import prepare
from lookalike.images.views import cut_views
from tests.pictures import logo, named, plated, write


def boxes(image):
    """Each view's box, in pixels."""
    scale = np.array(image.size * 2)
    return {c.view.kind: scale * c.view.box for c in cut_views(np.asarray(image))}


def inked(image):
    return ImageOps.invert(image.convert("L")).point(lambda value: value > 40).getbbox()


@pytest.mark.parametrize("paper", ["white", "silver", "gold"])
def test_the_whole_is_trimmed(paper):
    image = logo("tesla", page=(900, 700), at=(500, 100), paper=paper)
    expected = inked(logo("tesla", page=(900, 700), at=(500, 100)))
    assert boxes(image) == {"whole": pytest.approx(expected, abs=2)}


def test_scanner_specks_do_not_widen_the_trim():
    clean = logo("tesla", side=400, page=(2480, 3508), at=(300, 400))
    dusty = clean.copy()
    for x, y in np.random.default_rng(0).integers(0, 2400, (60, 2)):
        ImageDraw.Draw(dusty).rectangle((x, y, x + 2, y + 2), "black")
    assert boxes(dusty)["whole"] == pytest.approx(inked(clean), abs=2)


@pytest.mark.parametrize(
    ("figure_at", "word_at"),
    [
        ((20, 200), (220, 240)),
        ((420, 200), (20, 240)),
        ((220, 20), (130, 200)),
        ((220, 140), (130, 20)),
    ],
    ids=["right", "left", "below", "above"],
)
def test_a_name_is_cut_from_its_figure(figure_at, word_at):
    figure = logo("tesla", page=(620, 420), at=figure_at)
    word = write(Image.new("RGB", figure.size, "white"), "Northwind", word_at)
    found = boxes(write(figure.copy(), "Northwind", word_at))
    assert found["figure"] == pytest.approx(inked(figure), abs=2)
    assert found["word"] == pytest.approx(inked(word), abs=2)


def test_boxes_hold_for_a_mark_that_is_reduced_before_cutting():
    large = named("tesla").resize((3000, 1000))
    assert boxes(large)["word"] == pytest.approx(5 * boxes(named("tesla"))["word"], abs=8)


@pytest.mark.parametrize("text", ["Northwind", "ACME", "Blue Harbour"])
def test_a_word_mark_stays_whole(text):
    assert list(boxes(write(Image.new("RGB", (600, 140), "white"), text, (20, 20)))) == ["whole"]


def ringed():
    image = logo("tesla", page=(320, 320), at=(80, 80))
    ImageDraw.Draw(image).circle((160, 160), 150, outline="black", width=12)
    return image


@pytest.mark.parametrize("image", [plated("tesla"), ringed()], ids=["plate", "ring"])
def test_a_frame_gives_up_its_contents(image):
    expected = inked(logo("tesla", page=(320, 320), at=(80, 80)))
    assert boxes(image)["inside"] == pytest.approx(expected, abs=2)


def test_a_framed_figure_beside_a_name_gives_up_its_contents_too():
    page = Image.new("RGB", (760, 320), "white")
    page.paste(plated("tesla"))
    found = boxes(write(page, "Northwind", (370, 120)))
    assert list(found) == ["whole", "figure", "word", "inside"]
    assert found["inside"] == pytest.approx(boxes(plated("tesla"))["inside"], abs=2)


def test_colours_of_equal_brightness_stay_apart():
    image = logo("tesla", "rgb(255, 0, 0)", paper="rgb(0, 130, 0)")
    canvas = prepare(np.asarray(image), MARKS.preparation).canvases[0]
    assert np.ptp(canvas[..., 0]) > 50


@given(st.integers(1, 400), st.integers(1, 400), st.integers(0, 2**32), st.integers(1, 8))
def test_any_picture_gives_canvases_and_boxes_inside_it(width, height, seed, shapes):
    rng, image = np.random.default_rng(seed), Image.new("RGB", (width, height), "white")
    for _ in range(shapes):
        corners = np.sort(rng.integers(0, (width, height), (2, 2)), axis=0).ravel().tolist()
        ImageDraw.Draw(image).ellipse(corners, tuple(rng.integers(0, 256, 3)))
    views, canvases = prepare(np.asarray(image), MARKS.preparation)
    assert canvases.shape == (len(views), 176, 176, 3)
    for left, top, right, bottom in (view.box for view in views):
        assert 0 <= left < right <= 1
        assert 0 <= top < bottom <= 1
