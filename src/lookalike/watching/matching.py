"""Scoring a portfolio's pictures and wordings against items that they have not met."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.index.gallery import Gallery
from lookalike.records import Embedding
from lookalike.search.calibration import Background, backgrounds
from lookalike.search.name_retrieval import LEAST_NAME_SCORE, NAME_OVERFETCH, NameRetrieval, Scored
from lookalike.search.ranking import Worded
from lookalike.search.retrieve import LEAST_DEPTH
from lookalike.search.scoring import best_pair, direct_scores
from lookalike.storage.snapshot import NameSelection, Snapshot
from lookalike.watching.entries import Match, Reach
from lookalike.watching.portfolio import Wordings

_MARKS_AT_A_TIME, _IMAGES_AT_A_TIME = 2048, 8192
# Room for rounding, so that the pair's own score decides.
_SLACK = 0.002
# A name's false matches are counted among at least this many wordings, or all.
_SAMPLED_WORDINGS = 16_384


def picture_matches(
    snapshot: Snapshot,
    probes: Mapping[bytes, Embedding],
    files: Mapping[bytes, bytes],
    images: Integers,
    digests: Sequence[bytes],
    reach: Reach,
) -> Iterator[Match]:
    """Every pair is scored, with no graph that could miss one. `files` has each probe's hash."""
    for some in itertools.batched(
        probes.items() if len(images) else (), _MARKS_AT_A_TIME, strict=False
    ):
        queries = Gallery.of([embedding.vectors for _, embedding in some])
        against = backgrounds(queries, snapshot.sample)
        floors = np.array([reach.least_score(background) for background in against])
        for start in range(0, len(images), _IMAGES_AT_A_TIME):
            chunk = images[start : start + _IMAGES_AT_A_TIME]
            scores = direct_scores(queries, snapshot.gallery.take(chunk))
            for row, column in np.argwhere(scores >= floors[:, None] - _SLACK):
                (probe, mine), image = some[row], int(chunk[column])
                score, ours, its = best_pair(
                    mine, snapshot.embedding(image), files[probe] == digests[image]
                )
                if score >= floors[row]:
                    chance = b.false_matches(score) if (b := against[row]) else None
                    yield Match(digests[image], probe, score, chance, (ours, its))


def wording_matches(
    snapshot: Snapshot, probes: Mapping[bytes, Wordings], marks: Flags, reach: Reach
) -> Iterator[Match]:
    """Against the marks whose revisions are flagged, each by its best wording."""
    if not (probes and marks.any()):
        return
    index = snapshot.names
    wanted = _selection(index.weights_among(marks))
    sampled = np.arange(len(index)) % max(1, index.live // _SAMPLED_WORDINGS) == 0
    sample = _selection(index.weights * sampled)
    for probe, wordings in probes.items() if wanted.wordings else ():
        retrieval = NameRetrieval(snapshot, snapshot.select(), wordings)
        background = _background(retrieval.among(sample)) if reach.false_matches > 0 else None
        floor = max(reach.least_score(background), LEAST_NAME_SCORE)
        scored, near = _down_to(retrieval.among(wanted), floor)
        bearers, scores, asked = retrieval.by_mark(scored, index.bearers_of(near, marks))
        rows = np.flatnonzero(scores >= floor)
        for row, id in zip(rows, snapshot.catalog.ids(bearers.revisions[rows]), strict=True):
            score, text = float(scores[row]), index.text(int(bearers.wordings[row]))
            chance = background.false_matches(score) if background else None
            worded = Worded(text, bool(bearers.read[row]), wordings[asked[row]][0], score, chance)
            yield Match(id.encode(), probe, score, chance, worded)


def _selection(weights: Floats) -> NameSelection:
    return NameSelection(weights, int(np.count_nonzero(weights)), 0)


def _background(sample: NameRetrieval) -> Background | None:
    scored, _ = sample.to_depth(NAME_OVERFETCH * LEAST_DEPTH)
    return Background.of_best(sample.best(scored), sample.count)


def _down_to(retrieval: NameRetrieval, floor: float) -> tuple[Scored, Integers]:
    """Digs until those that reach the floor are a small share of the scored. Returns both."""
    depth = NAME_OVERFETCH * LEAST_DEPTH
    while True:
        scored, exhausted = retrieval.to_depth(depth)
        near = scored.wordings[retrieval.best(scored) >= floor]
        if exhausted or NAME_OVERFETCH * len(near) <= depth:
            return scored, near
        depth *= 4
