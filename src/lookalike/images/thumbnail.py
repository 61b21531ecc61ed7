"""The small picture that is kept of every indexed image."""

import io

from PIL import Image

from lookalike.arrays import Pixels
from lookalike.images.decode import decoded
from lookalike.images.resize import shrink

SIDE = 192
_QUERY_SIDE = 480


def thumbnail(pixels: Pixels, side: int = SIDE) -> bytes:
    """Return a JPEG of the whole image, so that a view's box fits it."""
    jpeg = io.BytesIO()
    Image.fromarray(shrink(pixels, side)).save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()


def query_picture(data: bytes, side: int = _QUERY_SIDE) -> bytes:
    """What a report or the page shows of a query's file."""
    with decoded(data) as (pixels, _):
        return thumbnail(pixels, side)
