"""A field's kind, which is declared or inferred once, and then kept."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from lookalike.records import Field, FieldKind
from lookalike.text.dates import ISO_DATE
from lookalike.text.folding import is_placeholder, split
from lookalike.text.numbers import CODE, LIST_NAME, NUMBER, is_class_name
from lookalike.text.roles import role_of

_CODE = re.compile(CODE, re.ASCII)
_FITS = {
    FieldKind.NUMBER: NUMBER.fullmatch,
    FieldKind.DATE: ISO_DATE.match,
    FieldKind.CODE: _CODE.fullmatch,
}
_SUBDIVIDED = re.compile(r"\.\d+\.|\b0\d\.")
_CODE_NAME = re.compile(r"vienna|wiener|design.?code", re.IGNORECASE)
# A kind is judged by this many cells, spread over the column.
_SAMPLE = 10_000
# Room for the 45 Nice classes in three spellings.
_MOST_SUGGESTIONS = 150


@dataclass
class StoredField:
    """A field in one version.

    Attributes:
        number: starts each of its terms.
        settled: false while its cells have all been placeholders, which tell no kind.
        marks: how many marks have it.
        searchable: how many of those have an image, and a value that a filter can judge.
        word_marks: how many of them are word marks with such a value.
        values: how many marks have each value. None once there have been too many to suggest.
    """

    name: str
    number: int
    kind: FieldKind
    settled: bool
    marks: int = 0
    searchable: int = 0
    word_marks: int = 0
    values: dict[str, int] | None = field(default_factory=dict)

    def count(self, cell: str, has_image: bool, is_word_mark: bool, step: int) -> None:
        self.marks += step
        self.searchable += step * (has_image and has_value(cell, self.kind))
        self.word_marks += step * (is_word_mark and has_value(cell, self.kind))
        if self.values is None or self.kind in (FieldKind.DATE, FieldKind.CODE):
            return
        for value in split(cell):
            count = self.values.pop(value, 0) + step
            if count > 0 and not is_placeholder(value):
                self.values[value] = count
        if len(self.values) > _MOST_SUGGESTIONS:
            self.values = None

    def describe(self) -> Field:
        counts = self.values or {}
        values = tuple(sorted(counts, key=lambda value: value.zfill(4)))
        return Field(
            self.name, self.kind, values, tuple(map(counts.__getitem__, values)), role_of(self.name)
        )


def fits(value: str, kind: FieldKind) -> bool:
    return kind is FieldKind.TEXT or bool(_FITS[kind](value))


def has_value(cell: str, kind: FieldKind) -> bool:
    """Whether a filter can judge a cell: `N/A` is no class, and `pending` no date."""
    if kind is FieldKind.TEXT:
        return not is_placeholder(cell)
    return any(map(_FITS[kind], split(cell)))


def is_misfit(cell: str, kind: FieldKind) -> bool:
    return kind is not FieldKind.TEXT and not all(
        fits(value, kind) or is_placeholder(value) for value in split(cell)
    )


def infer_kind(name: str, cells: Sequence[str]) -> FieldKind | None:
    """The kind that most values have, or None if there are none."""
    filled = [cell for cell in cells if not is_placeholder(cell)]
    sample = filled[:: 1 + len(filled) // _SAMPLE]
    values = Counter(value for cell in sample for value in split(cell) if not is_placeholder(value))
    if not values:
        return None

    def most(kind: FieldKind) -> bool:
        return sum(n for value, n in values.items() if fits(value, kind)) > values.total() / 2

    dotted = [value for value in values if "." in value]
    subdivided = dotted and (LIST_NAME.search(name) or any(map(_SUBDIVIDED.search, dotted)))
    if most(FieldKind.DATE):
        return FieldKind.DATE
    if most(FieldKind.CODE) and (subdivided or _CODE_NAME.search(name)):
        return FieldKind.CODE
    classes = is_class_name(name) and any(map(NUMBER.fullmatch, values))
    return FieldKind.NUMBER if classes or most(FieldKind.NUMBER) else FieldKind.TEXT
