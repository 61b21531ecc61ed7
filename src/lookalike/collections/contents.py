"""What a version holds, apart from how it is stored."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime

from lookalike.collections.items import Entry
from lookalike.collections.register import Register
from lookalike.collections.version import Version
from lookalike.encoders.encoder import Encoder


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


@dataclass(frozen=True)
class Contents:
    """The items by id, and what goes with them.

    Attributes:
        withdrawn: the ids that `index` may not bring back unasked.
        updated: when an image or a record last arrived. A rebuild makes no data younger.
    """

    encoder: Encoder
    entries: Mapping[str, Entry] = field(default_factory=dict)
    withdrawn: Set[str] = frozenset()
    register: Register = field(default_factory=Register)
    updated: datetime = field(default_factory=now)

    @classmethod
    def of(cls, version: Version) -> Contents:
        items, updated = version.items, version.manifest.updated
        return cls(version.encoder, items.entries(), items.withdrawn(), items.register(), updated)

    def unsearched(self) -> tuple[int, int]:
        """How many records have no image, and how many files could not be read."""
        unreadable = self.register.unreadable.keys() - self.withdrawn
        waiting = self.register.records.keys() - self.entries.keys()
        return len(waiting - self.withdrawn - unreadable), len(unreadable)
