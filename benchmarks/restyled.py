"""Invented marks, each in several styles: other fonts, inks, outlines, plates and cameras.

A mark is a made-up word, a pictogram that is not in Brandmarks, or both. Nothing has a label.
"""

import csv
import io
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

from benchmarks.brandmarks import render

SIDE = 320
SETTINGS = "ink", "ink", "plate", "frame", "ground", "camera"
ONSETS = [
    "b",
    "c",
    "d",
    "f",
    "g",
    "h",
    "j",
    "k",
    "l",
    "m",
    "n",
    "p",
    "r",
    "s",
    "t",
    "v",
    "w",
    "x",
    "z",
    "br",
    "ch",
    "cl",
    "fl",
    "gr",
    "pr",
    "qu",
    "sh",
    "st",
    "tr",
]
VOWELS = ["a", "a", "e", "e", "i", "i", "o", "o", "u", "y", "ai", "ea", "io"]
CODAS = ["", "", "", "", *"lnrsxmt"]


class Styled(NamedTuple):
    """`is_drawing`: it has no words, and is no photograph."""

    image: Image.Image
    is_drawing: bool


def marks(count: int, styles: int, fonts: list[Path]) -> Iterator[list[Styled]]:
    """Words, pictograms, and some with both. The first style of each is plain."""
    rng = random.Random(0)
    with Path(render.__file__).with_name("dev.csv").open(newline="") as file:
        listed = {row["icon"] for row in csv.DictReader(file)}
    spare = {
        name: sorted({f"{name}:{icon}" for icon in render.icon_set(name)["icons"]} - listed)
        for name in render.EXTRA_SETS
    }
    for _ in range(count):
        kind = rng.choices(("word", "pictogram", "both"), (4, 5, 1))[0]
        icon = render.render(rng.choice(spare[rng.choice(render.EXTRA_SETS)]))
        word = invented_word(rng)
        styled = []
        for style in range(styles):
            figure, name = (
                trimmed(redrawn(icon, rng)),
                trimmed(lettered(word, rng.choice(fonts), rng)),
            )
            drawing = {"word": name, "pictogram": figure}.get(kind) or laid_out(figure, name, rng)
            setting = rng.choice(SETTINGS)
            padded = ImageOps.expand(drawing, 8, "white")
            image = restyled(padded, setting, rng) if style else padded
            photograph = style > 0 and setting == "camera"
            styled.append(Styled(image, kind == "pictogram" and not photograph))
        yield styled


