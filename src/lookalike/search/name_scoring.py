"""How alike two wordings are, and finding a query's best without scoring them all.

The weights were fitted on real conflicts: see "Names" in docs/benchmarks.md.
"""

from collections.abc import Callable, Sequence
from string import ascii_lowercase
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA, Indel, LCSseq, Postfix, Prefix
from rapidfuzz.process import cdist

from lookalike.arrays import Flags, Floats, Integers
from lookalike.index.names.keys import (
    END,
    LONG_AFFIX,
    SPACE,
    Form,
    beginning,
    touches_edge,
    trigrams,
    whole_forms,
)
from lookalike.index.names.name_index import NameIndex
from lookalike.text.names import LINKING_WORDS, Wording, blurred

# The parts of a graded likeness: shared trigrams, the best pair of words, how much of the other
# wording's letters and sound the query holds, and a shared beginning and ending.
_TRIGRAMS, _WORD, _HELD, _BEGINNING, _ENDING = 10, 6.6, 2.5, 1.65, 0.4
# A trigram at a word's edge, inside one, and across two: as spelled, and as it sounds.
_TRIGRAM_WEIGHTS = {False: (1.8, 0.9, 0.2), True: (0.7, 0.5, 0.4)}
_LATER_WORD, _LINKING = 0.85, 0.3
# A graded likeness stays below these, which a form of the whole earns if it is equal.
_GRADED = 0.96
_EQUAL = {Form.LETTERS: 0.99, Form.SOUND: 0.96, Form.SORTED_SOUNDS: 0.96}
_TWO_INITIALS, _MORE_INITIALS = 0.45, 0.65
# Short names that differ in one letter may share no trigram.
_ONE_LETTER, _SHORT = 0.45, (3, 4)
# A word counts for this at either end of another, and inside one from this many letters on.
_AT_AN_END, _INSIDE, _LEAST_INSIDE = 0.81, 0.7, 4
_WHOLE = 2**15
_POOL, _SAMPLED = 10, 128
_PAIRS_AT_A_TIME = 65_536


