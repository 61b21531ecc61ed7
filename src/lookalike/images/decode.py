"""The one decoder: the bytes of a file in, upright sRGB pixels out."""

import io
import itertools
import math
import warnings
from collections.abc import Sequence

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, ImageSequence, PngImagePlugin, UnidentifiedImageError

from lookalike.arrays import Pixels
from lookalike.errors import InvalidInputError, UnreadableImageError
from lookalike.images.colour import flatten, to_srgb
from lookalike.images.crop import WHOLE, in_pixels
from lookalike.images.svg import is_svg, render_svg
from lookalike.limits import MAX_IMAGE_PIXELS
from lookalike.records import Box

# Pillow's default list includes EPS, which runs Ghostscript.
_FORMATS = ("JPEG", "PNG", "TIFF", "GIF", "BMP", "WEBP", "AVIF", "HEIF")
_READ = "JPEG, PNG, TIFF, GIF, BMP, WebP, AVIF, HEIC or SVG"
_NOT_READ = {
    b"%PDF": "PDF or Illustrator",
    b"%!PS": "PostScript",
    b"\xc5\xd0\xd3\xc6": "EPS",
    b"8BPS": "Photoshop",
}
_MAX_SIDE = 4096
_MAX_FRAMES = 64
_BLANK_CONTRAST = 8

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, decode_threads=1)
# Pillow warns from 89 megapixels on, and about damaged metadata. The limit here is our own.
warnings.filterwarnings("ignore", module=r"PIL\.")
# Photoshop writes many megabytes of history into one chunk. All chunks together stay limited.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY


def decode(data: bytes) -> Pixels:
    """Return the first page or frame that shows something, at most 4,096 pixels a side."""
    return decode_crop(data, WHOLE)[0]


def decode_crop(data: bytes, crop: Sequence[float]) -> tuple[Pixels, Box]:
    """Like `decode`, for a part of the image. Also returns that part in fractions."""
    if not data:
        raise UnreadableImageError("the file is empty")
    try:
        raster = render_svg(data) if is_svg(data) else data
        with Image.open(io.BytesIO(raster), formats=_FORMATS) as image:
            return _first_picture(image, crop)
    except InvalidInputError:
        raise
    except UnidentifiedImageError as error:
        kind = f"is {_NOT_READ[data[:4]]}, and" if data[:4] in _NOT_READ else "is"
        raise UnreadableImageError(f"the file {kind} not an image in {_READ}") from error
    except Image.DecompressionBombError as error:
        raise _too_many_pixels() from error
    except Exception as error:  # The decoders raise a dozen unrelated types.
        raise UnreadableImageError(f"the image is damaged: {str(error).strip()}") from error


def looks_like_picture(data: bytes) -> bool:
    """Whether a file that has no suffix starts as a picture does."""
    Image.init()
    accepts = (Image.OPEN[name][1] for name in _FORMATS)
    raster = any(accept and accept(data[:32]) for accept in accepts)
    return raster or data[:4] in _NOT_READ or b"<svg" in data[:1024]


def _first_picture(image: Image.Image, crop: Sequence[float]) -> tuple[Pixels, Box]:
    decoded = 0
    # A HEIC file opens at its main picture, which need not be the first.
    frames = [image] if image.format == "HEIF" else ImageSequence.Iterator(image)
    for frame in itertools.islice(frames, _MAX_FRAMES):
        decoded += frame.width * frame.height
        if decoded > MAX_IMAGE_PIXELS:
            raise _too_many_pixels()
        picture, box = ImageOps.exif_transpose(frame), WHOLE
        if crop is not WHOLE:
            edges = in_pixels(crop, *picture.size)
            picture, box = picture.crop(edges), Box(*np.divide(edges, picture.size * 2).tolist())
        picture = to_srgb(picture)
        if max(picture.size) > _MAX_SIDE:
            picture = picture.reduce(math.ceil(max(picture.size) / _MAX_SIDE))
        pixels = flatten(picture)
        if not _is_blank(pixels):
            return pixels, box
    raise UnreadableImageError(f"the {'image' if crop is WHOLE else 'crop'} is blank")


def _is_blank(pixels: Pixels) -> bool:
    lowest, highest = pixels.min(axis=0).min(axis=0), pixels.max(axis=0).max(axis=0)
    return bool(np.all(highest - lowest < _BLANK_CONTRAST))


def _too_many_pixels() -> UnreadableImageError:
    return UnreadableImageError(
        f"the image is larger than the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels"
    )
