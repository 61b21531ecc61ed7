"""Saying in words what was asked."""

from collections.abc import Sequence
from datetime import datetime

from lookalike.catalog.fields import StoredField
from lookalike.catalog.filters import parse_filters
from lookalike.errors import InvalidInputError
from lookalike.records import (
    Crop,
    Embedding,
    FieldKind,
    Finding,
    Hit,
    ImageFile,
    ItemId,
    Name,
    Part,
    Picture,
    Query,
    Text,
)

_OPERATORS = {
    "=": "is",
    "!=": "is not",
    ">=": "is at least",
    "<=": "is at most",
    "~": "has the word",
}
_OPERATORS_BY_KIND = {
    FieldKind.DATE: {"=": "is in", "!=": "is not in", ">=": "is from", "<=": "is up to"},
    FieldKind.CODE: {"=": "is within", "!=": "is outside"},
}


def picture(query: Query) -> Picture | None:
    return query.image if isinstance(query, Name) else query


def subject(query: Query) -> ImageFile | ItemId | Embedding | Text | None:
    """What a query is a crop or a part of."""
    query = picture(query)
    if isinstance(query, Part):
        query = query.mark
    return query.image if isinstance(query, Crop) else query


def restrictions(finding: Finding) -> list[str]:
    """Everything that kept a look-alike out of the hits."""
    query, result, said = picture(finding.query), finding.result, []
    if isinstance(name := finding.query, Name):
        said.append(f"name: {' or '.join(name.texts)} ({name.match})")
    elif result.read:
        said.append(f"words read: {result.read}")
    if isinstance(query, Part):
        split = any(view.kind == query.kind for view in result.views)
        said.append(
            f"only the {query.kind}" if split else f"the whole mark: no separate {query.kind}"
        )
        query = query.mark
    if isinstance(query, Crop):
        said.append(f"crop {', '.join(f'{edge:.4g}' for edge in query.box)}")
    if result.scope.min_score is not None:
        said.append(f"score at least {result.scope.min_score:.3g}")
    if (most := result.scope.max_false_matches) is not None:
        said.append(f"at most {most:g} false matches in 10,000, or a copy")
    return said


def filter_in_words(text: str, fields: Sequence[StoredField]) -> str:
    """`class=9,35` is "class is 9 or 35"."""
    try:
        conditions = parse_filters([text], fields)
    except InvalidInputError:  # The field may be gone since the search.
        return text
    said = []
    for field, operator, alternatives, whole in conditions:
        verb = (_OPERATORS | _OPERATORS_BY_KIND.get(field.kind, {}))[operator]
        values = " or ".join(each for each in alternatives if each != whole)
        said.append(f"{field.name.replace('_', ' ')} {verb} {values or whole}")
    return ", and ".join(said)


def likeness(hit: Hit) -> str:
    """Its closeness, how rare that is, and its scores."""
    if not hit.closeness:
        return ""
    shares = f": {hit.shares()}" if None not in (hit.picture_score, hit.name_score) else ""
    score = f"(score {hit.score:.2f}{shares})"
    if hit.false_matches is None:
        return sentence(f"{hit.closeness} {score}")
    many = "fewer than 1" if hit.false_matches < 1 else f"about {hit.false_matches:,.0f}"
    return sentence(f"{hit.closeness}: {many} in 10,000 unrelated marks would be as alike {score}")


def sentence(text: str) -> str:
    return text and f"{text[0].upper()}{text[1:]}."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def age(then: datetime, now: datetime) -> str:
    days = (now - then).days
    return "less than a day old" if days < 1 else f"{count(days, 'day')} old"


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
