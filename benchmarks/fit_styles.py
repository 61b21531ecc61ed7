"""Fit the styles that the default encoder suppresses, and write them into the package.

Collections keep the projections that they have, and take the new file up when they are rebuilt.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.restyled import marks
from lookalike.arrays import Floats, unit
from lookalike.encoders.catalogue import MARKS
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.prepare import prepare
from lookalike.encoders.projection import balance_of, balanced
from lookalike.encoders.record import SIGLIP_BLOCK
from lookalike.encoders.runtimes.choose import open_runtime
from lookalike.encoders.styles import Styles
from lookalike.settings import Settings

COUNT, STYLES, AXES = 2000, 4, 384
SYMBOL_FONTS = "D050", "Symbol", "Initial"


def encoded(fonts: list[Path]) -> tuple[Floats, np.ndarray]:
    """The features of every style of every mark, and whether each shows a clean drawing."""
    runtime, features, drawings = open_runtime(Encoder(MARKS), Settings()), [], []
    for styles in marks(COUNT, STYLES, fonts):
        images = (np.asarray(each.image.convert("RGB")) for each in styles)
        features.append(
            runtime(np.stack([prepare(x, MARKS.preparation).canvases[0] for x in images]))
        )
        drawings += [each.is_drawing for each in styles]
    return np.concatenate(features), np.array(drawings)


def fit(features: Floats, drawings: np.ndarray) -> Styles:
    centre = features.mean(axis=0)
    model = LogisticRegression(C=10).fit(unit((features - centre)[:, :SIGLIP_BLOCK]), drawings)
    gate = np.append(model.coef_, model.intercept_)
    balance = balance_of(features, MARKS.whitening, Styles(centre, gate, None, None))
    rows = balanced(features, balance).reshape(-1, STYLES, len(centre))
    within = (rows - rows.mean(axis=1, keepdims=True)).reshape(-1, len(centre))
    variances, axes = np.linalg.eigh(within.T @ within)
    gains = (1 + variances[-AXES:] / variances.mean()) ** -0.5
    return Styles(centre, gate, axes[:, -AXES:], gains / gains.max())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", type=Path, help="a folder of Latin fonts")
    found = sorted(parser.parse_args().fonts.rglob("*.[ot]tf"))
    fit(*encoded([f for f in found if not any(s in f.name for s in SYMBOL_FONTS)])).save()
