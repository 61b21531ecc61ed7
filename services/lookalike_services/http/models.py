"""The bodies of the HTTP API. Answers are the library's records, with the command line's keys."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import UploadFile
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from lookalike.errors import InvalidInputError
from lookalike.evaluation.results import Protocol, QuerySet
from lookalike.images.crop import parse_crop
from lookalike.limits import (
    DEFAULT_HITS,
    MAX_HITS,
    MAX_PREVIEW_SIDE,
    MIN_PREVIEW_SIDE,
    PREVIEW_SIDE,
)
from lookalike.records import (
    By,
    CollectionInfo,
    Cover,
    Embedding,
    ItemId,
    Mark,
    Match,
    Query,
    Review,
    SearchResult,
    Text,
    View,
)
from lookalike.settings import describe
from lookalike.wire.queries import compose_query

type Scalar = str | int | float | bool | None
type Metadata = dict[str, Scalar | list[Scalar]]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Problem(BaseModel):
    error: str = Field(description="A sentence that names the cause.")


class Listing(BaseModel):
    collections: list[CollectionInfo]
    default: str


class Vectors(Body):
    """An image as a collection compares it: a vector for each view."""

    space: str
    views: list[View]
    vectors: list[list[float]]

    @classmethod
    def of(cls, embedding: Embedding) -> Vectors:
        return cls(
            space=embedding.space, views=list(embedding.views), vectors=embedding.vectors.tolist()
        )

    def embedding(self) -> Embedding:
        return Embedding.of(self.space, self.views, self.vectors)


class Asked(Body):
    """One of an image, `id`, `text` and `embedding`, or none. A `name` may go with any."""

    name: list[str] = Field(
        default=[], description="The mark's name. Repeat it for further spellings."
    )
    match: Match | None = Field(
        default=None, description="How the name is compared. Default: similar."
    )
    id: str | None = Field(default=None, description="A stored mark.")
    text: str | None = Field(
        default=None, description="A description, such as `a lion with a crown`."
    )
    embedding: str | None = Field(default=None, description="The JSON that `embed` gave.")
    crop: str | None = Field(default=None, description="`L,T,R,B`, in fractions or in pixels.")
    part: Literal["figure", "word"] | None = None

    def query(self, image: bytes | None = None) -> Query:
        given = [
            image,
            None if self.id is None else ItemId(self.id),
            None if self.text is None else Text(self.text),
            None
            if self.embedding is None
            else parsed(TypeAdapter(Vectors), self.embedding, "embedding").embedding(),
        ]
        if len(subjects := [each for each in given if each is not None]) > 1:
            raise InvalidInputError("Give only one of an image, an id, a text and an embedding.")
        crop = parse_crop(self.crop) if self.crop else None
        return compose_query(next(iter(subjects), None), crop, self.part, self.name, self.match)


class Search(Asked):
    k: int = Field(default=DEFAULT_HITS, ge=1, le=MAX_HITS, description="How many hits.")
    offset: int | None = Field(
        default=None,
        ge=0,
        lt=MAX_HITS,
        description="To page through the first 1,000 hits, start with 0.",
    )
    where: list[str] = Field(
        default=[], description="Filters that must all hold, such as `class=9,35`."
    )
    by: By | None = None
    min_score: float | None = Field(default=None, ge=0, le=1)
    fold: bool = Field(default=False, description="Give the marks that share an image as one hit.")
    other_collections: list[str] = []
    written: str = Field(
        default="", description="The version of your last write, through any server."
    )


class SearchForm(Search):
    image: UploadFile | None = None


@dataclass(frozen=True, kw_only=True)
class Page(SearchResult):
    """A search's result. `next_offset` is set if an `offset` was given, and more hits follow."""

    next_offset: int | None


class ImageForm(Body):
    image: UploadFile


class PreviewForm(ImageForm):
    side: int = Field(
        default=PREVIEW_SIDE, ge=MIN_PREVIEW_SIDE, le=MAX_PREVIEW_SIDE, description="The longest."
    )


class StoredMark(BaseModel):
    """`images` are digests, for the route of thumbnails."""

    version: str
    id: str
    names: list[str]
    metadata: dict[str, str]
    images: list[str]


class MarkForm(Body):
    name: list[str] = []
    image: list[UploadFile] = []
    metadata: str = Field(default="{}", description='A JSON object, such as `{"class": [9, 35]}`.')

    def record(self) -> Metadata:
        return parsed(TypeAdapter[Metadata](Metadata), self.metadata, "metadata")


class NewMark(Body):
    id: str
    names: list[str] = []
    images: list[Base64Bytes] = []
    metadata: Metadata = {}


class NewMarks(Body):
    marks: list[NewMark]


class Patch(Body):
    metadata: Metadata = Field(default={}, description="The fields to set. A null clears one.")
    names: list[str] | None = Field(default=None, description="They replace the mark's names.")


class Ids(Body):
    ids: list[str]


class NewCollection(Body):
    encoder: str = Field(default="", description="marks, photos or global-local. Default: marks.")


class Deletion(BaseModel):
    deleted: bool = Field(description="False if there was no such collection.")


class Searched(Asked):
    image: Base64Bytes | None = None


class Section(Body):
    name: str
    search: Searched = Searched()
    result: Annotated[SearchResult, Field(description="With all of its hits, or some.")]
    note: str = ""
    reviews: list[Review] = Field(default=[], description="One for each hit, or none.")


class Report(Body):
    findings: list[Section]
    format: Literal["html", "pdf", "csv", "labels"] = "html"
    cover: Cover = Cover()
    other_collections: list[str] = []


class Labels(Body):
    query_set: QuerySet
    protocol: Protocol = Protocol.DEFAULT
    by: By | None = None


class WatchForm(Body):
    image: list[UploadFile] = Field(default=[], description="Marks, each called as its file is.")
    marks: UploadFile | None = Field(
        default=None,
        description="A file of more marks, with the JSON that `POST marks` takes. The fields "
        "`class` and `owner` narrow a mark's alerts.",
    )
    where: list[str] = []
    min_score: float | None = None
    max_false_matches: float | None = None
    by: By | None = None
    from_now: bool = False
    held_back: bool = False

    def portfolio(self) -> list[Mark]:
        given = self.marks and parsed(TypeAdapter(NewMarks), self.marks.file.read(), "marks")
        listed = given.marks if given else []
        files = (Mark(image.filename or "", images=image.file) for image in self.image)
        return [*files, *(Mark(**dict(mark)) for mark in listed)]


class Keys(Body):
    keys: list[str]


def parsed[T](kind: TypeAdapter[T], text: str | bytes, field: str) -> T:
    """A form's field that holds JSON."""
    try:
        return kind.validate_json(text)
    except ValidationError as error:
        raise InvalidInputError(f"The field `{field}` is malformed: {describe(error)}.") from error
