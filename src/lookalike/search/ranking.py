"""A question's marks, best first: by picture, by wording, by both, or by filters alone."""

import dataclasses
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.catalog.marks import StoredMark
from lookalike.index.gallery import Gallery
from lookalike.records import Match, Scope
from lookalike.search.calibration import Background, backgrounds
from lookalike.search.criteria import Criteria
from lookalike.search.fusion import fuse
from lookalike.search.name_retrieval import (
    LEAST_NAME_SCORE,
    NAME_OVERFETCH,
    MarkScores,
    NameRetrieval,
)
from lookalike.search.question import Question
from lookalike.search.retrieve import LEAST_DEPTH, OVERFETCH, Retrieval


class Pictured(NamedTuple):
    image: int
    digest: bytes
    score: float


class Worded(NamedTuple):
    """`text` is the mark's wording without letter case, and `asked` the query's."""

    text: str
    read: bool
    asked: str
    score: float
    false_matches: float | None


class Found(NamedTuple):
    mark: StoredMark
    score: float
    picture: Pictured | None = None
    wording: Worded | None = None


class Ranker:
    def __init__(self, question: Question, criteria: Criteria) -> None:
        self._question, self._criteria = question, criteria
        snapshot, selection, _ = criteria
        self.lists = not (question.picture or question.wordings)
        self.background: Background | None = None
        self._pictures = self._names = None
        if question.picture:
            vectors, own = question.picture.embedding.vectors, question.picture.own
            self._pictures = Retrieval(
                snapshot, selection, vectors, own, question.scoring, question.described
            )
            [self.background] = backgrounds(Gallery.of([vectors]), snapshot.sample)
        if question.wordings:
            self._names = NameRetrieval(snapshot, selection, question.wordings, question.match)

    def scope(self) -> Scope:
        if self._pictures and not self._names:
            return self._criteria.scope
        scope = self._criteria.scope_of_wording()
        if not self.lists:
            return scope
        counts = self._criteria.snapshot.version.counts  # A list has every item, even a blank one.
        waiting = max(0, counts.without_image - (counts.items - counts.searchable))
        return dataclasses.replace(scope, without_image=waiting, unread=0)

    def ranked(self, k: int) -> Iterator[Found]:
        """It digs deeper if many more than `k` are taken, and may then give a mark again."""
        snapshot, selection, _ = self._criteria
        if self._names and (self._names.count or not self._pictures):
            depth, exhausted = max(LEAST_DEPTH, OVERFETCH * k), False
            while not exhausted:
                exhausted = yield from self._with_wording(self._names, depth)
                depth *= 4
        elif self._pictures:
            for image, score in self._pictures.ranked(k):
                for mark, digest in self._criteria.passing(image):
                    yield Found(mark, score, Pictured(image, digest, score))
        else:
            yield from (Found(m, 0.0) for m in snapshot.marks.by_id(selection.marks) if m.is_item)

    def _with_wording(self, names: NameRetrieval, depth: int) -> Generator[Found, None, bool]:
        """Returns whether there are no more."""
        (snapshot, selection, _), similar = self._criteria, self._question.match is Match.SIMILAR
        scored, exhausted = names.to_depth(NAME_OVERFETCH * depth)
        best = names.best(scored)
        chance = Background.of_best(best, names.count) if similar else None
        order = np.argsort(-best, kind="stable")
        order = order[best[order] >= LEAST_NAME_SCORE] if similar else order
        exhausted = len(order) <= depth and (exhausted or len(order) < len(best))
        bearers = snapshot.names.bearers_of(scored.wordings[order[:depth]], selection.marks)
        if self._pictures:
            named = np.unique(bearers.revisions)
            revisions, images, pictures, no_more = self._with_pictures(self._pictures, named, depth)
            exhausted &= no_more
            flags = np.zeros_like(selection.marks)
            flags[revisions] = True
            bearers = snapshot.names.borne_by(flags)
            worded = names.by_mark(names.score(np.unique(bearers.wordings)), bearers)
            lift = self._criteria.scope.min_score is None
            scores = fuse(pictures, worded.of(revisions), self.background, lift)
        else:
            worded = names.by_mark(scored, bearers)
            revisions, scores = worded.bearers.revisions, worded.scores
            images, pictures = np.full(len(scores), -1), scores
        order = np.argsort(-scores, kind="stable")[: None if exhausted else depth // 2]
        for row, revision in zip(order.tolist(), revisions[order].tolist(), strict=True):
            picture = None
            if (image := int(images[row])) >= 0:
                [digest] = snapshot.catalog.digests(snapshot.numbers[image : image + 1])
                picture = Pictured(image, digest, float(pictures[row]))
            wording = self._worded(worded, revision, chance)
            yield Found(snapshot.marks.revision(revision), float(scores[row]), picture, wording)
        return exhausted

    def _with_pictures(
        self, retrieval: Retrieval, named: Integers, depth: int
    ) -> tuple[Integers, Integers, Floats, bool]:
        """The `named` revisions and the picture's candidates, with each one's best image."""
        snapshot, selection, _ = self._criteria
        images, scores, exhausted = retrieval.to_depth(depth, snapshot.images_of(named))
        flags = np.zeros(len(snapshot.gallery), bool)
        flags[images] = True
        links = np.flatnonzero(flags[snapshot.positions])
        links = links[selection.marks[snapshot.links.revisions[links]]]
        owners, shown = snapshot.links.revisions[links], snapshot.positions[links]
        values = scores[images.searchsorted(shown)]
        revisions, rising = np.union1d(owners, named), np.argsort(values, kind="stable")
        best, pictures = np.full(len(revisions), -1), np.full(len(revisions), -np.inf)
        rows = revisions.searchsorted(owners[rising])  # Of a mark's images, the last one counts.
        best[rows], pictures[rows] = shown[rising], values[rising]
        return revisions, best, pictures, exhausted

    def _worded(
        self, worded: MarkScores, revision: int, chance: Background | None
    ) -> Worded | None:
        bearers = worded.bearers
        row = int(bearers.revisions.searchsorted(revision))
        if (
            row == len(bearers.revisions)
            or bearers.revisions[row] != revision
            or not worded.scores[row]
        ):
            return None
        score, (asked, _) = float(worded.scores[row]), self._question.wordings[worded.asked[row]]
        text = self._criteria.snapshot.names.text(int(bearers.wordings[row]))
        false_matches = chance.false_matches(score) if chance else None
        return Worded(text, bool(bearers.read[row]), asked, score, false_matches)
