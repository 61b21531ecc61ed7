"""What a watch's ledger holds about probes and their matches."""

from typing import NamedTuple

from lookalike.arrays import Flags, Integers
from lookalike.records import View
from lookalike.search.calibration import Background
from lookalike.search.ranking import Worded


class Reach(NamedTuple):
    """The matches with a score from `floor` up, and those with no more than `false_matches`."""

    floor: float
    false_matches: float = -1

    def covers(self, other: Reach) -> bool:
        return self.floor <= other.floor and self.false_matches >= other.false_matches

    def least_score(self, background: Background | None) -> float:
        if background and self.false_matches > 0:
            return min(self.floor, background.least_score(self.false_matches))
        return self.floor


class Seen(NamedTuple):
    """What a run has met.

    Attributes:
        filters: a hash of them, and of the marks' own classes and owners.
        images: a hash of each, and `states` one of each with its items and records.
        marks: the collection's, by revision.
    """

    filters: str
    images: Integers
    states: Integers
    marks: Flags


class Match(NamedTuple):
    """Kept whatever the filters are, since its items may pass them later.

    It is closed once it gives no alert, and opened again when its items or the filters change.

    Attributes:
        target: an image's hash, or for a wording the item's id.
        evidence: the probe's view and the image's, or the two wordings.
    """

    target: bytes
    probe: bytes
    score: float
    false_matches: float | None
    evidence: tuple[View, View] | Worded

    @property
    def by_wording(self) -> bool:
        return isinstance(self.evidence, Worded)


class Claim(NamedTuple):
    """A probe as one mark bears it."""

    digest: bytes
    probe: bytes
    label: str
    classes: str
    owners: str
