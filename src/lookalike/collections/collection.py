"""A collection's folder: which version is live, and the atomic switch to the next."""

import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from lookalike.collections.thumbnails import Thumbnails
from lookalike.collections.version import Manifest, Version
from lookalike.errors import DamagedError, InvalidInputError, NotFoundError
from lookalike.files import replacing, sync
from lookalike.records import CollectionInfo

_log = logging.getLogger(__name__)
_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,62}[A-Za-z0-9])?")
_VERSION = re.compile(r"v\d+")
# The live version and the one before it.
_VERSIONS_KEPT = 2


class Collection:
    def __init__(self, home: Path, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise InvalidInputError(
                f"{name!r} is no collection name. Use up to 64 letters, digits, '_', '.' and '-', "
                "with a letter or digit at each end."
            )
        self.home, self.name = home, name
        self.folder = home / "collections" / name
        self.thumbnails = Thumbnails(self.folder / "thumbnails.sqlite")
        self._versions = self.folder / "versions"
        # The names of the kept versions, newest first. Replacing this file is the switch.
        self._published = self.folder / "published.txt"

    @classmethod
    def all(cls, home: Path) -> list["Collection"]:
        return [cls(home, p.parent.name) for p in sorted(home.glob("collections/*/published.txt"))]

    def published(self) -> list[str]:
        try:
            names = self._published.read_text("ascii", "replace").split()
        except FileNotFoundError:
            return []
        if not names or not all(map(_VERSION.fullmatch, names)):
            raise DamagedError(
                f"{self._published} is damaged. It should name the newest folder in versions/."
            )
        return names

    def live_folder(self) -> Path:
        if published := self.published():
            return self._versions / published[0]
        others = ", ".join(collection.name for collection in self.all(self.home))
        raise NotFoundError(
            f"There is no collection {self.name!r}. "
            + (f"There are: {others}." if others else "Make it with `lookalike index FOLDER`.")
        )

    def live(self) -> Version:
        return Version(self.live_folder())

    def info(self) -> CollectionInfo:
        return Manifest.load(self.live_folder()).info(self.name)

    def features_folder(self, key: str) -> Path:
        return self.folder / "features" / key

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Wait until no other process changes this collection, and keep them out."""
        lock = FileLock(self.folder / "write.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            _log.info("Waiting for another run on the collection %r to end.", self.name)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """Yield the next version's folder, and remove it again unless it is published by then."""
        numbers = [int(name[1:]) for name in self.published()]
        folder = self._versions / f"v{max(numbers, default=0) + 1}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            self._sweep()

    def publish(self, folder: Path) -> None:
        for path in folder.rglob("*"):
            if path.is_file():
                sync(path)
        with replacing(self._published) as scratch:
            scratch.write_text("\n".join([folder.name, *self.published()][:_VERSIONS_KEPT]))

    def _sweep(self) -> None:
        for folder in set(self._versions.iterdir()) - {
            self._versions / n for n in self.published()
        }:
            # Windows refuses while a server has the files open. The next sweep gets them.
            shutil.rmtree(folder, ignore_errors=True)
