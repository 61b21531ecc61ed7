"""A query's wordings against those of the marks, on the scale of a picture's scores."""

import copy
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.errors import InvalidInputError
from lookalike.index.names.name_index import READ_WEIGHT
from lookalike.index.names.segment import Bearers
from lookalike.records import Match
from lookalike.search.name_scoring import NameScorer
from lookalike.search.scoring import BELOW_IDENTICAL
from lookalike.storage.snapshot import NameSelection, Selection, Snapshot
from lookalike.text.names import Wording, spelled

# So many wordings are scored for each one that is taken.
NAME_OVERFETCH = 10
# A name that scores less has next to nothing in common with the query, and is no hit.
LEAST_NAME_SCORE = 0.08
# A likeness to this power is as rare among real names as that score is among real pictures.
_POWER = 1.5
# The picture's score already holds much of what two images' words have in common. So their
# score is squared, which leaves little of a chance likeness, and counts for this.
_BOTH_READ = 0.4
# Fewer letters than this are often a figure that was misread, and count for less.
_SURELY_WORDS = 4


class Scored(NamedTuple):
    """Some wordings, rising, and a row of their scores for each wording of the query."""

    wordings: Integers
    scores: Floats


class MarkScores(NamedTuple):
    """Each mark's best wording, by rising revision, its score, and which of the query's it met."""

    bearers: Bearers
    scores: Floats
    asked: Integers

    def of(self, revisions: Integers) -> Floats:
        """The scores of rising revisions that include all of these. The others have 0."""
        scores = np.zeros(len(revisions))
        scores[revisions.searchsorted(self.bearers.revisions)] = self.scores
        return scores


class NameRetrieval:
    def __init__(
        self,
        snapshot: Snapshot,
        selection: Selection,
        wordings: Sequence[tuple[str, bool]],
        match: Match = Match.SIMILAR,
    ) -> None:
        self._index, self._similar = snapshot.names, match is Match.SIMILAR
        self._scorers = [NameScorer(self._index, Wording.of(text)) for text, _ in wordings]
        self._read = np.array([read for _, read in wordings])[:, None]
        self.weights, self.count, _ = snapshot.select_names(selection)
        if not self._similar:
            pattern = "|".join(_pattern(text, match) for text, _ in wordings)
            self.weights = self.weights * self._index.matching(pattern)
            self.count = int(np.count_nonzero(self.weights))

    def among(self, names: NameSelection) -> NameRetrieval:
        """The same query among other wordings. It is quicker than a new one."""
        other = copy.copy(self)
        other.weights, other.count, _ = names
        return other

    def to_depth(self, depth: int) -> tuple[Scored, bool]:
        """The most promising wordings of the selected marks, and whether there are no more."""
        if self.count <= depth:
            return self.score(np.flatnonzero(self.weights)), True
        found = [each.candidates(self.weights, depth, not self._similar) for each in self._scorers]
        return self.score(np.unique(np.concatenate(found))), max(map(len, found)) < depth

    def score(self, wordings: Integers) -> Scored:
        likeness = np.array([scorer(wordings) for scorer in self._scorers], np.float64)
        trust = np.array([[_trust(scorer)] for scorer in self._scorers])
        scores = BELOW_IDENTICAL * likeness**_POWER * np.where(self._read, trust, 1)
        return Scored(wordings, scores * (self.weights[wordings] > 0))

    def best(self, scored: Scored) -> Floats:
        """Each wording's score for the selected mark that makes the most of it."""
        return self._weighed(scored.scores, self.weights[scored.wordings] < 1).max(axis=0)

    def by_mark(self, scored: Scored, bearers: Bearers) -> MarkScores:
        columns = scored.wordings.searchsorted(bearers.wordings)
        table = self._weighed(scored.scores[:, columns], bearers.read)
        scores = table.max(axis=0)
        order = np.lexsort((-scores, bearers.revisions))
        best = order[np.diff(bearers.revisions[order], prepend=-1) != 0]
        return MarkScores(bearers.take(best), scores[best], table.argmax(axis=0)[best])

    def _weighed(self, scores: Floats, read: Flags) -> Floats:
        lessened = np.where(self._read, _BOTH_READ * scores, READ_WEIGHT)
        return scores * np.where(read, lessened, 1)


def _trust(scorer: NameScorer) -> float:
    """What words count for that were read in the query."""
    return READ_WEIGHT * min(1, len(scorer.wording.letters) / _SURELY_WORDS)


def _pattern(text: str, match: Match) -> str:
    """For lines of words. A space or an AND may stand between any two letters."""
    pieces = re.split(r"(\*+|\?)", text) if match is Match.WILDCARD else [text]
    atoms = []
    for place, piece in enumerate(pieces):
        if place % 2:
            atoms.append(r"\S" if piece == "?" else ".*")
        elif match is not Match.WILDCARD or spelled(piece):
            wording = Wording.of(piece)
            atoms += map(re.escape, wording.bare if "&" in piece[1:-1] else wording.letters)
    if set(atoms) <= {".*"}:
        raise InvalidInputError(f"The wildcard {text!r} needs a letter, a digit or a `?`.")
    start, end = "^" * (match is not Match.CONTAINS), match in (Match.EXACT, Match.WILDCARD)
    return start + "(?: and | )?".join(atoms) + r"\n" * end
