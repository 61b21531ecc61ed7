"""Turning a decoded image into the square canvases that a network takes."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Pixels
from lookalike.encoders.record import EncoderRecord, Preparation
from lookalike.images.resize import centre_square, fit, pad_to_square, resize
from lookalike.images.scenes import region_views
from lookalike.images.turns import turned_views
from lookalike.images.views import Cutout, cut_views, uncut
from lookalike.limits import MAX_QUERY_VIEWS
from lookalike.records import View


class Prepared(NamedTuple):
    views: tuple[View, ...]
    canvases: Pixels  # (views, side, side, 3)


def prepare(pixels: Pixels, preparation: Preparation) -> Prepared:
    return _on_canvases(_cut(pixels, preparation), preparation)


def prepare_query(pixels: Pixels, record: EncoderRecord) -> Prepared:
    """The views that `prepare` gives, and then those that only a query has."""
    cutouts = _cut(pixels, record.preparation)
    if record.scoring.regions:
        cutouts += region_views(pixels)
    if record.scoring.turned_weight:
        cutouts += turned_views(cutouts[0])
    return _on_canvases(cutouts[:MAX_QUERY_VIEWS], record.preparation)


def _cut(pixels: Pixels, preparation: Preparation) -> list[Cutout]:
    return cut_views(pixels, preparation.frame_span) if preparation.views else [uncut(pixels)]


def _on_canvases(cutouts: Sequence[Cutout], preparation: Preparation) -> Prepared:
    return Prepared(
        tuple(cutout.view for cutout in cutouts),
        np.stack([_canvas(cutout, preparation) for cutout in cutouts]),
    )


def _canvas(cutout: Cutout, preparation: Preparation) -> Pixels:
    side, fill = preparation.side, preparation.fill
    match preparation.fit:
        case "pad":
            fitted = fit(cutout.pixels, side * fill, preparation.squeeze_from)
            canvas = pad_to_square(fitted, side, cutout.ground)
        case "crop":
            canvas = resize(centre_square(cutout.pixels, fill), side, side)
        case "stretch":
            canvas = resize(cutout.pixels, side, side)
    return canvas if preparation.saturation == 1 else _paler(canvas, preparation.saturation)


def _paler(canvas: Pixels, saturation: float) -> Pixels:
    grey = cv2.cvtColor(cv2.cvtColor(canvas, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return np.asarray(cv2.addWeighted(canvas, saturation, grey, 1 - saturation, 0), np.uint8)
