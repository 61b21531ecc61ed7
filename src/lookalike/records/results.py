"""What a search gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from lookalike.records.views import View


@dataclass(frozen=True)
class Copy:
    """One of the items that share an image."""

    id: str
    metadata: Mapping[str, str]
    names: tuple[str, ...] = ()

    def cells(self) -> dict[str, str]:
        """Its record for people to read, with its names if no field gives them."""
        unnamed = self.names and "name" not in map(str.casefold, self.metadata)
        return {**({"name": "; ".join(self.names)} if unnamed else {}), **self.metadata}


@dataclass(frozen=True)
class Hit:
    """A mark that looks, reads or sounds alike, with its best image and the evidence.

    Attributes:
        score: what it is ranked by. It joins `picture_score` and `name_score`.
        direct_score: that of the pair of views alone, which no other item influences.
        digest: the SHA-256 of that image's file. Empty for a word mark.
        query_view: this and `item_view` are most alike. None if no pictures were compared.
        copies: if copies are folded, every item that this hit stands for, itself first.
        false_matches: how many unrelated marks in 10,000 match as well, by picture or by name. It
            means the same for every query, collection and encoder. None among fewer than 20.
        picture_score: None if no pictures were compared, and `name_score` if no words were.
        matched_name: its name, or the words read in it, that gave `name_score`.
        reason: why it matched, in plain words.
        read: the words that were read in its image.
        closeness: `very close`, `close`, `some likeness` or `faint`. Empty if nothing was compared.
    """

    id: str
    score: float
    direct_score: float
    digest: str
    query_view: View | None
    item_view: View | None
    metadata: Mapping[str, str]
    copies: tuple[Copy, ...] = ()
    false_matches: float | None = None
    names: tuple[str, ...] = ()
    picture_score: float | None = None
    name_score: float | None = None
    matched_name: str = ""
    reason: str = ""
    read: str = ""
    collection: str = ""
    closeness: str = ""

    def pair(self) -> str:
        """The kinds of the two views, for people to read."""
        mine, theirs = self.query_view, self.item_view
        return f"{mine.kind} ~ {theirs.kind}" if mine and theirs else ""

    def records(self) -> tuple[Copy, ...]:
        """Every item that it stands for, itself first."""
        return self.copies or (Copy(self.id, self.metadata, self.names),)

    def shares(self) -> str:
        """The picture's and the name's score, for people to read."""
        scores = {"picture": self.picture_score, "name": self.name_score}
        return ", ".join(
            f"{kind} {score:.2f}" for kind, score in scores.items() if score is not None
        )

    def chance(self) -> str:
        """`false_matches` for people to read."""
        if (count := self.false_matches) is None:
            return ""
        return "<0.1" if count < 0.1 else f"{count:,.{int(count < 10)}f}"


@dataclass(frozen=True)
class Scope:
    """What a search covered, and what it could not, so that nobody takes silence for clearance.

    Attributes:
        updated: when an image or a record last arrived.
        without_image: records whose image was never found, and word marks unless the search
            compared wording.
        unreadable: files that could not be read.
        lacking_field: those of the `items` that lack a field on which `where` filters.
        max_false_matches: what a watch without a minimum score lets through.
        unmatched: a sentence for each value of `where` that no record has, with the nearest.
        unread: if it compared wording, the marks with no name and an image that was never read.
        searched: when the search ran.
    """

    collection: str
    updated: datetime
    items: int
    without_image: int
    unreadable: int
    lacking_field: int
    where: tuple[str, ...]
    min_score: float | None
    max_false_matches: float | None = None
    unmatched: tuple[str, ...] = ()
    unread: int = 0
    searched: datetime | None = field(default=None, compare=False)

    def caveat(self) -> str:
        counts = {
            "without an image": self.without_image,
            "unreadable": self.unreadable,
            "lacking a filtered field": self.lacking_field,
        }
        causes = ", ".join(f"{count:,} {cause}" for cause, count in counts.items() if count)
        total = sum(counts.values())
        records = "1 record" if total == 1 else f"{total:,} records"
        unsearched = [f"{records} could not be searched: {causes}."] if total else []
        return " ".join([*self.unmatched, *unsearched, self.unread_note()]).strip()

    def unread_note(self) -> str:
        note = f"Marks with no name, and whose image was never read for words: {self.unread:,}."
        return note if self.unread else ""


@dataclass(frozen=True)
class SearchResult:
    """`views` are those of the query that were compared, and `read` the words read in it."""

    version: str
    hits: tuple[Hit, ...]
    views: tuple[View, ...]
    scope: Scope
    read: str = ""
