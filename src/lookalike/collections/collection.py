"""A collection's folder: which version is live, and the atomic switch to another."""

import logging
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from lookalike.collections.sweep import sweep_features, sweep_versions
from lookalike.collections.thumbnails import Thumbnails
from lookalike.collections.version import Manifest, Version
from lookalike.encoders.encoder import Encoder
from lookalike.errors import InvalidInputError, LookalikeError, NotFoundError
from lookalike.files import exists, sync
from lookalike.formats import read_record, write_record
from lookalike.records import CollectionInfo
from lookalike.settings import Settings

if TYPE_CHECKING:
    from lookalike.collections.shards import Shards

_log = logging.getLogger(__name__)
_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,62}[A-Za-z0-9])?")
_STATE = "collection.json"
# The live version and the one before it.
_VERSIONS_KEPT = 2


def check_name(name: str, what: str) -> str:
    """A name becomes part of a path, and must not reach outside its folder."""
    if not _NAME.fullmatch(name):
        raise InvalidInputError(
            f"{name!r} is no {what} name. Use up to 64 letters, digits, '_', '.' and '-', with a "
            "letter or digit at each end."
        )
    return name


class State(BaseModel, frozen=True):
    """Replacing this record is the switch.

    Attributes:
        identity: tells this collection from an earlier one of the same name.
        versions: those that are kept, the live one first.
        published: how many there have been, so that no name is used twice.
    """

    identity: str = Field(default_factory=lambda: uuid.uuid4().hex)
    versions: tuple[Annotated[str, Field(pattern=r"^v\d+$")], ...] = ()
    published: int = 0


class Collection:
    def __init__(self, settings: Settings, name: str | None = None) -> None:
        self.settings, self.name = settings, check_name(name or settings.collection, "collection")
        self.folder = settings.home / "collections" / self.name
        self.thumbnails = Thumbnails(self.folder / "thumbnails.sqlite")

    @classmethod
    def all(cls, settings: Settings) -> list[Collection]:
        states = sorted(settings.home.glob(f"collections/*/{_STATE}"))
        return [cls(settings, p.parent.name) for p in states if _NAME.fullmatch(p.parent.name)]

    @classmethod
    def describe_all(cls, settings: Settings) -> Iterator[CollectionInfo]:
        """One that cannot be read is logged, and hides no other."""
        for collection in cls.all(settings):
            try:
                yield collection.info()
            except LookalikeError as error:
                _log.warning("%s", error)

    def state(self) -> State:
        return read_record(State, self.folder / _STATE) if self.exists() else State()

    def exists(self) -> bool:
        return exists(self.folder / _STATE)

    def version_folder(self, version: str) -> Path:
        return self.folder / "versions" / version

    def shards(self, encoder: Encoder) -> Shards:
        from lookalike.collections.shards import Shards  # A search should not wait for pyarrow.

        return Shards(self.folder / "features" / encoder.record.features_key)

    def live_folder(self) -> Path:
        for version in self.state().versions:
            return self.version_folder(version)
        raise self.not_found()

    def not_found(self) -> NotFoundError:
        others = ", ".join(collection.name for collection in self.all(self.settings))
        return NotFoundError(
            f"There is no collection {self.name!r}. "
            + (f"There are: {others}." if others else "Make it with `lookalike index FOLDER`.")
        )

    def live(self, quick: bool = True) -> Version:
        return Version(self.live_folder(), quick)

    def info(self) -> CollectionInfo:
        return Manifest.load(self.live_folder()).info(self.name)

    def lock(self, purpose: str) -> FileLock:
        """It lies outside the folder, so that deleting the collection leaves it in force."""
        return FileLock(self.settings.home / "locks" / f"{self.name}.{purpose}")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Wait until no other process changes this collection, and keep them out."""
        lock = self.lock("write")
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            _log.info("Waiting for another run on the collection %r to end.", self.name)
            held = lock.acquire()
        with held:
            yield

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """Yield the next version's folder, and remove it again unless it is published by then."""
        self._sweep_versions()
        folder = self.version_folder(f"v{self.state().published + 1}")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            self._sweep_versions()

    def publish(self, folder: Path) -> None:
        for path in folder.rglob("*"):
            if not path.is_dir():
                sync(path)
        state = self.state()
        versions = (folder.name, *state.versions)[:_VERSIONS_KEPT]
        self._switch(versions=versions, published=state.published + 1)
        sweep_features(self.folder, self._kept())

    def step_back(self) -> None:
        """The dropped version's files stay until the next write, for calls that still use it."""
        self._switch(versions=self.state().versions[1:])

    def delete(self) -> None:
        (self.folder / _STATE).unlink(missing_ok=True)
        self._sweep_versions()
        shutil.rmtree(self.folder)

    def _switch(self, **changes: object) -> None:
        write_record(self.state().model_copy(update=changes), self.folder / _STATE)

    def _kept(self) -> set[Path]:
        return set(map(self.version_folder, self.state().versions))

    def _sweep_versions(self) -> None:
        sweep_versions(self.folder, self._kept(), self.settings)
