"""Copies of Brandmarks that are more like a register: scanned, compressed, named, or mostly text.

Names are random letters, in the machine's fonts for each script, as fontconfig lists them.
"""

import functools
import io
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

from benchmarks.common import BUILD, brandmarks

LATIN = {"en": "abcdefghiklmnoprstuvwaeiou"}
OTHER_SCRIPTS = {
    "ru": "".join(map(chr, range(0x430, 0x449))),
    "ar": "".join(map(chr, range(0x628, 0x63A))),
    "hi": "".join(map(chr, range(0x915, 0x928))),
    "zh-cn": "中国大华天山水金龙星东方电子科技文化美食品新光明",
}
WORD_MARKS = 6_000


def compressed(image: Image.Image, rng: random.Random) -> Image.Image:
    saved = io.BytesIO()
    image.thumbnail((rng.randint(100, 250),) * 2)
    image.save(saved, "JPEG", quality=rng.randint(10, 30))
    return Image.open(saved)


def scanned(image: Image.Image, rng: random.Random) -> Image.Image:
    """Grey or black and white, askew, blurred and speckled, on grey paper."""
    page = image.convert("L").rotate(
        rng.uniform(-3, 3), Image.Resampling.BICUBIC, expand=True, fillcolor=255
    )
    noise = np.random.default_rng(rng.getrandbits(32))
    grey = np.asarray(page.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 1.5))), np.float32)
    grey += noise.normal(0, rng.uniform(3, 10), grey.shape)
    if rng.random() < 0.3:
        grey = np.where(grey > (255 + np.quantile(grey, 0.05)) / 2, 255.0, 0.0)
    grey[noise.random(grey.shape) < 2e-4] = 0
    return Image.fromarray(np.uint8((25 + grey * rng.uniform(0.62, 0.85)).clip(0, 255)))


def named(image: Image.Image, rng: random.Random, scripts: dict[str, str]) -> Image.Image:
    """With a name above, below or beside it."""
    name, side = word(rng, scripts, round(max(image.size) * rng.uniform(0.2, 0.4))), rng.random()
    pair = [image, name] if rng.random() < 0.7 else [name, image]
    along = int(side < 0.5)
    size = [max(each.size[axis] for each in pair) + 20 for axis in (0, 1)]
    size[along] = sum(each.size[along] for each in pair) + 30
    page, start = Image.new("RGB", size, "white"), 10
    for each in pair:
        corner = [(size[axis] - each.size[axis]) // 2 for axis in (0, 1)]
        corner[along], start = start, start + each.size[along] + 10
        page.paste(each, corner)
    return page


def word(rng: random.Random, scripts: dict[str, str], height: int) -> Image.Image:
    language = rng.choice(list(scripts))
    text = "".join(rng.choices(scripts[language], k=rng.randint(3, 9)))
    text = rng.choice((str.upper, str.title, str.lower))(text)
    font = ImageFont.truetype(rng.choice(fonts(language)), height)
    page = Image.new("RGB", (14 * height, 4 * height), "white")
    ink = "black" if rng.random() < 0.7 else tuple(rng.randrange(180) for _ in "rgb")
    ImageDraw.Draw(page).text((height, height), text, ink, font)
    return page.crop(ImageChops.invert(page).getbbox())


@functools.cache
def fonts(language: str) -> list[str]:
    listed = subprocess.check_output(["fc-list", "-f", "%{file}\n", f":lang={language}"], text=True)
    if not listed:
        raise SystemExit(f"Install a font for the language {language!r}.")
    return sorted(set(listed.splitlines()))


CHANGES = {
    "compressed": compressed,
    "scanned": scanned,
    "named": functools.partial(named, scripts=LATIN),
    "named-other-scripts": functools.partial(named, scripts=OTHER_SCRIPTS),
}
COPIES = (*CHANGES, "mostly-text")


def weathered(name: str) -> Path:
    """A third of the images are changed, so that changed and clean ones must find each other."""
    folder = BUILD / "weathered" / name
    if folder.exists():
        return folder
    draft = shutil.copytree(brandmarks() / "images", folder.with_suffix(".new"), dirs_exist_ok=True)
    rng = random.Random(name)
    if name in CHANGES:
        files = sorted(draft.rglob("*.jpg"))
        for file in rng.sample(files, len(files) // 3):
            CHANGES[name](Image.open(file), rng).save(file, quality=90)
    else:
        for number in range(WORD_MARKS):
            mark = word(rng, LATIN if rng.random() < 0.85 else OTHER_SCRIPTS, rng.randint(40, 90))
            page = Image.new("RGB", (mark.width + 30, mark.height + 30), "white")
            page.paste(mark, (15, 15))
            page.save(draft / f"pool/word-{number}.jpg", quality=90)
    return draft.rename(folder)
