"""The terms that a cell is found by, in the catalogue's inverted index.

A term is its field's number, a tag, and a spelling that sorts as the values do. So every filter is
a few ranges of terms.
"""

import functools
import hashlib
import re
import struct
from typing import NamedTuple

from lookalike.catalog.fields import fits, has_value
from lookalike.records import FieldKind
from lookalike.text.folding import folded, split, words
from lookalike.text.numbers import NUMBER

# A value as text, a word of it, its place in an order, and that the cell has a usable value.
VALUE, WORD, ORDERED, PRESENT = "vwop"
# Nice classes are written 9, 09 and 009. In longer numbers a leading zero counts.
_CLASS_DIGITS = 3
_LONGEST = 64
# SQLite's tokenizer cuts at ASCII signs. Folded text has none of the characters that stand in.
_UNCUT = {code: code + 0xFEE0 for code in range(128) if not chr(code).isalnum()}


class Span(NamedTuple):
    """The terms from `low` up to, and without, `high`."""

    low: str
    high: str

    @classmethod
    def only(cls, term: str) -> Span:
        return cls(term, term + "\x01")

    @classmethod
    def starting(cls, term: str) -> Span:
        return cls(term, term + "\U0010ffff")


@functools.lru_cache(maxsize=2**16)
def terms(number: int, kind: FieldKind, cell: str) -> str:
    """Parted by spaces. A value that is not of its field's kind is still found as text."""
    found = {PRESENT} if has_value(cell, kind) else set()
    for value in split(cell):
        found.add(term(value, kind))
        if kind is FieldKind.NUMBER and NUMBER.fullmatch(value):
            found.add(number_term(float(value)))
    if kind is FieldKind.TEXT:
        found.update(map(word_term, words(cell)))
    return " ".join(f"{number}{each}" for each in found)


def term(value: str, kind: FieldKind) -> str:
    """The same for all the values that are equal. A code's starts as that of its division."""
    if kind is FieldKind.TEXT or not fits(value, kind):
        text = text_term(value).removesuffix(".".translate(_UNCUT))
        long = len(text) > _LONGEST
        return text[:_LONGEST] + hashlib.sha256(text.encode()).hexdigest()[:16] if long else text
    if kind is FieldKind.DATE:
        return ORDERED + value[:10].replace("-", "")
    if kind is FieldKind.CODE:
        digits = value.lstrip("A ")
        parts = re.findall("..", digits) if len(digits) in (4, 6) and digits.isdigit() else None
        return ORDERED + "".join(f"{p.lstrip('0') or 0}x" for p in parts or digits.split("."))
    if "." in value:
        return text_term(value.rstrip("0").rstrip("."))
    return text_term(str(int(value)) if len(value) <= _CLASS_DIGITS else value)


def text_term(text: str) -> str:
    return VALUE + " ".join(folded(text).split()).translate(_UNCUT)


def beginning_term(text: str) -> str:
    return text_term(text)[:_LONGEST]


def word_term(word: str) -> str:
    return WORD + word[:_LONGEST]


def number_term(number: float) -> str:
    """The bits of a float sort as it does, once the sign is flipped, and a negative's rest too."""
    [bits] = struct.unpack(">Q", struct.pack(">d", number + 0.0))
    return f"{ORDERED}{bits ^ (2**64 - 1 if number < 0 else 2**63):016x}"
