"""Bit depths, colour profiles and transparency, reduced to 8-bit sRGB on white paper."""

import functools
import io

import cv2
import numpy as np
from PIL import Image, ImageCms

from lookalike.arrays import Pixels

_NEAR_WHITE = 225
# A shape with a smaller share of darker pixels than this would vanish on white.
_VISIBLE_SHARE = 0.03


def to_srgb(image: Image.Image) -> Image.Image:
    """Return the image in mode RGB, or RGBA if it has transparency."""
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    if image.has_transparency_data:
        image = image.convert("RGBA")
    if profile and (transform := _from_profile(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode in ("RGB", "RGBA") else image.convert("RGB")


def flatten(image: Image.Image) -> Pixels:
    """Print an RGB or RGBA image on white. White shapes, made for dark paper, print in black."""
    if image.mode == "RGB":
        return np.asarray(image)
    rgba = np.array(image)
    colour, alpha = rgba[..., :3], rgba[..., 3]
    if alpha.min() == 255:
        return np.ascontiguousarray(colour)
    count, labels = cv2.connectedComponents((alpha > 0).view(np.uint8))
    shapes = np.asarray(labels, np.int32)
    dark = cv2.inRange(rgba, (_NEAR_WHITE,) * 3 + (0,), (255,) * 4) == 0
    covered = np.bincount(shapes.ravel(), alpha.ravel(), count)
    visible = np.bincount(shapes[dark], alpha[dark], count)
    vanishing = visible < _VISIBLE_SHARE * covered
    if vanishing.any():
        np.invert(colour, out=colour, where=vanishing[shapes][..., None])
    paper, ink = Image.new("RGB", image.size, "white"), Image.fromarray(rgba)
    paper.paste(ink, mask=ink)
    return np.asarray(paper)


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale by the brightest value, since files put 10, 12 or 16 bits, or 0..1, in these modes."""
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    lowest = min(float(values.min()), 0)
    scale = 255 / (float(values.max()) - lowest or 1)
    grey = Image.fromarray(cv2.convertScaleAbs(values, alpha=scale, beta=-lowest * scale))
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
