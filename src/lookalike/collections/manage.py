"""Changes to a collection that encode nothing."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace

from lookalike.collections.build import build_version
from lookalike.collections.collection import Collection
from lookalike.collections.contents import Contents
from lookalike.collections.version import Version
from lookalike.errors import DamagedError, InvalidInputError, NotFoundError
from lookalike.files import exists
from lookalike.ingest.sources.files import spellings
from lookalike.records import several


@dataclass(frozen=True)
class Removal:
    version: str
    removed: int
    total: int


@dataclass(frozen=True)
class Rollback:
    """The ids that the step back drops, returns to an older image or record, and brings back.

    They are unknown, and `compared` is false, if the dropped version is damaged.
    """

    dropped_version: str
    version: str
    encoder: str
    compared: bool
    dropped: tuple[str, ...]
    reverted: tuple[str, ...]
    restored: tuple[str, ...]
    redescribed: tuple[str, ...]


def remove_items(collection: Collection, ids: Iterable[str]) -> Removal:
    """Withdraw items for good. Naming one that is already withdrawn does no harm."""
    with collection.writing(), closing(collection.live(quick=False)) as live:
        before = Contents.of(live)
        entries, withdrawn, register = before.entries, before.withdrawn, before.register
        known = entries.keys() | withdrawn | register.unreadable.keys() | register.records.keys()
        named = {id: next((s for s in spellings(id) if s in known), None) for id in several(ids)}
        if unknown := [id for id, found in named.items() if found is None]:
            raise NotFoundError(
                f"{len(unknown)} of these ids name no item, such as {unknown[0]!r}. "
                "Nothing was removed."
            )
        leaving = {id for id in named.values() if id and id not in withdrawn}
        staying = {id: entry for id, entry in entries.items() if id not in leaving}
        if not staying:
            raise InvalidInputError("That is every item. Use `lookalike collections delete`.")
        if leaving:
            shards = collection.shards(live.encoder)
            contents = replace(before, entries=staying, withdrawn=withdrawn | leaving)
            with collection.drafting() as folder:
                build_version(folder, contents, shards, (live, before), collection.settings)
                collection.publish(folder)
        return Removal(collection.live_folder().name, len(leaving), len(staying))


def roll_back(collection: Collection, dry_run: bool = False) -> Rollback:
    """Make the version before the live one live again, even if the live one is damaged."""
    with collection.writing():
        live, versions = collection.live_folder(), collection.state().versions
        if len(versions) < 2:
            raise InvalidInputError(f"{collection.name!r} keeps no version before {versions[0]}.")
        with closing(Version(collection.version_folder(versions[1]), quick=False)) as earlier:
            before = Contents.of(earlier)
        try:
            with closing(Version(live, mending=True)) as later:
                after = Contents.of(later)
        except DamagedError:
            after = before
        if not dry_run:
            collection.step_back()
        then, now, old, new = before.entries, after.entries, before.register, after.register
        return Rollback(
            dropped_version=versions[0],
            version=versions[1],
            encoder=earlier.manifest.encoder,
            compared=now is not then,
            dropped=tuple(id for id in now if id not in then),
            reverted=tuple(id for id in now if id in then and now[id].digest != then[id].digest),
            restored=tuple(id for id in then if id not in now),
            redescribed=tuple(id for id in now if id in then and old.json(id) != new.json(id)),
        )


def delete(collection: Collection) -> None:
    with collection.writing():
        if not exists(collection.folder):
            raise collection.not_found()
        collection.delete()
