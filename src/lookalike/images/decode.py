"""The one decoder: the bytes of a file in, upright sRGB pixels out."""

import io
import itertools
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, ImageSequence, PngImagePlugin, UnidentifiedImageError

from lookalike.arrays import Pixels
from lookalike.errors import InvalidInputError, UnreadableImageError
from lookalike.images.budget import BUDGET, pixel_budget
from lookalike.images.colour import to_srgb
from lookalike.images.crop import WHOLE, in_pixels
from lookalike.images.files import check_pixels, too_many_pixels
from lookalike.images.repair import with_end_marker, without_bad_chunks
from lookalike.images.resize import resize
from lookalike.images.svg import is_svg, render_svg
from lookalike.images.transparency import flatten
from lookalike.records import Box

# Pillow's default list includes EPS, which runs Ghostscript.
_FORMATS = ("JPEG", "PNG", "TIFF", "GIF", "BMP", "WEBP", "AVIF", "HEIF", "ICO", "JPEG2000")
_READ = "JPEG, PNG, TIFF, GIF, BMP, WebP, AVIF, HEIC, ICO, JPEG 2000, SVG or PDF"
_NOT_READ = {b"%!PS": "PostScript", b"\xc5\xd0\xd3\xc6": "EPS", b"8BPS": "Photoshop"}
_PDF, _ICO = b"%PDF", b"\0\0\1\0"
_MAX_SIDE = 4096
_MAX_FRAMES = 64
_BLANK_CONTRAST = 8
# Resolutions outside these bounds are a program's placeholders, and no scanner's.
_LEAST_DPI, _MOST_UNEVEN = 50, 4.5

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, decode_threads=1)
# Pillow warns from 89 megapixels on, and about damaged metadata. The limit here is our own.
warnings.filterwarnings("ignore", module=r"PIL\.")
# Photoshop writes many megabytes of history into one chunk. All chunks together stay limited.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
# glibc returns blocks of over 32 MB to the system. Smaller ones would pile up with every thread.
Image.core.set_block_size(64 * 2**20)  # type: ignore[attr-defined]


def decode(data: bytes) -> Pixels:
    """Return the first page or frame that shows something, at most 4,096 pixels a side."""
    with decoded(data) as (pixels, _):
        return pixels


@contextmanager
def decoded(data: bytes, crop: Sequence[float] = WHOLE) -> Iterator[tuple[Pixels, Box]]:
    """Like `decode`, for a part of the image, which it also gives in fractions.

    Other threads' large images wait until the block ends, so work on the pixels inside it.
    """
    if not data:
        raise UnreadableImageError("the file is empty")
    with ExitStack() as reservation:

        def reserve(pixels: int) -> None:
            reservation.close()
            reservation.enter_context(pixel_budget.reserve(pixels))

        with _causes_named(data):
            picture = _read(data, crop, reserve)
        yield picture


def looks_like_picture(data: bytes) -> bool:
    """Whether a file that has no suffix starts as a picture does."""
    return _is_raster(data) or data[:4] in (_PDF, *_NOT_READ) or b"<svg" in data[:1024]


def _is_raster(data: bytes) -> bool:
    Image.init()
    accepts = (Image.OPEN[name][1] for name in _FORMATS)
    return any(accept and accept(data[:32]) for accept in accepts)


@contextmanager
def _causes_named(data: bytes) -> Iterator[None]:
    try:
        yield
    except InvalidInputError:
        raise
    except UnidentifiedImageError as error:
        if _is_raster(data):
            raise UnreadableImageError("the image is damaged: its header cannot be read") from error
        kind = f"is {_NOT_READ[data[:4]]}, and" if data[:4] in _NOT_READ else "is"
        raise UnreadableImageError(f"the file {kind} not an image in {_READ}") from error
    except Image.DecompressionBombError as error:
        raise too_many_pixels() from error
    except MemoryError as error:
        raise UnreadableImageError("there is not enough memory to decode the image") from error
    except Exception as error:  # The decoders raise a dozen unrelated types.
        raise UnreadableImageError(f"the image is damaged: {str(error).strip()}") from error


def _read(data: bytes, crop: Sequence[float], reserve: Callable[[int], None]) -> tuple[Pixels, Box]:
    if data.startswith((_PDF, _ICO)):  # Opening these decodes pictures of a size that nobody knows.
        reserve(BUDGET)
    if data.startswith(_PDF):
        from lookalike.images.pdf import render_pages  # Few files need PDFium.

        with closing(render_pages(data)) as pages:
            return _first_picture(pages, crop, lambda _: None)
    raster = render_svg(data) if is_svg(data) else without_bad_chunks(data)
    with closing(Image.open(io.BytesIO(raster), formats=_FORMATS)) as image:
        # A HEIC file opens at its main picture, which need not be the first.
        frames = [image] if image.format == "HEIF" else ImageSequence.Iterator(image)
        try:
            return _first_picture(frames, crop, reserve)
        except OSError:
            image.close()
            if not (whole := with_end_marker(data)):
                raise
    return _read(whole, crop, reserve)


def _first_picture(
    frames: Iterable[Image.Image], crop: Sequence[float], reserve: Callable[[int], None]
) -> tuple[Pixels, Box]:
    total = 0
    for frame in itertools.islice(frames, _MAX_FRAMES):
        check_pixels(total := total + frame.width * frame.height)
        reserve(frame.width * frame.height)
        aspect = _pixel_aspect(frame)
        ImageOps.exif_transpose(frame, in_place=True)
        edges = in_pixels(crop, *frame.size)
        factor = math.ceil(max(edges[2] - edges[0], edges[3] - edges[1]) / _MAX_SIDE)
        pixels = _with_square_pixels(flatten(to_srgb(frame, edges, factor)), aspect)
        if not _is_blank(pixels):
            return pixels, Box(*np.divide(edges, frame.size * 2).tolist())
    raise UnreadableImageError(f"the {'image' if crop is WHOLE else 'crop'} is blank")


def _pixel_aspect(frame: Image.Image) -> float:
    """The height of a pixel of the upright image over its width. A fax's is about 2."""
    stated = frame.info.get("dpi") or frame.info.get("resolution")
    if not isinstance(stated, tuple):  # A PNG's comments are listed under any name.
        return 1
    across, down = map(float, stated)
    if not (across >= _LEAST_DPI and down >= _LEAST_DPI):
        return 1
    if not 1.05 < max(across / down, down / across) < _MOST_UNEVEN:
        return 1
    on_its_side = frame.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return down / across if on_its_side else across / down


def _with_square_pixels(pixels: Pixels, aspect: float) -> Pixels:
    if aspect == 1:
        return pixels
    size = np.array([pixels.shape[1] / min(aspect, 1), pixels.shape[0] * max(aspect, 1)])
    width, height = np.ceil(size * min(1, _MAX_SIDE / size.max())).astype(int).tolist()
    return resize(pixels, width, height)


def _is_blank(pixels: Pixels) -> bool:
    lowest, highest = pixels.min(axis=0).min(axis=0), pixels.max(axis=0).max(axis=0)
    return bool(np.all(highest - lowest < _BLANK_CONTRAST))
