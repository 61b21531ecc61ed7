"""A logo as it reaches an examiner: turned, mirrored, on a pattern, or somewhere on a page."""

import io
import random
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from lookalike.images.decode import decode

_WORDS = ["home", "news", "about", "contact", "shop", "tickets", "results", "members", "latest"]


def disguised(data: bytes, disguise: str, dice: random.Random) -> bytes:
    logo = ImageOps.contain(Image.fromarray(decode(data)), (300, 300))
    saved = io.BytesIO()
    DISGUISES[disguise](logo, dice).save(saved, "JPEG", quality=90)
    return saved.getvalue()


def _turned(logo: Image.Image, degrees: float) -> Image.Image:
    framed = ImageOps.expand(logo, 20, _paper(logo))
    return framed.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=_paper(logo))


def _paper(logo: Image.Image) -> tuple[int, ...]:
    pixels = np.asarray(logo)
    return tuple(np.median(pixels[[0, -1]][:, [0, -1]], axis=(0, 1)).astype(int).tolist())


def _on(ground: Image.Image, logo: Image.Image, dice: random.Random) -> Image.Image:
    """As if its paper were transparent."""
    ink = np.abs(np.asarray(logo, int) - _paper(logo)).max(axis=2)
    corner = [dice.randrange(20, a - b - 19) for a, b in zip(ground.size, logo.size, strict=True)]
    ground.paste(logo, corner, Image.fromarray((4 * ink).clip(0, 255).astype(np.uint8)))
    return ground


def _shaded(logo: Image.Image, shades: np.ndarray) -> Image.Image:
    """Light shades under a dark logo, and dark ones under a light one."""
    return Image.fromarray((shades if sum(_paper(logo)) > 384 else 255 - shades).astype(np.uint8))


def _chequerboard(logo: Image.Image, dice: random.Random) -> Image.Image:
    squares = (np.indices((480, 560)) // dice.choice((8, 12, 20))).sum(axis=0) % 2
    shades = 255 - dice.choice((25, 51)) * squares[..., None].repeat(3, axis=2)
    return _on(_shaded(logo, shades), logo, dice)


def _gradient(logo: Image.Image, dice: random.Random) -> Image.Image:
    ends = [[dice.randrange(least, least + 76) for _ in range(3)] for least in (180, 110)]
    return _on(_shaded(logo, np.linspace(*ends, 640)[None].repeat(480, axis=0)), logo, dice)


def _screenshot(logo: Image.Image, dice: random.Random) -> Image.Image:
    page = Image.new("RGB", (1280, 800), "white")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(17)
    if dice.random() < 0.5:
        draw.rectangle((0, 0, 1280, 56), tuple(dice.randrange(160) for _ in range(3)))
    columns = dice.sample((40, 460, 880), 3)
    for left in columns[1:]:
        for top in range(90, 760, 26):
            if dice.random() < 0.8:
                draw.text((left, top), " ".join(dice.choices(_WORDS, k=5)), "#333", font)
    small = ImageOps.contain(logo, (dice.randrange(140, 280),) * 2)
    page.paste(small, (columns[0] + 20, dice.randrange(100, 480)))
    return page


DISGUISES: dict[str, Callable[[Image.Image, random.Random], Image.Image]] = {
    "mirrored": lambda logo, _: ImageOps.mirror(logo),
    "turned": lambda logo, dice: _turned(logo, dice.choice((90, 180, 270))),
    "tilted": lambda logo, dice: _turned(logo, dice.choice((-1, 1)) * dice.uniform(10, 45)),
    "on a chequerboard": _chequerboard,
    "on a gradient": _gradient,
    "in a screenshot": _screenshot,
}
