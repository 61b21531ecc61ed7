"""A collection's folder: its parts, and the locks by which processes share it."""

import logging
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from lookalike.blobs import BlobStore
from lookalike.catalog.catalog import SCHEMA, Catalog
from lookalike.catalog.draft import Draft
from lookalike.catalog.marks import File
from lookalike.encoders.encoder import Encoder
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.files import exists, storing
from lookalike.formats import read_record, write_record
from lookalike.index.encoding import Stores
from lookalike.index.features import FeatureStore
from lookalike.index.space import Space
from lookalike.ingest.sources.read import ORIGINALS
from lookalike.settings import Settings

_log = logging.getLogger(__name__)
_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,62}[A-Za-z0-9])?")
_MARKER = "collection.json"


def check_name(name: str, what: str) -> str:
    """A name becomes part of a path, and must not reach outside its folder."""
    if not _NAME.fullmatch(name):
        raise InvalidInputError(
            f"{name!r} is no {what} name. Use up to 64 letters, digits, '_', '.' and '-', with a "
            "letter or digit at each end."
        )
    return name


class Marker(BaseModel, frozen=True):
    """A collection exists once this is written. `identity` tells it from an earlier namesake."""

    identity: str = Field(default_factory=lambda: uuid.uuid4().hex)


class CollectionFolder:
    """If it is `discreet`, its errors name no other collection."""

    def __init__(self, settings: Settings, name: str | None = None, discreet: bool = False) -> None:
        self._discreet = discreet
        self.settings, self.name = settings, check_name(name or settings.collection, "collection")
        self.path = settings.home / "collections" / self.name
        self.marker, self.catalog_path = self.path / _MARKER, self.path / "catalog.sqlite"
        self.spaces, self.names = self.path / "spaces", self.path / "names"
        self.thumbnails = BlobStore(self.path / "blobs" / "thumbnails.sqlite")
        self.readings = BlobStore(self.path / "blobs" / "readings.sqlite")
        self.originals = BlobStore(self.path / "blobs" / ORIGINALS)
        self._locks: dict[Path, FileLock] = {}

    @classmethod
    def all(cls, settings: Settings) -> list[CollectionFolder]:
        markers = sorted(settings.home.glob(f"collections/*/{_MARKER}"))
        return [cls(settings, p.parent.name) for p in markers if _NAME.fullmatch(p.parent.name)]

    def exists(self) -> bool:
        return exists(self.marker)

    def catalog(self) -> Catalog:
        """For reading."""
        if not self.exists():
            raise self.not_found()
        read_record(Marker, self.marker)
        return Catalog(self.catalog_path)

    def new_catalog(self) -> Catalog:
        """Call it while `building`. It is empty, or what a killed first run has left."""
        with storing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        catalog = Catalog(self.catalog_path, SCHEMA)
        if catalog.live():
            self.announce()
        return catalog

    @contextmanager
    def draft(self) -> Iterator[Draft]:
        """Call it while `committing`."""
        with (
            self.readings.lookup() as reading,
            Draft.open(self.catalog_path, None, reading) as draft,
        ):
            yield draft

    def announce(self) -> None:
        if not self.exists():
            with storing(self.marker):
                write_record(Marker(), self.marker)

    def not_found(self) -> NotFoundError:
        others = ", ".join(folder.name for folder in self.all(self.settings) if not self._discreet)
        return NotFoundError(
            f"There is no collection {self.name!r}. "
            + (f"There are: {others}." if others else "Make it with `lookalike index FOLDER`.")
        )

    def space(self, name: str, quick: bool = True) -> Space:
        return Space(self.spaces / name, self.settings, quick)

    def features(self, encoder: Encoder) -> FeatureStore:
        name = f"features-{encoder.record.features_key}.sqlite"
        return FeatureStore(BlobStore(self.path / "blobs" / name))

    def stores(self, encoder: Encoder) -> Stores:
        readings = self.readings if encoder.record.reads else None
        return Stores(self.features(encoder), self.thumbnails, readings)

    def located(self, file: File) -> File:
        """With the location of its original, if it was put. The folder may have moved since."""
        if file.location:
            return file
        return file._replace(location=f"{self.originals.path}\0{file.digest.hex()}")

    def lock(self, purpose: str) -> FileLock:
        """It lies outside the folder, so that deleting the collection leaves it in force."""
        path = self.settings.home / "locks" / f"{self.name}.{purpose}"
        with storing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.open("a").close()
        return self._locks.setdefault(path, FileLock(path))  # Its holder may take it again.

    def committing(self) -> FileLock:
        """Held while a change is written. Take it after `building`, if both are needed."""
        return self.lock("commit")

    @contextmanager
    def building(self) -> Iterator[None]:
        """Held by whatever makes or removes spaces and graphs. Small changes go on meanwhile."""
        lock = self.lock("write")
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            _log.info("Waiting for another run on the collection %r to end.", self.name)
            held = lock.acquire()
        with held:
            yield
