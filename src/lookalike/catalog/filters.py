"""Reading filters such as `class=9,35`, as conditions on the terms of a record."""

import csv
import math
import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from lookalike.catalog import terms
from lookalike.catalog.fields import StoredField, fits
from lookalike.catalog.terms import ORDERED, Span
from lookalike.errors import InvalidInputError, UnknownFieldError
from lookalike.limits import MAX_FILTER_LENGTH, MAX_FILTERS
from lookalike.records import FieldKind
from lookalike.text.cells import valid_unicode
from lookalike.text.dates import iso_dates
from lookalike.text.folding import split, words
from lookalike.text.numbers import NUMBER, bare_classes

_OPERATOR = re.compile(r"!=|>=|<=|==|[=~<>]")
_PERIOD = re.compile(r"\d{4}(-(0[1-9]|1[0-2]))?", re.ASCII)
_OR = re.compile(r"\sor\s", re.IGNORECASE)
_NAME_WORDS = 4
_FORMS = "FIELD=A,B, FIELD!=A, FIELD>=X, FIELD<=X or FIELD~WORD"


class Condition(NamedTuple):
    """A record meets it with a term of any alternative, or under `!=` without one.

    Attributes:
        alternatives: each one as typed, with its terms less the field's number.
        whole: the alternative that is all the others read as one text, as in `Acme, Inc.`.
    """

    field: StoredField
    operator: str
    alternatives: dict[str, Span]
    whole: str | None = None


def parse_filters(texts: Sequence[str], fields: Sequence[StoredField]) -> list[Condition]:
    if len(texts) > MAX_FILTERS or any(len(text) > MAX_FILTER_LENGTH for text in texts):
        raise InvalidInputError(
            f"A search may have {MAX_FILTERS} filters of {MAX_FILTER_LENGTH:,} characters."
        )
    return [condition for text in texts for condition in _parse(valid_unicode(text), fields)]


def _parse(text: str, fields: Sequence[StoredField]) -> list[Condition]:
    operators = list(_OPERATOR.finditer(text))
    if not operators:
        raise InvalidInputError(f"{text!r} is no filter. Write {_FORMS}.")
    for operator in operators:  # A column's name may hold such a sign too.
        if field := _find(text[: operator.start()], fields):
            value = " ".join(text[operator.end() :].split())
            try:
                _refuse_second_filter(value, fields)
                return _conditions(field, operator[0].replace("==", "="), value)
            except InvalidInputError as error:
                raise InvalidInputError(f"In the filter {text!r}, {error}.") from error
    names = ", ".join(field.name for field in fields)
    raise UnknownFieldError(
        f"There is no field {text[: operators[0].start()].strip()!r}. "
        + (f"The fields are: {names}." if fields else "Add fields with `index --metadata FILE`.")
    )


def _refuse_second_filter(value: str, fields: Sequence[StoredField]) -> None:
    lead, *rest = _OPERATOR.split(re.sub(r'"[^"]*"', "", value), maxsplit=1)
    last = re.split(r"[\s,;&|]+", lead.strip())[-_NAME_WORDS:]
    if rest and any(_find(" ".join(last[start:]), fields) for start in range(len(last))):
        raise InvalidInputError("there is a second one. Give each as a filter of its own")


def _find(typed: str, fields: Sequence[StoredField]) -> StoredField | None:
    """By its name in any letter case, or else with `_` or `-` for its spaces."""
    for spell in (str.strip, lambda name: re.sub(r"[\s_-]+", "", name)):
        found = [f for f in fields if spell(f.name).casefold() == spell(typed).casefold()]
        if len(found) == 1:
            return found[0]
    return None


def _conditions(field: StoredField, operator: str, value: str) -> list[Condition]:
    if operator in "<>":
        raise InvalidInputError(f"{operator} is no operator. Write {_FORMS}")
    if operator == "~":
        return [Condition(field, operator, {word: span}) for word, span in _words(field, value)]
    if operator in (">=", "<="):
        at, every = _ordered(field, value), Span.starting(ORDERED)
        span = Span(at.low, every.high) if operator == ">=" else Span(every.low, at.high)
        return [Condition(field, operator, {value: span})]
    parts, whole = _alternatives(field, value, excluded=operator == "!=")
    if not parts:
        raise InvalidInputError("the value is missing")
    spans = {each: _span(field, each) for each in filter(None, (*parts, whole))}
    return [Condition(field, operator, spans, whole)]


def _words(field: StoredField, value: str) -> list[tuple[str, Span]]:
    if field.kind is not FieldKind.TEXT:
        raise InvalidInputError(f"~ is for text, and {field.name} holds {field.kind}s")
    if not words(value):
        raise InvalidInputError("the value is missing")
    if _OR.search(value) and '"' not in value:
        raise InvalidInputError(
            "~ needs every word. Search for each in turn, or put the word `or` in double quotes"
        )
    begun = {word for typed in value.split() if typed.endswith("*") for word in words(typed)[-1:]}
    return [
        (word, (Span.starting if word in begun else Span.only)(terms.word_term(word)))
        for word in dict.fromkeys(words(value))
    ]


def _alternatives(field: StoredField, value: str, excluded: bool) -> tuple[list[str], str | None]:
    """Commas and `or` part them. Text is also tried whole, as in `owner=Acme, Inc.`."""
    pieces = re.split(r'("[^"]*")', value)
    listed = "".join(piece if piece[:1] == '"' else _OR.sub(",", piece) for piece in pieces)
    [cells] = csv.reader([listed], skipinitialspace=True)
    parts = [part for cell in cells for part in split(cell)]
    if field.kind is not FieldKind.TEXT or len(cells) < 2:
        return parts, None
    if excluded and (", " in value or listed != value) and '"' not in value:
        if not field.values:  # Both readings together would hide marks.
            raise InvalidInputError("this may be one value or several. Put each in double quotes")
        if terms.term(value, field.kind) in (terms.term(v, field.kind) for v in field.values):
            return [value], None
    return parts, value


def _span(field: StoredField, value: str) -> Span:
    match field.kind:
        case FieldKind.DATE if any(map(str.isdigit, value)):
            return _ordered(field, value)
        case FieldKind.CODE:
            if not fits(code := value.rstrip(".*"), field.kind):
                raise InvalidInputError(f"{value!r} is no code such as 03.01.08")
            return Span.starting(terms.term(code, field.kind))
        case FieldKind.NUMBER if not value.endswith("*"):
            value = bare_classes(value)
            if not NUMBER.fullmatch(value) and (" " in value or not any(map(str.isalpha, value))):
                raise InvalidInputError(f"{value!r} is no number. Put commas between alternatives")
    if value.endswith("*"):
        return Span.starting(terms.beginning_term(value.rstrip("*")))
    return Span.only(terms.term(value, field.kind))


def _ordered(field: StoredField, value: str) -> Span:
    """What a value stands for in its field's order: a year spans all its days."""
    if field.kind is FieldKind.DATE:
        return Span.starting(ORDERED + _period(value).replace("-", ""))
    if field.kind is not FieldKind.NUMBER:
        raise InvalidInputError(f">= and <= are for numbers and dates, and {field.name} is neither")
    if not NUMBER.fullmatch(value) or not math.isfinite(float(value)):
        raise InvalidInputError(f"{value!r} is no number such as 1234.5")
    return Span.only(terms.number_term(float(value)))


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
