"""What an office's records do to the marks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from lookalike.catalog.marks import FILE_NAME, State, StoredMark
from lookalike.catalog.terms import Span
from lookalike.ingest.files import FileChanges
from lookalike.ingest.offices.record import DELETED, FIELDS, OVERRULED, UNKNOWN, OfficeRecord
from lookalike.ingest.outcome import Outcome


@dataclass
class Loaded:
    """`unknown_statuses` counts the records by the office's own status."""

    tally: Counter[Outcome] = field(default_factory=Counter)
    removed: int = 0
    unknown_statuses: Counter[str] = field(default_factory=Counter)


def apply_records(files: FileChanges, records: Iterable[OfficeRecord], prefix: str) -> Loaded:
    """A record sets the offices' fields, unless a newer one has. Other fields stay."""
    draft, loaded, unsettled = files.draft, Loaded(), []
    names = {name: draft.field(name, (), kind).name for name, kind in FIELDS.items()}
    any_images = draft.has_handle_between(*Span.starting(FILE_NAME))
    for record in records:
        old = draft.get(prefix + record.id) or StoredMark(prefix + record.id, state=State.PRUNED)
        if record.cells["status"] == UNKNOWN and not record.stamp.endswith(DELETED):
            loaded.unknown_statuses[record.cells.get("office_status", "")] += 1
        if record.stamp < old.dated or (record.stamp == old.dated and old.present):
            loaded.tally[Outcome.UNCHANGED] += 1
        elif record.stamp.endswith(DELETED):
            loaded.removed += old.present
            draft.put(_deleted(old, record, prefix))
            unsettled += [old.id] * (any_images and not old.keyed)
        else:
            mark = files.admit(old, restore=old.dated.endswith(DELETED))
            if mark.state is not State.ERASED:
                own = {
                    name: cell for name, cell in mark.record.items() if name.lower() not in FIELDS
                }
                cells = {names[name]: cell for name, cell in record.cells.items()}
                mark = mark._replace(names=record.names, record=cells | own, paths=record.paths)
            draft.put(mark := mark._replace(keyed=True, prefix=prefix, dated=record.stamp))
            loaded.tally[_outcome(old, mark)] += 1
            if any_images and (old.keyed, old.state, old.paths) != (True, mark.state, mark.paths):
                unsettled.append(mark.id)
    files.settle(unsettled)
    return loaded


def _deleted(old: StoredMark, record: OfficeRecord, prefix: str) -> StoredMark:
    """A tombstone, which keeps out older records and the mark's images."""
    by_user = old.withdrawn and not old.dated.endswith(DELETED)
    stamp, state = record.stamp + OVERRULED * by_user, max(old.state, State.WITHDRAWN)
    paths = old.paths or record.paths
    return old._replace(keyed=True, prefix=prefix, paths=paths, dated=stamp, state=state)


def _outcome(old: StoredMark, new: StoredMark) -> Outcome:
    if not new.present:
        return Outcome.WITHHELD
    if not old.is_item:
        return Outcome.ADDED
    return Outcome.UNCHANGED if old.content == new.content else Outcome.UPDATED
