"""Filters such as `class=9,35`, as conditions on the terms of a record."""

import csv
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from lookalike.catalog.fields import NUMBER, canonical, keys_of, terms, words
from lookalike.errors import InvalidInputError
from lookalike.index.stores.payloads import AnyOf, Condition, NoneOf, OtherThan, Within
from lookalike.limits import MAX_FILTER_LENGTH, MAX_FILTERS
from lookalike.records import Field, FieldKind
from lookalike.text.dates import iso_dates
from lookalike.text.numbers import CODE, split

_OPERATOR = re.compile(r"!=|>=|<=|==|[=~<>]")
_PERIOD = re.compile(r"\d{4}(-(0[1-9]|1[0-2]))?", re.ASCII)
_NAME_WORDS = 4
_FORMS = "FIELD=A,B, FIELD!=A, FIELD>=X, FIELD<=X or FIELD~WORD"


@dataclass(frozen=True)
class Filter:
    """A record passes if it meets every condition. One that lacks a field meets none on it."""

    tests: tuple[tuple[Field, Condition], ...] = ()

    @classmethod
    def parse(cls, texts: Sequence[str], fields: Sequence[Field]) -> Filter:
        if len(texts) > MAX_FILTERS or any(len(text) > MAX_FILTER_LENGTH for text in texts):
            raise InvalidInputError(
                f"A search may have {MAX_FILTERS} filters of {MAX_FILTER_LENGTH:,} characters."
            )
        return cls(tuple(test for text in texts for test in _parse(text, fields)))

    @property
    def conditions(self) -> list[Condition]:
        return [condition for _, condition in self.tests]

    def passes(self, record: Mapping[str, str]) -> bool:
        return all(
            condition.holds(terms(f.name, f.kind, record.get(f.name, "")).get(condition.key, ()))
            for f, condition in self.tests
        )

    @property
    def keys(self) -> frozenset[str]:
        """The first payload key of each field that it filters on."""
        return frozenset(keys_of(field.name, field.kind)[0] for field, _ in self.tests)


def _parse(text: str, fields: Sequence[Field]) -> list[tuple[Field, Condition]]:
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    operators = list(_OPERATOR.finditer(text))
    if not operators:
        raise InvalidInputError(f"{text!r} is no filter. Write {_FORMS}.")
    for operator in operators:  # A column's name may hold such a sign too.
        if field := _find(text[: operator.start()], fields):
            value = text[operator.end() :].strip()
            try:
                _refuse_second_filter(value, fields)
                conditions = _conditions(field, operator[0], value)
            except InvalidInputError as error:
                raise InvalidInputError(f"In the filter {text!r}, {error}.") from error
            return [(field, condition) for condition in conditions]
    names = ", ".join(field.name for field in fields)
    raise InvalidInputError(
        f"There is no field {text[: operators[0].start()].strip()!r}. "
        + (f"The fields are: {names}." if fields else "Add fields with `index --metadata FILE`.")
    )


def _refuse_second_filter(value: str, fields: Sequence[Field]) -> None:
    """Taken for a value, it would match nothing, and the register would look clear."""
    unquoted = re.sub(r'"[^"]*"', "", value)
    for lead in _OPERATOR.split(unquoted, 1)[:-1]:
        last = re.split(r"[\s,;&|]+", lead.strip())[-_NAME_WORDS:]
        if any(_find(" ".join(last[start:]), fields) for start in range(len(last))):
            raise InvalidInputError("there is a second one. Give each as a filter of its own")


def _find(typed: str, fields: Sequence[Field]) -> Field | None:
    """By its name in any letter case, or else with `_` or `-` for its spaces."""
    for spell in (str.strip, lambda name: re.sub(r"[\s_-]+", "", name)):
        found = [f for f in fields if spell(f.name).casefold() == spell(typed).casefold()]
        if len(found) == 1:
            return found[0]
    return None


def _conditions(field: Field, operator: str, value: str) -> list[Condition]:
    own, second = keys_of(field.name, field.kind)
    if operator in "<>":
        raise InvalidInputError(f"{operator} is no operator. Write {_FORMS}")
    if operator == "~":
        if field.kind is not FieldKind.TEXT:
            raise InvalidInputError(f"~ is for text, and {field.name} holds {field.kind}s")
        return [AnyOf(second, frozenset([word])) for word in _some(words(value))]
    if operator in (">=", "<="):
        low, high = _span(field, value)
        return [Within(second, low=low) if operator == ">=" else Within(second, high=high)]
    given = _some(_alternatives(field, value, excluded=operator == "!="))
    alternatives = frozenset(_term(field, each) for each in given)
    if operator != "!=":
        return [AnyOf(own, alternatives)]
    # A mark that is `live; dead`, by its classes, must not be hidden by `status!=dead`.
    return [(OtherThan if field.kind is FieldKind.TEXT else NoneOf)(own, alternatives)]


def _some(values: list[str]) -> list[str]:
    if not values:
        raise InvalidInputError("the value is missing")
    return values


def _alternatives(field: Field, value: str, excluded: bool) -> list[str]:
    """Commas part them. Text is also tried whole, as in `owner=Acme, Inc.`."""
    [cells] = csv.reader([" ".join(value.split())], skipinitialspace=True)
    parts = [part for cell in cells for part in split(cell)]
    if field.kind is not FieldKind.TEXT or len(cells) < 2:
        return parts
    if excluded and ", " in value and '"' not in value:  # Both readings together would hide marks.
        if not field.values:
            raise InvalidInputError("this may be one value or several. Put each in double quotes")
        if canonical(value, field.kind) in (canonical(v, field.kind) for v in field.values):
            return [value]
    return [*parts, value]


def _term(field: Field, value: str) -> str:
    if field.kind is FieldKind.DATE and any(map(str.isdigit, value)):
        return _period(value)
    if field.kind is FieldKind.CODE:
        value = value.rstrip(".*")
        if not re.fullmatch(CODE, value):
            raise InvalidInputError(f"{value!r} is no code such as 03.01.08")
    if field.kind is FieldKind.NUMBER and not (
        NUMBER.fullmatch(value) or any(map(str.isalpha, value))
    ):
        raise InvalidInputError(f"{value!r} is no number. Put commas between alternatives")
    return canonical(value, field.kind)


def _span(field: Field, value: str) -> tuple[float, float]:
    """The first and last number that a value stands for: a year spans all its days."""
    if field.kind is FieldKind.DATE:
        digits = _period(value).replace("-", "")
        return float(digits.ljust(8, "0")), float(digits.ljust(8, "9"))
    if field.kind is not FieldKind.NUMBER:
        raise InvalidInputError(f">= and <= are for numbers and dates, and {field.name} is neither")
    if not NUMBER.fullmatch(value) or not math.isfinite(float(value)):
        raise InvalidInputError(f"{value!r} is no number such as 1234.5")
    return float(value), float(value)


def _period(value: str) -> str:
    if _PERIOD.fullmatch(value):
        return value
    day = (iso_dates({value: 1}, "", None) or {}).get(value, value)[:10]
    try:
        return str(date.fromisoformat(day))
    except ValueError as error:
        raise InvalidInputError(
            f"{value!r} is no date. Write YYYY, YYYY-MM or YYYY-MM-DD"
        ) from error
