"""A column's kind, and the terms that its cells are found by."""

import functools
import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from lookalike.index.stores.payloads import IndexKind, Payload
from lookalike.records import Field, FieldKind
from lookalike.text.numbers import CODE, LIST_NAME, split

NUMBER = re.compile(r"-?\d+(?:\.\d+)?", re.ASCII)
_CODE = re.compile(CODE, re.ASCII)
_DATE = re.compile(r"(?!0000)\d{4}-\d\d-\d\d(?= |$)", re.ASCII)
_SUBDIVIDED = re.compile(r"\.\d+\.|\b0\d\.")
_PLACEHOLDERS = frozenset(("", "-", "?", "n/a", "#n/a", "na", "nan", "null", "none", "unknown"))
# A script that has no spaces is cut into single characters.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_AS_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\0", "''\"\"-- ")
# Nice classes are written 9, 09 and 009. In longer numbers a leading zero counts.
_CLASS_DIGITS = 3
_LONGEST_TERM = 64
_MOST_SUGGESTIONS = 50


def is_placeholder(cell: str) -> bool:
    return len(cell) < 8 and cell.lower() in _PLACEHOLDERS


def infer_field(name: str, cells: Sequence[str]) -> Field:
    """The kind that most of some cells have, and their values if there are few."""
    values = Counter(value for cell in cells for value in split(cell) if not is_placeholder(value))

    def most(pattern: re.Pattern[str], whole: bool = True) -> bool:
        matches = pattern.fullmatch if whole else pattern.match
        return sum(count for value, count in values.items() if matches(value)) > values.total() / 2

    dotted = [value for value in values if "." in value]
    if most(_DATE, whole=False):
        return Field(name, FieldKind.DATE)
    if most(_CODE) and dotted and (LIST_NAME.search(name) or any(map(_SUBDIVIDED.search, dotted))):
        return Field(name, FieldKind.CODE)
    few = sorted(values, key=lambda v: v.zfill(4)) if len(values) <= _MOST_SUGGESTIONS else []
    return Field(name, FieldKind.NUMBER if most(NUMBER) else FieldKind.TEXT, tuple(few))


@functools.lru_cache(maxsize=2**16)
def has_value(cell: str, kind: FieldKind) -> bool:
    """Whether a filter can judge a cell: `N/A` is no class, and `pending` no date."""
    if kind is FieldKind.TEXT:
        return not is_placeholder(cell)
    fits = (
        _DATE.match
        if kind is FieldKind.DATE
        else (_CODE if kind is FieldKind.CODE else NUMBER).fullmatch
    )
    return any(map(fits, split(cell)))


@functools.lru_cache(maxsize=1024)
def keys_of(name: str, kind: FieldKind) -> tuple[str, str]:
    """A field's payload keys: of its values, and of its words or its numbers.

    Qdrant would read a dot or a bracket in a column's own name as a path.
    """
    key = f"{kind}_{hashlib.sha256(name.casefold().encode()).hexdigest()[:8]}"
    return key, f"{key}_{'words' if kind is FieldKind.TEXT else 'numbers'}"


def payload_indexes(fields: Iterable[Field]) -> dict[str, IndexKind]:
    indexes: dict[str, IndexKind] = {}
    for field in fields:
        values, second = keys_of(field.name, field.kind)
        indexes[values] = "keyword"
        if field.kind is not FieldKind.CODE:
            indexes[second] = "keyword" if field.kind is FieldKind.TEXT else "float"
    return indexes


@functools.lru_cache(maxsize=2**16)
def terms(name: str, kind: FieldKind, cell: str) -> Payload:
    """What a cell is found by. A value that is not of its column's kind is still found as text."""
    values, (own, second) = split(cell), keys_of(name, kind)
    found: Payload = {own: list({term for value in values for term in _lineage(value, kind)})}
    if kind is FieldKind.TEXT:
        found[second] = words(cell)
    elif kind is not FieldKind.CODE:
        found[second] = _numbers(cell, kind)
    return found


def _numbers(cell: str, kind: FieldKind) -> list[float]:
    """A date counts as the number YYYYMMDD."""
    if kind is FieldKind.DATE:
        return [float(value[:10].replace("-", "")) for value in split(cell) if _DATE.match(value)]
    return [float(value) for value in split(cell) if NUMBER.fullmatch(value)]


def words(text: str) -> list[str]:
    return list({word[:_LONGEST_TERM] for word in _WORD.findall(_folded(text))})


def canonical(value: str, kind: FieldKind) -> str:
    """The one spelling of all the values that are equal."""
    if kind is FieldKind.CODE and _CODE.fullmatch(value):
        return ".".join(part.lstrip("0") or "0" for part in value.lstrip("A ").split("."))
    if kind is FieldKind.NUMBER and NUMBER.fullmatch(value):
        if "." in value:
            return value.rstrip("0").rstrip(".")
        return str(int(value)) if len(value) <= _CLASS_DIGITS else value
    text = " ".join(_folded(value).translate(_AS_TYPED).split()).removesuffix(".")
    return text if len(text) <= _LONGEST_TERM else hashlib.sha256(text.encode()).hexdigest()


def _lineage(value: str, kind: FieldKind) -> list[str]:
    """A value, and what it is a subdivision of: a code's divisions, or a day's month and year."""
    if kind is FieldKind.DATE and _DATE.match(value):
        return [value[:4], value[:7], value[:10]]
    if kind is FieldKind.CODE and _CODE.fullmatch(value):
        parts = canonical(value, kind).split(".")
        return [".".join(parts[:depth]) for depth in range(1, len(parts) + 1)]
    return [canonical(value, kind)]


def _folded(text: str) -> str:
    """Without letter case, and without the accents of Latin, Greek and Cyrillic letters."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold()
