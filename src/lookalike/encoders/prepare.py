"""Turning a decoded image into the square canvases that a network takes."""

from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Pixels
from lookalike.encoders.record import Preparation
from lookalike.images.resize import centre_square, fit, pad_to_square, resize
from lookalike.images.views import Cutout, cut_views, uncut
from lookalike.records import View


class Prepared(NamedTuple):
    views: tuple[View, ...]
    canvases: Pixels  # (views, side, side, 3)


def prepare(pixels: Pixels, preparation: Preparation) -> Prepared:
    cutouts = cut_views(pixels) if preparation.views else [uncut(pixels)]
    return Prepared(
        tuple(cutout.view for cutout in cutouts),
        np.stack([_canvas(cutout, preparation) for cutout in cutouts]),
    )


def _canvas(cutout: Cutout, preparation: Preparation) -> Pixels:
    side, fill = preparation.side, preparation.fill
    match preparation.fit:
        case "pad":
            canvas = pad_to_square(fit(cutout.pixels, side * fill), side, cutout.ground)
        case "crop":
            canvas = resize(centre_square(cutout.pixels, fill), side, side)
        case "stretch":
            canvas = resize(cutout.pixels, side, side)
    return canvas if preparation.saturation == 1 else _paler(canvas, preparation.saturation)


def _paler(canvas: Pixels, saturation: float) -> Pixels:
    grey = cv2.cvtColor(cv2.cvtColor(canvas, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return np.asarray(cv2.addWeighted(canvas, saturation, grey, 1 - saturation, 0), np.uint8)
