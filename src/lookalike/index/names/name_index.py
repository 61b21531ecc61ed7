"""A version's wordings: a stored segment, and a small one in memory for the marks since."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.errors import InvalidInputError
from lookalike.index.gallery import rows_with
from lookalike.index.names.keys import Form, Keys
from lookalike.index.names.segment import Bearers, Segment
from lookalike.text.names import Wording, caseless

# What words count for beside a recorded name if they were read in an image, and may be misread.
READ_WEIGHT = 0.9


class Naming(NamedTuple):
    """A name of a mark, or what was `read` in one of its images."""

    revision: int
    text: str
    read: bool


class Recent(NamedTuple):
    """What the marks after a stored segment bear. `new` numbers the wordings that it lacks."""

    new: dict[str, tuple[int, Wording]]
    bearers: Bearers

    @classmethod
    def none(cls) -> Recent:
        return cls({}, Bearers(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, bool)))

    def extended(self, namings: Iterable[Naming], stored: Segment) -> Recent:
        new = dict(self.new)

        def number(name: str) -> int:
            if known := new.get(caseless(name)):
                return known[0]
            wording = Wording.of(name)
            rows = stored.forms.find(Form.LETTERS.key(wording.letters)) if len(stored) else ()
            for row in rows:
                if stored.texts.line(row) == wording.text:
                    return int(row)
            return new.setdefault(wording.text, (len(stored) + len(new), wording))[0]

        cells = ((number(text), revision, read) for revision, text, read in namings)
        table = np.fromiter(cells, (np.int64, 3))
        added = Bearers(table[:, 0], table[:, 1], table[:, 2].astype(bool))
        return Recent(new, Bearers.joined([self.bearers, added]))

    def wordings(self) -> Iterator[Wording]:
        return (wording for _, wording in self.new.values())


def merged(stored: Segment, recent: Recent, kept: Flags) -> Segment:
    """One segment of both, with only what the `kept` revisions bear."""
    bearers = _among(Bearers.joined([stored.bearers, recent.bearers]), kept)
    borne = np.bincount(bearers.wordings, minlength=len(stored) + len(recent.new)) > 0
    wordings = itertools.chain(
        stored.wordings(np.flatnonzero(borne[: len(stored)])),
        itertools.compress(recent.wordings(), borne[len(stored) :]),
    )
    return Segment.of(wordings, bearers._replace(wordings=borne.cumsum()[bearers.wordings] - 1))


@dataclass(frozen=True, eq=False)
class NameIndex:
    """A wording goes by its number, which runs on from the stored segment into the recent one.

    Attributes:
        alive: by revision. A wording that no such mark bears is never found, and never counted.
    """

    stored: Segment
    recent: Recent
    alive: Flags

    def __len__(self) -> int:
        return len(self.stored) + len(self.recent.new)

    @cached_property
    def weights(self) -> Floats:
        return self.weights_among(self.alive)

    @cached_property
    def live(self) -> int:
        return int(np.count_nonzero(self.weights))

    @cached_property
    def sizes(self) -> Floats:
        return np.concatenate([each.sizes for each in self._segments], dtype=np.float32)

    @cached_property
    def beginnings(self) -> Keys:
        return np.concatenate([each.beginnings for each in self._segments])

    def text(self, wording: int) -> str:
        later = wording >= len(self.stored)
        return self._segments[later].texts.line(wording - later * len(self.stored))

    def weights_among(self, marks: Flags) -> Floats:
        """What each wording counts for at most among some marks: 0 if none of them bears it."""
        weights = np.zeros(len(self), np.float32)
        bearers = self.borne_by(marks)
        weights[bearers.wordings] = READ_WEIGHT
        weights[bearers.wordings[~bearers.read]] = 1
        return weights

    def borne_by(self, marks: Flags) -> Bearers:
        return Bearers.joined(_among(each.bearers, marks) for each in self._segments)

    def bearers_of(self, wordings: Integers, marks: Flags) -> Bearers:
        parts = (each.bearers for each in self._segments)
        return _among(Bearers.joined(p.take(rows_with(p.wordings, wordings)) for p in parts), marks)

    def having(self, key: int, table: Literal["trigrams", "forms"]) -> Integers:
        """The live wordings with a key, rising."""
        rows: Integers = getattr(self.stored, table).find(key)
        if self.recent.new and len(more := getattr(self._segments[1], table).find(key)):
            rows = np.concatenate([rows, more + len(self.stored)])
        return rows if self.live == len(self) else rows[self._is_live.take(rows)]

    def lines(self, column: Literal["texts", "words", "sounds"], wordings: Integers) -> str:
        """`wordings` must rise. Each line ends in a line break."""
        first = len(self.stored)
        cut = wordings.searchsorted(first)
        lines: str = getattr(self.stored, column).take(wordings[:cut])
        if cut < len(wordings):
            lines += getattr(self._segments[1], column).take(wordings[cut:] - first)
        return lines

    def matching(self, pattern: str) -> Flags:
        """Which wordings' words match a regular expression. RE2 takes linear time for any."""
        import pyarrow as pa  # Other searches should not wait for it.
        import pyarrow.compute as pc

        def match(segment: Segment) -> Flags:
            data, offsets = map(pa.py_buffer, segment.words)
            lines = pa.LargeStringArray.from_buffers(len(segment), offsets, data)
            return np.asarray(pc.match_substring_regex(lines, pattern), bool)

        try:
            return np.concatenate(list(map(match, self._segments)))
        except pa.ArrowInvalid as error:
            raise InvalidInputError("These names are too long to match. Give fewer.") from error

    @cached_property
    def _is_live(self) -> Flags:
        return self.weights > 0

    @cached_property
    def _segments(self) -> tuple[Segment, Segment]:
        return self.stored, Segment.of(self.recent.wordings(), self.recent.bearers)


def _among(bearers: Bearers, marks: Flags) -> Bearers:
    """A segment may be of a later version, with revisions past the flags."""
    revisions = bearers.revisions
    return bearers.take(marks.take(revisions, mode="clip") & (revisions < len(marks)))
