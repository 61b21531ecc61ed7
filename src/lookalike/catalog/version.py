"""What the catalogue says of one version as a whole."""

from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from lookalike.catalog.fields import StoredField
from lookalike.catalog.marks import StoredMark
from lookalike.records import CollectionInfo, FieldKind


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


@dataclass
class Counts:
    """Of the present marks.

    Attributes:
        items: see `StoredMark.is_item`.
        searchable: those with an image.
        undescribed: those with an image and no record.
        without_image: those with no file at all.
        word_marks: those of them that are items and have a name.
        read: those with an image, all of whose images have been read.
        worded: those with an image that are `read` or have a name.
        unreadable: files, not marks.
    """

    items: int = 0
    searchable: int = 0
    undescribed: int = 0
    without_image: int = 0
    word_marks: int = 0
    read: int = 0
    worded: int = 0
    unreadable: int = 0

    def count(self, mark: StoredMark, step: int) -> None:
        has_image = bool(mark.images)
        self.items += step * mark.is_item
        self.searchable += step * has_image
        self.undescribed += step * (has_image and not mark.record)
        self.without_image += step * (not mark.files)
        self.word_marks += step * mark.is_word_mark
        self.read += step * (has_image and mark.is_read)
        self.worded += step * (has_image and (bool(mark.names) or mark.is_read))
        self.unreadable += step * sum(bool(file.error) for file in mark.files)


class Indexed(BaseModel):
    """Where a version's vectors are.

    Attributes:
        space: the folder's name.
        fingerprint: names the encoder and the projection, as an embedding's `space` does.
        ranking: settings of the encoder's scoring that change no stored vector.
    """

    space: str = Field(default="", pattern=r"^\w*$")
    fingerprint: str = ""
    encoder: str = ""
    ranking: dict[str, bool | int | float] = {}
    dimension: int = 0
    images: int = 0
    views: int = 0


class Version(BaseModel):
    """It holds the revisions up to `last_revision` that had not died by `number`.

    `updated` is when an image or a record last arrived. A rebuild makes no data younger.
    `compaction` is true of a version that nobody asked for, and that changes no mark.
    """

    number: int = 0
    last_revision: int = 0
    compaction: bool = False
    created: datetime = Field(default_factory=now)
    updated: datetime = Field(default_factory=now)
    counts: Counts = Field(default_factory=Counts)
    fields: list[StoredField] = []
    index: Indexed = Field(default_factory=Indexed)

    @property
    def name(self) -> str:
        return f"v{self.number}"

    @property
    def kinds(self) -> dict[str, FieldKind]:
        """Those that are settled, by the fields' names without letter case."""
        return {field.name.casefold(): field.kind for field in self.fields if field.settled}

    def info(self, collection: str) -> CollectionInfo:
        return CollectionInfo(
            name=collection,
            version=self.name,
            created=self.created,
            updated=self.updated,
            encoder=self.index.encoder,
            space=self.index.fingerprint,
            dimension=self.index.dimension,
            items=self.counts.items,
            images=self.index.images,
            views=self.index.views,
            without_image=self.counts.without_image,
            unreadable=self.counts.unreadable,
            fields=tuple(field.describe() for field in self.fields if field.marks),
        )
