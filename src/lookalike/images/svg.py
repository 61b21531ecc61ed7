"""Drawing an SVG from its own bytes alone."""

import atexit
import functools
import gzip
import io
import re
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import resvg_py
from PIL import ImageFont

from lookalike.errors import UnreadableImageError
from lookalike.images.files import check_size
from lookalike.limits import MAX_IMAGE_BYTES

_SIDE = 1024
_NAMESPACE = "http://www.w3.org/2000/svg"
# Before the root there may be a declaration, comments, and a document type with entities.
_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!--|!DOCTYPE\s+svg|(\w+:)?svg\b)")
# The renderer takes any other link for the path of a file.
_INTERNAL = re.compile(r"#[^/\\]*\Z|data:[\w/+;=-]*,")


def is_svg(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b") or bool(_START.match(data))


def render_svg(data: bytes) -> bytes:
    """Return a PNG that fits a square of 1,024 pixels."""
    if data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_IMAGE_BYTES + 1)
        check_size(len(data))
    root = ElementTree.fromstring(data)  # It loads no outside entity, and refuses entity bombs.
    if root.tag not in ("svg", f"{{{_NAMESPACE}}}svg"):
        raise UnreadableImageError("the file is XML, but no SVG")
    if root.tag == "svg":  # As copied out of a web page.
        root.set("xmlns", _NAMESPACE)
    for element in root.iter():
        for name, value in element.items():
            if name.endswith("href") and not _INTERNAL.match(value):
                del element.attrib[name]
    has_text = any(element.tag.rpartition("}")[2] == "text" for element in root.iter())
    try:
        return resvg_py.svg_to_bytes(
            ElementTree.tostring(root, "unicode"),
            width=_SIDE,
            height=_SIDE,
            dpi=96,
            skip_system_fonts=not has_text,
            font_files=[_fallback_font()] if has_text else None,
            serif_family="Aileron",
        )
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's, which is no `Exception`.
            raise ValueError(error) from error
        raise


@functools.cache
def _fallback_font() -> str:
    """Text in a font that the machine lacks would be left out, so it is set in Pillow's."""
    with tempfile.NamedTemporaryFile(suffix=".ttf", delete=False) as file:  # Windows locks it.
        file.write(ImageFont.load_default(1).font_bytes)  # type: ignore[union-attr]
    atexit.register(Path(file.name).unlink, missing_ok=True)
    return file.name
