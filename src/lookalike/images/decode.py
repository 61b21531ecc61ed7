"""The one decoder: the bytes of a file in, upright sRGB pixels out."""

import io
import itertools
import math
import warnings

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from lookalike.arrays import Pixels
from lookalike.errors import UnreadableImageError
from lookalike.images.colour import flatten, to_srgb
from lookalike.limits import MAX_IMAGE_PIXELS

# Pillow's default list includes EPS, which runs Ghostscript.
FORMATS = ("JPEG", "PNG", "TIFF", "GIF", "BMP", "WEBP", "AVIF")
_MAX_SIDE = 4096
_MAX_FRAMES = 64
_BLANK_CONTRAST = 8

# Pillow warns from 89 megapixels on, and about damaged metadata. The limit here is our own.
warnings.filterwarnings("ignore", module=r"PIL\.")


def decode(data: bytes) -> Pixels:
    """Return the first page or frame that shows something, at most 4,096 pixels a side."""
    if not data:
        raise UnreadableImageError("the file is empty")
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            return _first_picture(image)
    except UnreadableImageError:
        raise
    except UnidentifiedImageError as error:
        raise UnreadableImageError(
            f"the file is not an image in a format that is read ({', '.join(FORMATS)})"
        ) from error
    except Image.DecompressionBombError as error:
        raise _too_many_pixels() from error
    except Exception as error:  # Pillow's decoders raise a dozen unrelated types.
        raise UnreadableImageError(f"the image is damaged: {error}") from error


def _first_picture(image: Image.Image) -> Pixels:
    decoded = 0
    for frame in itertools.islice(ImageSequence.Iterator(image), _MAX_FRAMES):
        decoded += frame.width * frame.height
        if decoded > MAX_IMAGE_PIXELS:
            raise _too_many_pixels()
        picture = to_srgb(ImageOps.exif_transpose(frame))
        if max(picture.size) > _MAX_SIDE:
            picture = picture.reduce(math.ceil(max(picture.size) / _MAX_SIDE))
        pixels = flatten(picture)
        if not _is_blank(pixels):
            return pixels
    raise UnreadableImageError("the image is blank")


def _is_blank(pixels: Pixels) -> bool:
    lowest, highest = pixels.min(axis=0).min(axis=0), pixels.max(axis=0).max(axis=0)
    return bool(np.all(highest - lowest < _BLANK_CONTRAST))


def _too_many_pixels() -> UnreadableImageError:
    return UnreadableImageError(
        f"the image is larger than the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels"
    )
