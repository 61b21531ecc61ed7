"""Saying in words what was asked."""

from datetime import datetime

from lookalike.records import (
    Crop,
    Embedding,
    Finding,
    ImageFile,
    ItemId,
    Name,
    Part,
    Picture,
    Query,
    Text,
)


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


def age(then: datetime, now: datetime) -> str:
    days = (now - then).days
    return "less than a day old" if days < 1 else f"{days:,} day{'s' * (days > 1)} old"


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
