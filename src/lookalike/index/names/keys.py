"""The keys that a wording is found by: its trigrams, its words, and a few forms of the whole.

Stored segments depend on these and on `text.names`. Raise `SCHEME` when either changes.
"""

import hashlib
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Integers
from lookalike.text.names import Wording, blurred

SCHEME = 1
LONG_AFFIX = 6
SPACE, END = b" \n"

type Keys = NDArray[np.uint64]


class Form(StrEnum):
    WORD = "w"
    LETTERS = "l"
    BARE = "b"
    SOUND = "s"
    SORTED_SOUNDS = "o"
    INITIALS = "i"

    def key(self, text: str) -> int:
        """It is above every trigram's."""
        return int.from_bytes(hashlib.blake2s((self + text).encode()).digest()[:8]) | 1 << 63


def whole_forms(wording: Wording) -> dict[Form, str]:
    forms = {Form.LETTERS: wording.letters, Form.SOUND: wording.sound}
    if wording.bare != wording.letters:
        forms[Form.BARE] = wording.bare
    if len(wording.words) > 1:
        forms[Form.SORTED_SOUNDS] = " ".join(sorted(wording.sounds))
    return forms | ({Form.INITIALS: initials} if (initials := wording.initials) else {})


def hashed_keys(wording: Wording) -> list[int]:
    whole = [form.key(text) for form, text in whole_forms(wording).items()]
    return whole + [Form.WORD.key(sound) for sound in set(wording.sounds)]


def beginning(wording: Wording) -> int:
    """Its first blurred sounds as one number, with the first in the lowest byte."""
    return int.from_bytes(blurred(wording.sound[:LONG_AFFIX]).encode(), "little")


def trigrams(lines: bytes, by_sound: bool) -> tuple[Keys, Integers]:
    """Those of each word with a space at either end, and the number of each one's line."""
    characters = np.frombuffer(b" " + lines, np.uint8)
    padded = np.where(characters == END, SPACE, characters).astype(np.uint64)
    keys = padded[:-2] << 16 | padded[1:-1] << 8 | padded[2:] | np.uint64(by_sound << 24)
    inside = padded[1:-1] != SPACE
    return keys[inside], np.cumsum(characters[1:-1] == END)[inside]


def touches_edge(key: int) -> bool:
    """Whether a trigram starts or ends a word."""
    return SPACE in (key >> 16 & 0xFF, key & 0xFF)
