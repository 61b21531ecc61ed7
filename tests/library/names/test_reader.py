"""Reading words, with the real networks."""

import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from lookalike.encoders.reader import TextReader, shared_reader, weights_folder
from lookalike.errors import InvalidInputError
from lookalike.images.lines import Sheet
from lookalike.images.views import cut_views
from lookalike.settings import Settings
from tests.pictures import BRANDS, logo, named, write


def sheet(image):
    pixels = np.asarray(image.convert("RGB"))
    return Sheet.of(pixels, cut_views(pixels)[0].view.box)


def page(*lines, size=(700, 300)):
    image = Image.new("RGB", size, "white")
    for text, at, height in lines:
        write(image, text, at, height)
    return image


@pytest.fixture(scope="module")
def read():
    return shared_reader(Settings())


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (named("apple"), "Northwind"),
        (ImageOps.invert(named("docker", "Voltara")), "Voltara"),
        (page(("Quagga", (20, 20), 90)).rotate(12, expand=True, fillcolor="white"), "Quagga"),
        (page(("Quagga", (20, 20), 90)).rotate(90, expand=True), "Quagga"),
        (page(("LILI", (20, 20), 90)), "LILI"),
        (page(("BLUE", (20, 20), 90), ("HERON", (20, 140), 90)), "BLUE HERON"),
        (page(("Quagga", (20, 60), 130), ("since 1985", (120, 10), 36)), "Quagga\nsince 1985"),
    ],
)
def test_words_are_read_with_the_main_ones_first(read, image, words):
    assert read(sheet(image)) == words
    assert read.carefully(sheet(image))[0] == words


def test_figures_give_no_words(read):
    bars, rings = page(), page()
    for left in (50, 250, 450):
        ImageDraw.Draw(bars).rectangle((left, 100, left + 150, 130), "black")
        ImageDraw.Draw(rings).ellipse((left, 50, left + 150, 200), None, "black", 16)
    images = [bars, rings, page(), page(size=(1, 1)), page(size=(3000, 2)), *map(logo, BRANDS)]
    assert [words for image in images if (words := read(sheet(image)))] == []


def test_a_folder_of_ones_own(tmp_path):
    for kind in ("det", "rec"):
        with pytest.raises(InvalidInputError, match=f"0 files like .{kind}"):
            TextReader(Settings(reader=tmp_path))
        shutil.copy(next(weights_folder(Settings()).glob(f"*{kind}*")), tmp_path / f"{kind}.onnx")
    assert TextReader(Settings(reader=tmp_path))(sheet(named("apple"))) == "Northwind"
    (tmp_path / "rec.onnx").write_bytes(b"junk")
    with pytest.raises(InvalidInputError, match="cannot be read"):
        TextReader(Settings(reader=tmp_path))
