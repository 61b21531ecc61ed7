"""What a watch gives, and what a report is made from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NoReturn

from lookalike.errors import InvalidInputError
from lookalike.records.marks import Mark
from lookalike.records.queries import ImageFile, Name, Query, several
from lookalike.records.results import Hit, Scope, SearchResult

# Marks, or images by what they are called.
type Portfolio = Mapping[str, ImageFile] | Iterable[Mark | tuple[str, ImageFile]]

_NOT_SEARCHED = "Not searched: "


class Risk(StrEnum):
    NONE = ""
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise InvalidInputError(f"{value!r} is no risk. Give low, medium or high.")


@dataclass(frozen=True)
class Review:
    """What a reader has made of a hit. `rank` is the hit's in its search."""

    rank: int
    risk: Risk = Risk.NONE
    note: str = ""


@dataclass(frozen=True)
class Cover:
    """What heads a report."""

    title: str = ""
    client: str = ""
    matter: str = ""
    author: str = ""


@dataclass(frozen=True)
class Finding:
    """A section of a report: a query, what to call it, its result, and a note on that.

    Attributes:
        reviews: one for each hit of `result`, or none, and then the hits are ranked from 1.
    """

    name: str
    query: Query
    result: SearchResult
    note: str = ""
    reviews: Sequence[Review] = ()

    def __post_init__(self) -> None:
        if self.reviews and len(self.reviews) != len(self.result.hits):
            raise InvalidInputError(f"{self.name!r} needs one review for each hit, or none.")

    @classmethod
    def failure(cls, name: str, reason: object, version: str, scope: Scope) -> Finding:
        return cls(name, None, SearchResult(version, (), (), scope), f"{_NOT_SEARCHED}{reason}")

    @property
    def failed(self) -> bool:
        return self.note.startswith(_NOT_SEARCHED)

    def reviewed(self) -> list[tuple[Hit, Review]]:
        reviews = self.reviews or [Review(rank + 1) for rank in range(len(self.result.hits))]
        return list(zip(self.result.hits, reviews, strict=True))


@dataclass(frozen=True)
class Alert:
    """A hit for a watched mark. `key` is the same whenever the same alert is given.

    Attributes:
        change: for an item that was reported before, how its status or owner has changed since.
    """

    key: str
    mark: str
    hit: Hit
    change: str = ""


@dataclass(frozen=True)
class Screening:
    """A watch's alerts that have not been acknowledged, and why some marks were not screened.

    Attributes:
        unfinished: weaker alerts wait until these have been acknowledged.
        checked: the marks that were screened.
        notes: what the run has started anew, held back or left out. Show them.
    """

    version: str
    scope: Scope
    alerts: tuple[Alert, ...]
    failed: Mapping[str, str]
    unfinished: bool = False
    checked: tuple[str, ...] = ()
    notes: tuple[str, ...] = field(default=(), compare=False)

    def findings(self, marks: Portfolio) -> list[Finding]:
        """For a report: the alerts by mark, the marks without any, and those that failed."""
        alerts: dict[str, list[Alert]] = {name: [] for name in self.checked}
        for alert in self.alerts:
            alerts.setdefault(alert.mark, []).append(alert)
        queries = {m.id: _as_query(m, self.failed) for m in marks_of(marks) if alerts.get(m.id)}
        waiting = ["Weaker ones wait for the next run."] * self.unfinished
        note = " ".join(["Only new alerts are listed.", *waiting, *self.notes])
        nothing = SearchResult(self.version, (), (), self.scope)
        return [
            Finding(
                name,
                queries.get(name),
                replace(nothing, hits=tuple(alert.hit for alert in its)),
                note,
                [Review(rank, note=alert.change) for rank, alert in enumerate(its, 1)],
            )
            for name, its in alerts.items()
        ] + [Finding.failure(*failure, self.version, self.scope) for failure in self.failed.items()]


def marks_of(portfolio: Portfolio) -> Iterable[Mark]:
    for each in portfolio.items() if isinstance(portfolio, Mapping) else several(portfolio):
        match each:
            case Mark(id=str()):
                yield each
            case (str(name), image):
                yield Mark(name, images=[image])
            case _:
                raise InvalidInputError(
                    "A portfolio holds `lookalike.Mark`s, or pairs of a name and an image, and "
                    f"not {type(each).__name__}."
                )


def _as_query(mark: Mark, failed: Mapping[str, str]) -> Query:
    images: Iterable[ImageFile] = () if mark.image_label in failed else several(mark.images)
    image = next(iter(images), None)
    names: list[str] = [name for name in several(mark.names) if name.strip()]
    return Name(names, image) if names else image
