"""Drawing what an encoder looked at."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lookalike.arrays import Floats, Pixels
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.prepare import prepare, prepare_query
from lookalike.encoders.record import Pooled, Trained
from lookalike.images.resize import fit
from lookalike.records import View

_SIDE, _GAP, _CAPTION = 336, 16, 30
_COLOURS = {"whole": "#0969da", "figure": "#1a7f37", "word": "#bf3989", "inside": "#bc4c00"}
_QUERY_COLOUR = "#57606a"


class _Panel(NamedTuple):
    caption: str
    pixels: Pixels
    colour: str = "black"


def explain(pixels: Pixels, encoder: Encoder) -> Image.Image:
    """The image with its views outlined, what the network gets, and its masks or activation map."""
    record = encoder.record
    views, canvases = prepare_query(pixels, record)
    panels = [_Panel("image", _outlined(pixels, views))]
    panels += [
        _Panel(f"{view.kind}, at {len(canvas)} px", fit(canvas, _SIDE), _colour(view))
        for view, canvas in zip(views, canvases, strict=True)
    ]
    if isinstance(record.network, Pooled | Trained):
        from lookalike.encoders.networks.saliency import saliency

        sharp = prepare(pixels, record.preparation.model_copy(update={"side": _SIDE})).canvases[0]
        panels += [
            _Panel(name, _masked(sharp, grid) if "mask" in name else _heated(sharp, grid))
            for name, grid in saliency(encoder, canvases[0]).items()
        ]
    return _sheet(panels)


def _colour(view: View) -> str:
    return _COLOURS.get(view.kind, _QUERY_COLOUR)


def _outlined(pixels: Pixels, views: tuple[View, ...]) -> Pixels:
    image = Image.fromarray(fit(pixels, _SIDE))
    for view in reversed(views):
        box = np.multiply(view.box, np.subtract(image.size * 2, 1)).tolist()
        ImageDraw.Draw(image).rectangle(box, outline=_colour(view), width=2)
    return np.asarray(image)


def _masked(pixels: Pixels, mask: Floats) -> Pixels:
    kept = cv2.resize(mask, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)[..., None] > 0
    return np.where(kept, pixels, pixels // 4 + np.uint8(48))


def _heated(pixels: Pixels, activation: Floats) -> Pixels:
    smooth = cv2.resize(activation, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
    levels = (255 * (smooth - smooth.min()) / (np.ptp(smooth) or 1)).astype(np.uint8)
    heat = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_TURBO), cv2.COLOR_BGR2RGB)
    return np.asarray(cv2.addWeighted(pixels, 0.45, heat, 0.55, 0), np.uint8)


def _sheet(panels: list[_Panel]) -> Image.Image:
    size = _GAP + len(panels) * (_SIDE + _GAP), _GAP + _SIDE + _CAPTION
    sheet = Image.new("RGB", size, "#eaeef2")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    for place, (caption, pixels, colour) in enumerate(panels):
        middle, (height, width) = _GAP + place * (_SIDE + _GAP) + _SIDE // 2, pixels.shape[:2]
        sheet.paste(Image.fromarray(pixels), (middle - width // 2, _GAP + (_SIDE - height) // 2))
        draw.text((middle, _GAP + _SIDE + _CAPTION // 2), caption, colour, font, "mm")
    return sheet
