"""Which marks meet some conditions, and which of the values asked for no record has."""

import heapq
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Flags, Integers
from lookalike.catalog import terms
from lookalike.catalog.catalog import Marks
from lookalike.catalog.fields import StoredField
from lookalike.catalog.filters import Condition
from lookalike.catalog.links import Links
from lookalike.catalog.terms import ORDERED, PRESENT, VALUE, Span
from lookalike.records import FieldKind
from lookalike.text.folding import split, words

_MOST_NOTES = 8
# The nearest value is looked for among this many terms on either side of the one asked for.
_NEIGHBOURS = 10_000
_TRIED = 20


class Matches(NamedTuple):
    """`passing` is by revision, and `lacking` counts marks with images that lack a field."""

    passing: Flags
    lacking: int
    fields: list[StoredField]
    unmatched: tuple[str, ...]


class Matcher(NamedTuple):
    marks: Marks
    links: Links

    def match(self, conditions: Sequence[Condition], searchable: int) -> Matches:
        """`searchable` counts the marks that have an image."""
        passing, absent = self.links.alive.copy(), []
        for condition in conditions:
            field, _, alternatives, whole = condition
            found = {typed: self._having(field, span) for typed, span in alternatives.items()}
            passing &= self._meeting(condition, self._flags(*found.values()))
            if whole is None or not len(found.pop(whole)):
                absent += [(condition, typed) for typed, some in found.items() if not len(some)]
        notes = tuple(itertools.starmap(self._note, absent[:_MOST_NOTES]))
        fields = list({condition.field.name: condition.field for condition in conditions}.values())
        gaps = [(field, searchable - field.searchable) for field in fields]
        return Matches(passing, self.lacking(gaps, lambda: self.links.revisions), fields, notes)

    def lacking(
        self, gaps: Sequence[tuple[StoredField, int]], among: Callable[[], Integers]
    ) -> int:
        """How many of some revisions lack any field. `gaps` gives how many lack each."""
        gappy = [field for field, count in gaps if count > 0]
        if len(gappy) < 2:  # The version's counts spare reading a term of nearly every mark.
            return sum(count for _, count in gaps if count > 0)
        complete = np.logical_and.reduce(
            [self._flags(self._having(f, Span.only(PRESENT))) for f in gappy]
        )
        return int(np.count_nonzero(self._flags(among()) & ~complete))

    def _meeting(self, condition: Condition, named: Flags) -> Flags:
        field = condition.field
        if condition.operator != "!=":
            return named
        if field.kind is FieldKind.TEXT:
            # A mark that is `live; dead`, by its classes, must not be hidden by `status!=dead`.
            others = _gaps(Span.starting(VALUE), sorted(condition.alternatives.values()))
            return self._flags(*(self._having(field, span) for span in others))
        tags = VALUE if field.kind is FieldKind.NUMBER else VALUE + ORDERED
        return self._flags(*(self._having(field, Span.starting(tag)) for tag in tags)) & ~named

    def _having(self, field: StoredField, span: Span) -> Integers:
        revisions = self.marks.postings(*(f"{field.number}{end}" for end in span))
        revisions = revisions[revisions < len(self.links.alive)]
        return revisions[self.links.alive[revisions]]

    def _flags(self, *revisions: Integers) -> Flags:
        flags = np.zeros_like(self.links.alive)
        for some in revisions:
            flags[some] = True
        return flags

    def _note(self, condition: Condition, typed: str) -> str:
        field, operator = condition.field, condition.operator.replace("!=", "=")
        nearest = next(self._nearest(condition, typed), None)
        sign = "~" if operator == "~" else "="
        hint = f" The nearest is {field.name}{sign}{nearest.rstrip('.')}." if nearest else ""
        return f"No record has {field.name}{operator}{typed}.{hint}"

    def _nearest(self, condition: Condition, typed: str) -> Iterator[str]:
        """Values as the records spell them. Only a present mark may give one away."""
        field, operator = condition.field, condition.operator
        for term in self._similar_terms(field, condition.alternatives[typed], operator):
            for revision in self._having(field, Span.only(term))[:1].tolist():
                cell = self.marks.revision(revision).record[field.name]
                for value in words(cell) if operator == "~" else split(cell):
                    if f"0{term}" in terms.terms(0, field.kind, value).split():
                        yield value

    def _similar_terms(self, field: StoredField, span: Span, operator: str) -> list[str]:
        from rapidfuzz import fuzz  # A filter that matches should not wait for it.

        wanted = span.high if operator == "<=" else span.low
        if field.kind in (FieldKind.DATE, FieldKind.CODE) and wanted[0] == VALUE:
            wanted = Span.starting(ORDERED).high
        number = wanted[1:].isdecimal() and field.kind is FieldKind.NUMBER and operator in "!="
        wanted = terms.number_term(float(wanted[1:])) if number else wanted
        every, start = Span.starting(f"{field.number}{wanted[0]}"), f"{field.number}{wanted}"
        below, above = (
            [term.removeprefix(str(field.number)) for term in side]
            for side in self.marks.terms_around(start, *every, _NEIGHBOURS)
        )
        if wanted[0] == ORDERED:
            pairs = itertools.zip_longest(below[:_TRIED], above[:_TRIED])
            return list(filter(None, itertools.chain(*pairs)))

        def likeness(term: str) -> float:
            return fuzz.ratio(wanted[1:], term[1:]) + fuzz.WRatio(wanted[1:], term[1:])

        return heapq.nlargest(_TRIED, below + above, key=likeness)


def _gaps(whole: Span, spans: Sequence[Span]) -> Iterator[Span]:
    low = whole.low
    for span in spans:
        yield Span(low, span.low)
        low = max(low, span.high)
    yield Span(low, whole.high)
