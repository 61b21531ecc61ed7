"""Going back to an earlier version, and leaving no trace of marks or of a whole collection."""

import shutil
from contextlib import suppress
from dataclasses import dataclass

from lookalike.catalog.catalog import Catalog, Marks
from lookalike.catalog.draft import Draft
from lookalike.catalog.marks import File, State
from lookalike.catalog.version import Version
from lookalike.errors import InvalidInputError, LookalikeError, NotFoundError
from lookalike.files import exists
from lookalike.index.graph import server_url
from lookalike.storage.commit import commit
from lookalike.storage.folder import CollectionFolder
from lookalike.storage.migration import migrate
from lookalike.storage.names import merge_names
from lookalike.storage.reading import live_snapshot, open_catalog
from lookalike.storage.spaces import SpaceBuilder
from lookalike.storage.sweep import remove_spaces, sweep


@dataclass(frozen=True)
class Rollback:
    """The ids that going back drops, returns to older images or records, and brings back."""

    dropped_version: str
    version: str
    encoder: str
    dropped: tuple[str, ...]
    reverted: tuple[str, ...]
    restored: tuple[str, ...]
    redescribed: tuple[str, ...]


@dataclass(frozen=True)
class Erasure:
    """`erased` counts the removed marks whose records were still on disk."""

    version: str
    erased: int


def roll_back(folder: CollectionFolder, to: str | None = None, dry_run: bool = False) -> Rollback:
    """Make a kept version live again, and drop those after it. Their vectors may be damaged."""
    with open_catalog(folder) as catalog, folder.building(), folder.committing():
        live, *earlier = catalog.versions()
        if not earlier:
            raise InvalidInputError(f"{folder.name!r} keeps no version before {live.name}.")
        pairs = zip((live, *earlier), earlier, strict=False)
        before = next((old for new, old in pairs if not new.compaction), earlier[-1])
        wanted = (to or before.name).strip().lower().removeprefix("v")
        target = next((each for each in (live, *earlier) if str(each.number) == wanted), None)
        if target is None:
            raise NotFoundError(
                f"{folder.name!r} keeps no version {to}. `lookalike collections versions` lists "
                f"those from {earlier[-1].name} to {live.name}."
            )
        folder.space(target.index.space, quick=False)
        changes = _undone(catalog, target, live)
        if not dry_run:
            # The rows stay until the next change, for the calls that still read them.
            with Catalog(folder.catalog_path, schema="") as writing:
                writing.run("DELETE FROM versions WHERE number > ?", target.number)
    return Rollback(live.name, target.name, target.index.encoder, *changes)


def erase(folder: CollectionFolder) -> Erasure:
    """Wipe all that was removed or replaced: its records, pictures, vectors and versions."""
    open_catalog(folder).close()
    # No change may come between: the space must hold just the images that are left.
    with folder.building(), folder.committing():
        live = live_snapshot(folder)
        space = SpaceBuilder.of(live).fitted(live.encoder, server_url(live.space.folder))
        erased, version, _ = commit(folder, _wipe, space=space, history=False)
        sweep(folder, unfinished=True)
        with Catalog(folder.catalog_path, schema="") as catalog:
            catalog.run("DELETE FROM images WHERE number NOT IN (SELECT image FROM links)")
            merge_names(folder, catalog, version, anew=True)
            features = folder.features(live.encoder).blobs
            for blobs in (folder.thumbnails, folder.originals, folder.readings, features):
                blobs.keep_only(lambda digest: catalog.image(digest) is not None)
            catalog.run("INSERT INTO terms (terms) VALUES ('rebuild')")
            catalog.run("VACUUM")
        shutil.rmtree(folder.path / "retraining", ignore_errors=True)
    return Erasure(version.name, erased)


def delete(folder: CollectionFolder) -> None:
    with suppress(LookalikeError):  # Only today's format says which points a server holds.
        migrate(folder)
    with folder.building(), folder.committing():
        if not exists(folder.path):
            raise folder.not_found()
        folder.catalog_path.unlink(missing_ok=True)
        folder.marker.unlink(missing_ok=True)
        remove_spaces(folder, set(folder.spaces.glob("*")), set())
        shutil.rmtree(folder.path)


def _wipe(draft: Draft) -> int:
    removed = [mark for mark in draft.before.all() if State.PRESENT < mark.state < State.ERASED]
    for mark in removed:
        files = tuple(File(file.id, prefix=file.prefix) for file in mark.files if file.id)
        if mark.withdrawn:
            draft.put(mark._replace(names=(), record={}, files=files, state=State.ERASED))
        else:
            draft.delete(mark.id)
    return len(removed)


def _undone(catalog: Catalog, then: Version, now: Version) -> list[tuple[str, ...]]:
    before, after = (Marks(catalog, each.number, each.last_revision) for each in (then, now))
    touched = catalog.run(
        "SELECT id FROM marks WHERE revision > ? UNION SELECT id FROM marks WHERE died > ?",
        *(then.last_revision, then.number),
    )
    changes: list[list[str]] = [[], [], [], []]
    dropped, reverted, restored, redescribed = changes
    for (id,) in touched:
        old, new = (m if m and m.is_item else None for m in (before.get(id), after.get(id)))
        if old and new:
            reverted += [id] * ([f.digest for f in old.images] != [f.digest for f in new.images])
            redescribed += [id] * ((old.names, old.record) != (new.names, new.record))
        elif old or new:
            (restored if old else dropped).append(id)
    return list(map(tuple, changes))
