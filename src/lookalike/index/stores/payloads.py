"""The terms that a point carries, and the conditions that a store can put on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

# Lists of keywords or of numbers, by key.
type Payload = dict[str, list[Any]]
type IndexKind = Literal["keyword", "float"]


@dataclass(frozen=True)
class AnyOf:
    key: str
    values: frozenset[str]

    def holds(self, terms: Sequence[str]) -> bool:
        return not self.values.isdisjoint(terms)


@dataclass(frozen=True)
class OtherThan:
    """Some term is none of these."""

    key: str
    values: frozenset[str]

    def holds(self, terms: Sequence[str]) -> bool:
        return not self.values.issuperset(terms)


@dataclass(frozen=True)
class NoneOf:
    """A store treats it as `OtherThan`, since a point's terms may be those of several records."""

    key: str
    values: frozenset[str]

    def holds(self, terms: Sequence[str]) -> bool:
        return bool(terms) and self.values.isdisjoint(terms)


@dataclass(frozen=True)
class Within:
    key: str
    low: float | None = None
    high: float | None = None

    def holds(self, terms: Sequence[float]) -> bool:
        return any(
            (self.low is None or term >= self.low) and (self.high is None or term <= self.high)
            for term in terms
        )


type Condition = AnyOf | OtherThan | NoneOf | Within


def merged(payloads: Iterable[Payload]) -> Payload:
    union: Payload = {}
    for payload in payloads:
        for key, terms in payload.items():
            union[key] = list({*union[key], *terms}) if key in union else terms
    return union
