"""The indexing job."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from lookalike.collections.build import build_version
from lookalike.collections.collection import Collection
from lookalike.collections.items import Entry
from lookalike.collections.shards import Shards
from lookalike.datasets.read import reserved_for_testing
from lookalike.encoders.catalogue import DEFAULT, adjusted, find_encoder
from lookalike.encoders.encoder import Encoder
from lookalike.errors import InvalidInputError
from lookalike.evaluation.results import QuerySet, Split
from lookalike.settings import Settings
from lookalike.sources import Failure
from lookalike_workers.indexing.collect import collect
from lookalike_workers.indexing.plan import distinct, labelled, refuse_takeovers
from lookalike_workers.indexing.survey import survey
from lookalike_workers.progress import Progress, unwatched


@dataclass(frozen=True)
class IndexReport:
    """What a run did. `version` is the live one after it, or None if there still is none."""

    collection: str
    version: str | None
    added: int
    updated: int
    unchanged: int
    removed: int
    total: int
    failed: tuple[Failure, ...]

    @property
    def read_any(self) -> bool:
        return self.added + self.updated + self.unchanged > 0


def index(
    sources: Sequence[str | os.PathLike[str]],
    settings: Settings | None = None,
    *,
    encoder: str | Encoder | None = None,
    changes: Mapping[str, object] | None = None,
    hold_out: Sequence[QuerySet] = (),
    id_prefix: str = "",
    replace: bool = False,
    progress: Progress = unwatched,
) -> IndexReport:
    """Add the new and changed images of some folders or files, and publish the result.

    Args:
        encoder: a name or folder. By default the collection's own, or else `marks`.
        changes: settings of that encoder, such as `{"minsupp": 5}`.
        hold_out: keep their test split out of the projection's fit. A data set's own always is.
        id_prefix: put before each file's path within its source, to make its id.
        replace: let a file take over an id that names another source's image.
    """
    settings = settings or Settings.load()
    collection = Collection(settings.home, settings.collection)
    chosen = find_encoder(encoder) if isinstance(encoder, str) else encoder
    entries, failures = survey([Path(source) for source in sources], id_prefix, progress)
    found = distinct(entries)

    with collection.writing(), ExitStack() as stack:
        live = stack.enter_context(closing(collection.live())) if collection.published() else None
        before = {entry.id: entry for entry in live.items.entries()} if live else {}
        if not replace:
            refuse_takeovers(found, before)
        chosen = adjusted(
            chosen or (live.encoder if live else find_encoder(DEFAULT)), changes or {}
        )
        tests = {
            e.id for label, e in labelled(hold_out, before | found) if label.split is Split.TEST
        }
        for source in sources:
            reserved = reserved_for_testing(Path(source))
            tests |= {id_prefix + label.id for label in reserved if label.split is Split.TEST}
        tests |= {id for id, entry in before.items() if entry.held_out}
        shards = Shards(collection.features_folder(chosen.record.features_key))

        reasons = encode_missing(
            (before | found).values(), chosen, collection, shards, settings, progress
        )
        failures += [
            Failure(e.id, reasons[e.digest]) for e in found.values() if e.digest in reasons
        ]
        read = {id: entry for id, entry in found.items() if entry.digest not in reasons}
        after = {
            id: e._replace(held_out=True) if id in tests else e for id, e in (before | read).items()
        }
        _refuse_losses(before, after, shards)

        if after != before or (live and read and live.encoder.record != chosen.record):
            progress("Publishing", 0, None)
            with collection.drafting() as folder:
                leaked = any(id in before and not before[id].held_out for id in tests)
                build_version(folder, chosen, shards, after.values(), None if leaked else live)
                collection.publish(folder)
        known = [before[id].digest == entry.digest for id, entry in read.items() if id in before]
        return IndexReport(
            collection=collection.name,
            version=next(iter(collection.published()), None),
            added=len(read) - len(known),
            updated=known.count(False),
            unchanged=known.count(True),
            removed=0,
            total=len(after),
            failed=tuple(sorted(failures)),
        )


def encode_missing(
    entries: Iterable[Entry],
    encoder: Encoder,
    collection: Collection,
    shards: Shards,
    settings: Settings,
    progress: Progress,
) -> dict[bytes, str]:
    """Encode each image that the shards lack, once. Returns why some could not be."""
    encoded = shards.digests()
    paths = {entry.digest: entry.path for entry in entries if entry.digest not in encoded}
    if not paths:
        return {}
    # Ray takes seconds to import, and a run that changes nothing never needs it.
    from lookalike_workers.indexing.extract import extract
    from lookalike_workers.indexing.pipeline import encoding

    with closing(extract(paths, encoding(encoder, settings), settings)) as batches:
        return collect(batches, len(paths), shards, collection.thumbnails, progress)


def _refuse_losses(before: Mapping[str, Entry], after: Mapping[str, Entry], shards: Shards) -> None:
    encoded = shards.digests()
    if lost := [after[id] for id in before if after[id].digest not in encoded]:
        raise InvalidInputError(
            f"{len(lost)} items must be encoded again, and their files are gone or changed, such "
            f"as {lost[0].path}. Nothing was published. Name the folders where they are now."
        )
