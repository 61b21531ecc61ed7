"""An immutable run of distinct wordings, with their inverted index and the marks that bear them."""

import itertools
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Flags, Integers
from lookalike.index.checksums import Checksums
from lookalike.index.gallery import gather_runs
from lookalike.index.names.keys import END, Keys, beginning, hashed_keys, trigrams
from lookalike.text.names import Wording

_WORDINGS_AT_A_TIME = 65_536


class Lines(NamedTuple):
    """Texts end to end in UTF-8, each with a line break after it."""

    data: NDArray[np.uint8]
    offsets: Integers

    @classmethod
    def of(cls, text: bytes) -> Lines:
        data = np.frombuffer(text, np.uint8)
        return cls(data, np.append(0, np.flatnonzero(data == END) + 1))

    def line(self, row: int) -> str:
        return (
            self.data[self.offsets[row] : self.offsets[row + 1] - 1]
            .tobytes()
            .decode(errors="replace")
        )

    def take(self, rows: Integers) -> str:
        return self.data[gather_runs(self.offsets, rows)[0]].tobytes().decode(errors="replace")


class Postings(NamedTuple):
    """`keys[i]` has the wordings `rows[offsets[i]:offsets[i + 1]]`. Both rise."""

    keys: Keys
    offsets: Integers
    rows: Integers

    @classmethod
    def of(cls, keys: Keys, rows: Integers) -> Postings:
        """`keys` must be sorted."""
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
        return cls(keys[starts], np.append(starts, len(keys)), rows.astype(np.uint32))

    def find(self, key: int) -> Integers:
        place = self.keys.searchsorted(np.uint64(key))
        if place == len(self.keys) or self.keys[place] != key:
            return self.rows[:0]
        return self.rows[self.offsets[place] : self.offsets[place + 1]]


class Bearers(NamedTuple):
    """The mark `revisions[i]` bears `wordings[i]`, as a name or as `read` in an image."""

    wordings: Integers
    revisions: Integers
    read: Flags

    @classmethod
    def joined(cls, parts: Iterable[Bearers]) -> Bearers:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Integers | Flags) -> Bearers:
        return Bearers(self.wordings[rows], self.revisions[rows], self.read[rows])


_GROUPS = {
    "texts": Lines,
    "words": Lines,
    "sounds": Lines,
    "trigrams": Postings,
    "forms": Postings,
    "bearers": Bearers,
}


@dataclass(frozen=True, eq=False)
class Segment:
    """Its own wordings go by their rows. `bearers` is sorted by wording, and may name earlier ones.

    Attributes:
        sizes: how many trigrams each wording has.
        beginnings: see `keys.beginning`.
    """

    texts: Lines
    words: Lines
    sounds: Lines
    trigrams: Postings
    forms: Postings
    bearers: Bearers
    sizes: Integers
    beginnings: Keys

    @classmethod
    def of(cls, wordings: Iterable[Wording], bearers: Bearers) -> Segment:
        columns: tuple[list[bytes], ...] = [], [], []
        grams, keys, rows = [np.empty(0, np.uint64)], [np.empty(0, np.uint64)], [np.empty(0, int)]
        count, beginnings = 0, array("Q")
        for batch in itertools.batched(wordings, _WORDINGS_AT_A_TIME, strict=False):
            lines = zip(
                *((w.text, " ".join(w.words), " ".join(w.sounds)) for w in batch), strict=True
            )
            for column, some in zip(columns, lines, strict=True):
                column.append("\n".join((*some, "")).encode(errors="replace"))
            grams.append(_trigram_pairs(columns[1][-1], columns[2][-1]) + np.uint64(count))
            hashed = list(map(hashed_keys, batch))
            keys.append(np.fromiter(itertools.chain(*hashed), np.uint64))
            rows.append(count + np.repeat(np.arange(len(batch)), list(map(len, hashed))))
            beginnings.extend(map(beginning, batch))
            count += len(batch)
        pairs, all_keys = np.concatenate(grams), np.concatenate(keys)
        pairs.sort()
        by_trigram = Postings.of(pairs >> np.uint64(32), pairs.astype(np.uint32))
        order = all_keys.argsort(kind="stable")
        texts, words, sounds = (Lines.of(b"".join(column)) for column in columns)
        return cls(
            *(texts, words, sounds, by_trigram),
            Postings.of(all_keys[order], np.concatenate(rows)[order]),
            bearers.take(bearers.wordings.argsort(kind="stable")),
            np.bincount(by_trigram.rows, minlength=count).astype(np.int32),
            np.array(beginnings, np.uint64),
        )

    @classmethod
    def load(cls, folder: Path, quick: bool) -> Segment:
        def mapped(name: str) -> np.ndarray:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        Checksums.load(folder).verify(folder, quick)
        groups = {
            name: kind(*(mapped(f"{name}.{field}") for field in kind._fields))  # type: ignore[attr-defined]
            for name, kind in _GROUPS.items()
        }
        return cls(**groups, sizes=mapped("sizes"), beginnings=mapped("beginnings"))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        np.save(folder / "sizes.npy", self.sizes)
        np.save(folder / "beginnings.npy", self.beginnings)
        for name in _GROUPS:
            for field, values in getattr(self, name)._asdict().items():
                np.save(folder / f"{name}.{field}.npy", values)
        Checksums.write(folder)

    def __len__(self) -> int:
        return len(self.sizes)

    def wordings(self, rows: Integers) -> Iterator[Wording]:
        for start in range(0, len(rows), _WORDINGS_AT_A_TIME):
            some = rows[start : start + _WORDINGS_AT_A_TIME]
            lines = (
                each.take(some).split("\n")[:-1] for each in (self.texts, self.words, self.sounds)
            )
            for text, words, sounds in zip(*lines, strict=True):
                yield Wording(text, tuple(words.split()), tuple(sounds.split()))


def _trigram_pairs(words: bytes, sounds: bytes) -> Keys:
    """Each distinct trigram of each line, above that line's number. Some span two words."""
    found = [
        trigrams(variant, by_sound)
        for by_sound, lines in ((False, words), (True, sounds))
        for variant in (lines, lines.replace(b" ", b""))
    ]
    pairs = np.concatenate([keys << np.uint64(32) | rows.astype(np.uint64) for keys, rows in found])
    pairs.sort()
    return np.compress(np.append(True, pairs[1:] != pairs[:-1]), pairs)