def redrawn(icon: Image.Image, rng: random.Random) -> Image.Image:
    """Another hand has other proportions, and may face the subject the other way."""
    icon = ImageOps.mirror(icon) if rng.random() < 0.2 else icon
    pixels = np.asarray(ImageOps.expand(icon, 40, "white"))
    noise, size = np.random.default_rng(rng.getrandbits(32)), pixels.shape[1::-1]
    shifts = noise.normal(0, rng.choice((0, 0.015, 0.03)) * max(size), (4, 4, 2)).astype(np.float32)
    places = np.indices(size, np.float32).T + cv2.resize(
        shifts, size, interpolation=cv2.INTER_CUBIC
    )
    places = np.ascontiguousarray(places)
    return Image.fromarray(
        cv2.remap(pixels, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    )


def laid_out(figure: Image.Image, name: Image.Image, rng: random.Random) -> Image.Image:
    """The figure above the name, or beside it."""
    figure = ImageOps.contain(figure, (round(name.height * rng.uniform(1.2, 3)) + 8,) * 2)
    along = rng.randrange(2)
    size = [max(figure.size[axis], name.size[axis]) for axis in (0, 1)]
    size[along] = figure.size[along] + 14 + name.size[along]
    page = Image.new("RGB", size, "white")
    for each, start in ((figure, 0), (name, size[along] - name.size[along])):
        corner = [(size[axis] - each.size[axis]) // 2 for axis in (0, 1)]
        corner[along] = start
        page.paste(each, corner)
    return trimmed(page)


def invented_word(rng: random.Random) -> str:
    if rng.random() < 0.15:
        return "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(1, 3)))
    syllables = (map(rng.choice, (ONSETS, VOWELS, CODAS)) for _ in range(rng.randint(1, 3)))
    return "".join(map("".join, syllables))


def lettered(word: str, font: Path, rng: random.Random) -> Image.Image:
    page = Image.new("RGB", (1800, 300), "white")
    text = rng.choice((str.upper, str.upper, str.title, str.lower))(word)
    ImageDraw.Draw(page).text((40, 60), text, "black", ImageFont.truetype(font, 110))
    return page


def trimmed(image: Image.Image) -> Image.Image:
    box = ImageChops.invert(image).convert("L").point(lambda value: value > 30).getbbox()
    return ImageOps.contain(image.crop(box), (SIDE, SIDE))


def restyled(drawing: Image.Image, kind: str, rng: random.Random) -> Image.Image:
    ink = ImageOps.autocontrast(ImageOps.invert(drawing.convert("L")))
    if rng.random() < 0.15:
        ink = ink.rotate(rng.uniform(-20, 20), Image.Resampling.BICUBIC, expand=True)
    if rng.random() < 0.2:
        ink = ImageChops.difference(ink.filter(ImageFilter.MaxFilter(rng.choice((5, 9)))), ink)
    elif rng.random() < 0.15:
        ink = ink.filter(ImageFilter.MaxFilter(rng.choice((3, 7))))
    dark, light = shade(rng, 0, 150), shade(rng, rng.choice((170, 250)), 256)
    if kind == "ink":
        return Image.composite(
            painted(ink.size, dark, rng), Image.new("RGB", ink.size, "white"), ink
        )
    colour, ground = (light, dark) if kind != "frame" and rng.random() < 0.7 else (dark, light)
    size = [round(side + SIDE * rng.uniform(0.1, 0.6)) for side in ink.size]
    size = [max(size)] * 2 if rng.random() < 0.5 else size
    page = Image.new("RGB", size, "white")
    if kind in ("plate", "frame"):
        fill, edge = (ground, None) if kind == "plate" else (None, colour)
        radius = min(size) * rng.choice((0, 0.15, 0.5))
        box = 4, 4, size[0] - 5, size[1] - 5
        ImageDraw.Draw(page).rounded_rectangle(box, radius, fill, edge, rng.randint(4, 20))
    else:
        page = painted(size, ground, rng)
    corner = [(outer - inner) // 2 for outer, inner in zip(size, ink.size, strict=True)]
    page.paste(painted(ink.size, colour, rng), corner, ink)
    return photographed(page, rng) if kind == "camera" else page


def shade(rng: random.Random, low: int, high: int) -> tuple[int, ...]:
    colour = [rng.randrange(low, high) for _ in "rgb"]
    if high < 256 and rng.random() < 0.5:
        colour[rng.randrange(3)] += 100
    return tuple(colour)


def painted(size: tuple[int, int], colour: tuple[int, ...], rng: random.Random) -> Image.Image:
    """Flat, or with a gradient."""
    corners = np.reshape([rng.gauss(0, 25) for _ in range(4)], (2, 2, 1)) * (rng.random() < 0.3)
    swatch = Image.fromarray(np.uint8(np.clip(corners + colour, 0, 255)))
    return swatch.resize(size, Image.Resampling.BILINEAR)


def photographed(page: Image.Image, rng: random.Random) -> Image.Image:
    """Askew, embossed, unevenly lit, grainy, small and compressed."""
    noise, size = np.random.default_rng(rng.getrandbits(32)), page.size
    corners = np.float32([(0, 0), (size[0], 0), size, (0, size[1])])
    moved = corners + np.float32(noise.normal(0, 0.07 * min(size), (4, 2)))
    warp = cv2.getPerspectiveTransform(corners, moved)
    pixels = cv2.warpPerspective(np.float32(page), warp, size, borderMode=cv2.BORDER_REPLICATE)
    pixels += rng.choice((0, 0.8)) * (pixels - np.roll(pixels, (3, 3), (0, 1)))
    pixels = pixels * rng.uniform(0.4, 1) + rng.uniform(0, 50)
    for cells in (3, 10, 40, 160):
        blotches = noise.normal(0, rng.uniform(0, 16), (cells, cells)).astype(np.float32)
        pixels += cv2.resize(blotches, size, interpolation=cv2.INTER_CUBIC)[..., None]
    photo, saved = Image.fromarray(np.uint8(pixels.clip(0, 255))), io.BytesIO()
    photo.thumbnail((rng.choice((48, 80, 140, 300)),) * 2)
    photo.save(saved, "JPEG", quality=rng.randint(30, 90))
    return Image.open(saved)
