"""A collection of marks. The command line, gRPC and HTTP all work through this class."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Self

import numpy as np

from lookalike.encoders.catalogue import DEFAULT, find_encoder
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.evaluation.corpus import Corpus
from lookalike.evaluation.evaluate import evaluate
from lookalike.evaluation.results import Evaluation, Protocol, QuerySet
from lookalike.index.encoding import open_reader
from lookalike.limits import DEFAULT_HITS, DEFAULT_PAGE, MAX_HITS
from lookalike.records import (
    By,
    CollectionInfo,
    Cover,
    Embedding,
    Finding,
    ImageFile,
    Item,
    Listed,
    Mark,
    MarkPage,
    Name,
    Portfolio,
    Query,
    Removal,
    Screening,
    SearchResult,
    Where,
    Written,
    marks_of,
    several,
)
from lookalike.search.blas import one_blas_thread
from lookalike.search.criteria import Criteria
from lookalike.search.embedder import Embedder
from lookalike.search.pipeline import search_many
from lookalike.settings import Settings
from lookalike.storage import changes, history
from lookalike.storage.folder import CollectionFolder
from lookalike.storage.reading import Follower, live_version, open_catalog
from lookalike.storage.snapshot import Snapshot, read_digest
from lookalike.watching.ledger import Ledger, watch_names
from lookalike.watching.watch import Watch

_log = logging.getLogger(__name__)


def open_collection(
    name: str | None = None, *, create: bool = False, encoder: str = DEFAULT, **settings: object
) -> Collection:
    """Open a collection. Further keywords are settings, such as `home`.

    Args:
        create: make an empty one if there is none.
        encoder: the name or folder of a new collection's encoder.
    """
    collection = Collection(Settings.load(collection=name, **settings))
    if create:
        collection.create(encoder)
    collection.snapshot()
    return collection


def list_collections(settings: Settings) -> Iterator[CollectionInfo]:
    """One that cannot be read is logged, and hides no other."""
    for folder in CollectionFolder.all(settings):
        try:
            yield Collection(settings, folder.name).info()
        except LookalikeError as error:
            _log.warning("%s", error)


class Collection:
    """Each call answers from the version that is live when it starts. Threads may share it.

    Args:
        serving: check every file whole, and load all that a search needs before the first one.
    """

    def __init__(self, settings: Settings, name: str | None = None, serving: bool = False) -> None:
        self.folder = CollectionFolder(settings, name, discreet=serving)
        self._follower = Follower(self.folder, not serving, warm_up if serving else None)

    def snapshot(self) -> Snapshot:
        return self._follower.live()

    def catch_up(self, version: str) -> None:
        """Wait for a new version to open, if the one that answers meanwhile is older than this."""
        number = version.removeprefix("v")
        if number.isdecimal() and len(number) < 20 and self.snapshot().version.number < int(number):
            self._follower.live(patient=True)

    def search(
        self,
        query: Query,
        k: int = DEFAULT_HITS,
        *,
        where: Where = (),
        min_score: float | None = None,
        fold: bool = False,
        by: By | str | None = None,
    ) -> SearchResult:
        """Rank the look-alikes of an image (a path or bytes), or of another kind of `Query`.

        Args:
            where: filters on the metadata, such as `class=9,35`.
            min_score: leave out what scores less. No other item then influences a score.
            fold: give the items that share an image as one hit.
            by: `picture` or `name`, to leave the other out.
        """
        answers = self.search_many([query], k, where=where, min_score=min_score, fold=fold, by=by)
        return or_raise(next(answers))

    def search_many(
        self,
        queries: Iterable[Query],
        k: int = DEFAULT_HITS,
        *,
        where: Where = (),
        min_score: float | None = None,
        fold: bool = False,
        by: By | str | None = None,
    ) -> Iterator[SearchResult | LookalikeError]:
        """Answer in order. A query that fails yields its error, and the rest go on."""
        criteria = Criteria.of(self.snapshot(), where, min_score)
        return search_many(queries, k, criteria, fold, By.of(by))

    def embed(self, image: ImageFile) -> Embedding:
        with one_blas_thread:
            return or_raise(Embedder(self.snapshot())([image])[0]).embedding

    def item(self, id: str) -> Item:
        snapshot = self.snapshot()
        mark = snapshot.mark(id)
        digests = [file.digest for file in mark.images]
        return Item(
            version=snapshot.version.name,
            id=mark.id,
            digest=digests[0].hex() if digests else "",
            thumbnail=snapshot.thumbnail(digests[0]) if digests else b"",
            embedding=snapshot.embedding(*snapshot.positions_of(digests[:1])),
            metadata=mark.record,
            names=mark.names,
            images=tuple(digest.hex() for digest in digests),
        )

    def list_marks(
        self, *, where: Where = (), after: str = "", limit: int = DEFAULT_PAGE
    ) -> MarkPage:
        """A page of marks, in the order of their ids. `after` is the last page's `next`."""
        if not 1 <= limit <= MAX_HITS:
            raise InvalidInputError(f"The limit is {limit}, and must be from 1 to {MAX_HITS:,}.")
        snapshot, selection, _ = Criteria.of(self.snapshot(), where)
        items = (mark for mark in snapshot.marks.by_id(selection.marks, after) if mark.is_item)
        marks = tuple(
            Listed(mark.id, mark.names, mark.record, tuple(f.digest.hex() for f in mark.images))
            for mark in itertools.islice(items, limit)
        )
        following = marks[-1].id if next(items, None) else ""
        return MarkPage(snapshot.version.name, marks, following, selection.unmatched)

    def thumbnail(self, digest: str) -> bytes:
        """A small JPEG of the image that has a hit's or an item's digest."""
        return self.snapshot().thumbnail(read_digest(digest))

    def report(
        self, findings: Sequence[Finding], format: str = "html", cover: Cover | None = None
    ) -> bytes:
        """A file's bytes: `html`, `pdf`, `csv`, or `labels` with a group for each finding."""
        from lookalike.reports.render import render  # A search should not wait for Jinja.

        return render(findings, format, cover or Cover(), [self.snapshot()])

    def watch(
        self,
        name: str,
        marks: Portfolio,
        *,
        where: Where = (),
        min_score: float | None = None,
        max_false_matches: float | None = None,
        by: By | str | None = None,
        from_now: bool = False,
        held_back: bool = False,
    ) -> Screening:
        """Screen marks against what they have not met. Alerts recur until acknowledged.

        Args:
            name: of the watch, which remembers what was screened and reported.
            marks: images by what they are called, or `Mark`s with a `class` and an `owner` each.
            min_score: report by the direct score, and not by false matches.
            max_false_matches: in 10,000, as in `Hit.false_matches`. The default is 6.
            from_now: for marks that are new to the watch, hold back what is already there.
            held_back: also report all that `from_now` has held back.
        """
        criteria = Criteria.of_watch(self.snapshot(), where, min_score, max_false_matches)
        with Ledger.of(self.folder, name, create=True) as ledger:
            return Watch(ledger, criteria, By.of(by), from_now, held_back).run(marks_of(marks))

    def acknowledge(self, name: str, keys: Iterable[str]) -> None:
        """Record alerts as delivered: a list of keys all together, an iterator's one by one."""
        with (
            Ledger.of(self.folder, name, create=False) as ledger,
            nullcontext() if isinstance(keys, Iterator) else ledger.transaction(),
        ):
            ledger.deliveries.acknowledge(several(keys))

    def evaluate(
        self,
        query_set: QuerySet,
        protocol: Protocol | str = Protocol.DEFAULT,
        after_query: Callable[[], None] = lambda: None,
        *,
        by: By | str | None = None,
    ) -> Evaluation:
        return evaluate(
            Corpus.of(self.snapshot(), By.of(by)), query_set, Protocol(protocol), after_query
        )

    def put(self, marks: Iterable[Mark]) -> Written:
        """Store whole marks, in place of any with their ids. It stores all of them or none."""
        written = changes.put(self.snapshot(), marks)
        self._follower.live(patient=True)
        return written

    def update(
        self, id: str, metadata: Mapping[str, object], *, names: str | Iterable[str] | None = None
    ) -> Written:
        """Set some fields of a mark, and leave the rest. None clears a field."""
        written = changes.update(self.snapshot(), id, metadata, names)
        self._follower.live(patient=True)
        return written

    def remove(self, ids: Iterable[str]) -> Removal:
        """Withdraw marks, until they are put or restored. An unknown id is refused."""
        removal = changes.remove(self.snapshot(), ids)
        self._follower.live(patient=True)
        return removal

    def erase(self) -> history.Erasure:
        """Wipe all that was removed or replaced from the disk. No earlier version is kept."""
        erasure = history.erase(self.folder)
        marks = self._follower.live(patient=True).marks
        for name in watch_names(self.folder):
            with Ledger.of(self.folder, name, create=False) as ledger:
                ledger.forget(lambda id: not ((mark := marks.get(id)) and mark.present))
        return erasure

    def rollback(self, to: str | None = None, dry_run: bool = False) -> history.Rollback:
        """Go back to a kept version, by default the one before, and drop those after it."""
        return history.roll_back(self.folder, to, dry_run)

    def create(self, encoder: str = DEFAULT) -> None:
        """Make it, empty, unless it exists."""
        if not self.folder.exists():
            changes.create(self.folder, find_encoder(encoder))

    def delete(self) -> None:
        history.delete(self.folder)

    def info(self) -> CollectionInfo:
        with open_catalog(self.folder) as catalog:
            return live_version(catalog).info(self.folder.name)

    def versions(self) -> list[CollectionInfo]:
        """Those that are kept, the live one first."""
        with open_catalog(self.folder) as catalog:
            return [version.info(self.folder.name) for version in catalog.versions()]

    def close(self) -> None:
        self._follower.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def warm_up(snapshot: Snapshot, is_new_space: bool) -> None:
    """Load the network and touch the store, so that no caller waits for them."""
    if is_new_space:
        side = snapshot.encoder.record.preparation.side
        snapshot.space.runtime()(np.zeros((1, side, side, 3), np.uint8))
    if is_new_space and snapshot.encoder.record.reads:
        open_reader(snapshot.folder.settings)
    next(search_many([Name("lookalike")], 1, Criteria.of(snapshot), fold=False))
    for image in snapshot.positions[:1].tolist():
        next(search_many([snapshot.embedding(image)], 1, Criteria.of(snapshot), fold=False))


def or_raise[T](outcome: T | LookalikeError) -> T:
    if isinstance(outcome, LookalikeError):
        raise outcome
    return outcome
