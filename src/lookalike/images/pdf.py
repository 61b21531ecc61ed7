"""Drawing the pages of a PDF. An Illustrator file is one too."""

import threading
from collections.abc import Generator
from contextlib import closing

import pypdfium2 as pdfium
from PIL import Image

from lookalike.errors import UnreadableImageError
from lookalike.images.files import check_pixels

_SIDE = 2048
_PLACEHOLDER = "saved without PDF Content"
_one_at_a_time = threading.Lock()  # PDFium is not safe for threads.


def render_pages(data: bytes) -> Generator[Image.Image]:
    """Each fits 2,048 pixels, and is transparent where it has no ink. No script is run."""
    with _one_at_a_time, closing(_open(data)) as document:
        for page in document:
            _check(page)
            scale = _SIDE / max(page.get_size())
            drawn = page.render(scale, may_draw_forms=False, fill_color=(255, 255, 255, 0))
            with closing(drawn):
                picture = drawn.to_pil().copy()
            yield picture


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise UnreadableImageError("the PDF needs a password") from error
        raise


def _check(page: pdfium.PdfPage) -> None:
    sizes = (each.get_px_size() for each in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    check_pixels(sum(width * height for width, height in sizes))
    if _PLACEHOLDER.casefold() in " ".join(page.get_textpage().get_text_range().casefold().split()):
        raise UnreadableImageError(
            "the Illustrator file holds no picture that others can read. Save it again with "
            '"Create PDF Compatible File"'
        )
