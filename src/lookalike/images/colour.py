"""Bit depths and colour profiles, reduced to 8-bit sRGB."""

import functools
import io
from collections.abc import Iterable

import cv2
import numpy as np
from PIL import Image, ImageCms

from lookalike.arrays import Floats

_ROWS_AT_A_TIME = 256


def to_srgb(image: Image.Image, box: tuple[int, int, int, int], factor: int) -> Image.Image:
    """Return a box of the image, reduced by a factor, in RGB or, if it has transparency, RGBA.

    It is converted a strip at a time, since a whole copy can take 400 MB.
    """
    left, top, right, bottom = box
    step = factor * _ROWS_AT_A_TIME
    boxes = [(left, y, right, min(y + step, bottom)) for y in range(top, bottom, step)]
    levels = _levels(map(image.crop, boxes)) if image.mode.startswith(("I", "F")) else None
    strips = [_converted(image.crop(each), levels).reduce(factor) for each in boxes]
    whole = Image.new(strips[0].mode, (strips[0].width, sum(strip.height for strip in strips)))
    for number, strip in enumerate(strips):
        whole.paste(strip, (0, number * _ROWS_AT_A_TIME))
    return whole


def _converted(image: Image.Image, levels: tuple[float, float] | None) -> Image.Image:
    profile = image.info.get("icc_profile")
    if levels:
        image = _to_eight_bits(image, *levels)
    if image.has_transparency_data:
        image = image.convert("RGBA")
    if profile and (transform := _from_profile(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode in ("RGB", "RGBA") else image.convert("RGB")


def _levels(strips: Iterable[Image.Image]) -> tuple[float, float]:
    """Black and white. Files put 10, 12 or 16 bits, or 0..1, in the modes for deep grey."""
    extremes = np.array([(each.min(), each.max()) for each in map(_values, strips)])
    return min(float(extremes.min()), 0), float(extremes.max())


def _values(image: Image.Image) -> Floats:
    return np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)


def _to_eight_bits(image: Image.Image, black: float, white: float) -> Image.Image:
    values, scale = _values(image), 255 / (white - black or 1)
    grey = Image.fromarray(cv2.convertScaleAbs(values, alpha=scale, beta=-black * scale))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


@functools.lru_cache(maxsize=8)
def _from_profile(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Viewers ignore a profile that is damaged or made for another mode, and so does this."""
    if mode not in ("L", "RGB", "RGBA", "CMYK"):
        return None
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGBA" if mode == "RGBA" else "RGB",
        )
    except ImageCms.PyCMSError:
        return None