class NameScorer:
    """One wording against an index. A likeness runs from 0 to 1, which only an identical one gets.

    Attributes:
        rarity: of each of its words, up to 1 for a word that no other wording has.
    """

    def __init__(self, index: NameIndex, wording: Wording) -> None:
        self._index, self.wording = index, wording
        holders = (index.having(Form.WORD.key(sound), "forms") for sound in wording.sounds)
        self.rarity = np.array([self._rarity(len(each)) for each in holders], np.float32)
        self.rarity[[word in LINKING_WORDS for word in wording.words]] *= _LINKING
        weights = _weighted_trigrams(wording)
        postings = [index.having(key, "trigrams") for key in weights]
        shares = np.multiply(list(weights.values()), [self._rarity(len(x)) for x in postings])
        shares = np.ceil(shares * (_WHOLE / shares.sum())).astype(np.uint16)
        # How much of the query's trigrams each wording has. Sixteen bits stay in the cache.
        self._shared, self._total = np.zeros(len(index), np.uint16), int(shares.sum())
        for rows, share in zip(postings, shares, strict=True):
            np.add.at(self._shared, rows, share)
        self._size = len(weights)
        self._equal = self._equal_forms()

    def candidates(self, weights: Floats, depth: int, unlike: bool = False) -> Integers:
        """About `depth` of the wordings with a weight, among which the best nearly always are.

        Only with `unlike` may they share no trigram with this one.
        """
        # A sample tells how much must be shared to be among the few that are looked at further.
        step = max(1, _POOL * depth // _SAMPLED)
        sample = self._shared[::step][weights[::step] > 0]
        wanted = _POOL * depth // step
        least = np.sort(sample, kind="stable")[-wanted] if len(sample) > wanted else 0
        rows = np.flatnonzero(self._shared >= max(least, not unlike))
        rows = rows[weights[rows] > 0]
        if len(rows) > depth:
            rows = rows[np.argpartition(self._promise(rows) * weights[rows], -depth)[-depth:]]
        equal = np.concatenate([rows for rows, _ in self._equal])
        return np.union1d(rows, equal[weights[equal] > 0][: 4 * depth])

    def __call__(self, rows: Integers) -> Floats:
        """The likeness of some wordings, whose numbers must rise."""
        step = max(1, _PAIRS_AT_A_TIME // len(self.wording.words))
        parts = [self._graded(rows[start : start + step]) for start in range(0, len(rows), step)]
        graded = np.concatenate([np.empty(0, np.float32), *parts])
        scores = graded.copy()
        for equal, least in self._equal if len(rows) else ():
            places = np.minimum(rows.searchsorted(equal), len(rows) - 1)
            places = places[rows[places] == equal]
            # Among equals, the graded likeness still decides.
            lifted = least + (1 - least) * graded[places] / 5
            scores[places] = np.maximum(scores[places], lifted)
        return scores

    def _promise(self, rows: Integers) -> Floats:
        """The graded likeness as far as it can be told without comparing any text."""
        shared, shortness = self._shares(rows), self._size / self._index.sizes[rows]
        held = 2 * _HELD * np.minimum(shared * np.sqrt(shortness), 1)
        return _TRIGRAMS * shared * shortness**0.1 + held + _BEGINNING * self._beginnings(rows)

    def _shares(self, rows: Integers) -> Floats:
        return np.sqrt(self._shared[rows] / np.float32(self._total))

    def _beginnings(self, rows: Integers) -> Floats:
        """How much of a long beginning they share with the query, by their blurred sounds."""
        differing = self._index.beginnings[rows] ^ np.uint64(beginning(self.wording))
        first = np.bitwise_count((differing - np.uint64(1)) & ~differing) // 8
        shared = np.minimum(first, min(len(self.wording.sound), LONG_AFFIX))
        return np.asarray(shared, np.float32) / np.float32(LONG_AFFIX)

    def _graded(self, rows: Integers) -> Floats:
        mine, index = self.wording, self._index
        words, sounds = index.lines("words", rows), index.lines("sounds", rows)
        shared = self._shares(rows) * (self._size / index.sizes[rows]) ** 0.1
        held = _share_held(mine.letters, words) + _share_held(mine.sound, sounds)
        ending = _compare([blurred(mine.sound)], _joined(blurred(sounds)), Postfix.similarity)[0]
        affixes = _BEGINNING * self._beginnings(rows) + _ENDING * np.minimum(ending / LONG_AFFIX, 1)
        score = (
            _TRIGRAMS * shared + _WORD * self._best_words(words, sounds) + _HELD * held + affixes
        )
        own_affixes = (_BEGINNING + _ENDING) * min(len(mine.sound) / LONG_AFFIX, 1)
        own = _TRIGRAMS + _WORD * self.rarity.max() + 2 * _HELD + own_affixes
        return np.asarray(np.minimum(score / own, 1) * _GRADED, np.float32)

    def _best_words(self, words: str, sounds: str) -> Floats:
        """For each line, its word's likeness to a word of the query, times that one's rarity."""
        mine, theirs, their_sounds = self.wording, words.split(), sounds.split()
        vague = list(map(blurred, mine.sounds)), blurred(sounds).split()
        alike = 0.64 * _compare(mine.words, theirs, Indel.normalized_similarity)
        alike += 0.36 * _compare(*vague, OSA.normalized_similarity)
        spelled = (_compare(mine.words, theirs, affix.similarity) for affix in (Prefix, Postfix))
        within = _within(mine.words, theirs, np.maximum(*spelled), whole=False)
        beginnings = _compare(mine.sounds, their_sounds, Prefix.similarity)
        within = np.maximum(within, _within(mine.sounds, their_sounds, beginnings, whole=True))
        pairs = np.maximum(alike**2, _AT_AN_END * within)
        pairs = np.maximum(pairs, _INSIDE * _inside(mine.words, theirs)) * self.rarity[:, None]
        characters = np.frombuffer(words.encode(), np.uint8)
        ends = np.flatnonzero(characters <= SPACE)
        firsts = np.append(0, np.flatnonzero(characters[ends] == END)[:-1] + 1)
        return np.maximum.reduceat(pairs.max(axis=0), firsts).astype(np.float32)

    def _equal_forms(self) -> list[tuple[Integers, float]]:
        """The wordings that equal this one in some form, and what that earns."""
        mine, index, forms = self.wording, self._index, whole_forms(self.wording)

        letters, initials = mine.letters, mine.initials
        near = [(Form.INITIALS, letters, _by_initials(letters))]
        near += [(Form.LETTERS, initials, _by_initials(initials))]
        near += [(Form.LETTERS, each, _ONE_LETTER) for each in _one_letter_off(letters)]
        near += [(Form.BARE, letters, _GRADED), (Form.LETTERS, mine.bare, _GRADED)]
        near += [(form, forms[form], least) for form, least in _EQUAL.items() if form in forms]
        found = ((index.having(form.key(text), "forms"), least) for form, text, least in near)
        equal = [(rows, least) for rows, least in found if len(rows)]
        alike = index.having(Form.LETTERS.key(letters), "forms")
        texts = index.lines("texts", alike).split("\n")[:-1]
        return [*equal, (alike[[text == mine.text for text in texts]], 1)]

    def _rarity(self, holders: int) -> float:
        live = max(self._index.live, 1)
        return float(np.log1p(live / max(holders, 1)) / np.log1p(live))


def _weighted_trigrams(wording: Wording) -> dict[int, float]:
    weights: dict[int, float] = {}
    for by_sound, words in ((False, wording.words), (True, wording.sounds)):
        edge, inside, across = _TRIGRAM_WEIGHTS[by_sound]
        keys, lines = trigrams("\n".join((*words, "".join(words), "")).encode(), by_sound)
        for key, line in zip(keys.tolist(), lines.tolist(), strict=True):
            own = (edge if touches_edge(key) else inside) * _LATER_WORD ** min(line, 3)
            weights.setdefault(key, own if line < len(words) else across)
    return weights


def _within(mine: Sequence[str], theirs: Sequence[str], affixes: Floats, whole: bool) -> Floats:
    """Whether the shorter of two words is an affix of the other, counting less if it is short.

    With `whole`, equal words count in full however short they are.
    """
    own, other = _lengths(mine)[:, None], _lengths(theirs)
    counts = np.where(whole & (own == other), 1, np.minimum(affixes - 1, 4) / 4)
    return np.where(affixes == np.minimum(own, other), counts, 0)


def _inside(mine: Sequence[str], theirs: Sequence[str]) -> Flags:
    """Whether the shorter of two words is long enough, and occurs in the other."""
    shorter = np.minimum(_lengths(mine)[:, None], _lengths(theirs))
    held = (_compare(mine, theirs, LCSseq.similarity) == shorter) & (shorter >= _LEAST_INSIDE)
    for row, column in np.argwhere(held).tolist():
        held[row, column] = mine[row] in theirs[column] or theirs[column] in mine[row]
    return np.asarray(held, bool)


def _by_initials(initials: str) -> float:
    return _MORE_INITIALS if len(initials) > 2 else _TWO_INITIALS


def _one_letter_off(letters: str) -> set[str]:
    places = range(len(letters) if len(letters) in _SHORT else 0)
    return {letters[:at] + new + letters[at + 1 :] for at in places for new in ascii_lowercase}


def _lengths(texts: Sequence[str]) -> Floats:
    return np.fromiter(map(len, texts), np.float32, len(texts))


def _share_held(mine: str, lines: str) -> Floats:
    """How much of each line occurs in the query, in the same order."""
    theirs = _joined(lines)
    return _compare([mine], theirs, LCSseq.similarity).ravel() / _lengths(theirs)


def _joined(lines: str) -> list[str]:
    return lines.replace(" ", "").split()


def _compare(mine: Sequence[str], theirs: Sequence[str], measure: Callable[..., Any]) -> Floats:
    return cdist(mine, theirs, scorer=measure, dtype=np.float32)
