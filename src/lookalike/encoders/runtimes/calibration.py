"""Invented marks, from which quantisation learns the range of each activation.

They are drawn from a seed, so the quantised network is the same whatever a user indexes first.
"""

import random
import string
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lookalike.arrays import Pixels

_SIDE = 384


def invented_marks(count: int) -> Iterator[Pixels]:
    rng = random.Random(0)
    for _ in range(count):
        mark = Image.new("RGB", (_SIDE, _SIDE), "white")
        draw = ImageDraw.Draw(mark)
        inks = ["black"] if rng.random() < 0.4 else [f"#{rng.getrandbits(24):06x}" for _ in "abc"]
        if rng.random() < 0.25:
            draw.rounded_rectangle((0, 0, _SIDE, _SIDE), rng.randint(10, 190), inks[0])
            inks = ["white", *inks[1:]]
        shapes = rng.choice((0, 1, 2, 4, 8, 16))
        for _ in range(shapes):
            _shape(draw, rng, rng.choice(inks))
        if not shapes or rng.random() < 0.3:
            word = "".join(rng.choices(string.ascii_letters, k=rng.randint(1, 9)))
            font = ImageFont.load_default(_SIDE // (len(word) + 1))
            draw.text((_SIDE / 2, _SIDE * 0.75), word, inks[0], font, "mm", stroke_width=1)
        yield np.asarray(mark)


def _shape(draw: ImageDraw.ImageDraw, rng: random.Random, ink: str) -> None:
    points = [(rng.randint(60, 324), rng.randint(60, 324)) for _ in range(rng.randint(3, 7))]
    radius, width, fill = rng.randint(10, 110), rng.randint(3, 26), rng.choice((None, ink))
    match rng.randrange(4):
        case 0:
            draw.circle(points[0], radius, fill, ink, width)
        case 1:
            draw.regular_polygon(
                (points[0], radius), len(points), rng.randrange(90), fill, ink, width
            )
        case 2:
            draw.polygon(points, ink)
        case _:
            draw.line(points, ink, width, "curve")
