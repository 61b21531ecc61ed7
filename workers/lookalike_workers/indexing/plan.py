"""Deciding what a run's files mean for the items that a collection already has."""

import os
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence, Set
from pathlib import Path

from lookalike.collections.contents import Contents
from lookalike.collections.items import Entry
from lookalike.collections.register import Unreadable
from lookalike.errors import InvalidInputError
from lookalike.evaluation.datasets.read import reserved_for_testing
from lookalike.evaluation.results import Label, QuerySet, Split
from lookalike.ingest.sources.files import Failure, Gap, spellings
from lookalike.ingest.sources.read import canonical, describe_location, is_archive, is_there

type Source = str | os.PathLike[str]


def distinct(entries: Iterable[Entry]) -> dict[str, Entry]:
    """Key a run's files by id. Two files may share an id only if they have the same bytes.

    Within an archive the later of two members counts, as it does for `tar`.
    """
    by_id: dict[str, Entry] = {}
    for entry in entries:
        first = by_id.setdefault(entry.id, entry)
        if first.source == entry.source and is_archive(entry.source):
            by_id[entry.id] = entry
        elif first.digest != entry.digest:
            raise InvalidInputError(
                f"{describe_location(first.location)} and {describe_location(entry.location)} "
                f"differ, and would both get the id {entry.id!r}. "
                "Index the folder that holds both, or each source with an --id-prefix of its own."
            )
    return by_id


def refuse_takeovers(found: Mapping[str, Entry], live: Mapping[str, Entry]) -> None:
    """A file may change within its source. Another source's file of that name is another mark."""
    pairs = ((entry, live[id]) for id, entry in found.items() if id in live)
    taken = [old for new, old in pairs if new.digest != old.digest and new.source != old.source]
    if taken:
        raise InvalidInputError(
            f"{len(taken)} of these ids already name other images, such as {taken[0].id!r} from "
            f"{taken[0].source}. Nothing was changed. Keep both with --id-prefix, or use --replace."
        )


def labelled(
    query_sets: Iterable[QuerySet], entries: Mapping[str, Entry]
) -> list[tuple[Label, Entry]]:
    """Pair every label with the file that it names."""
    pairs = []
    for query_set in query_sets:
        for label in query_set.labels:
            entry = next((entries[id] for id in spellings(label.id) if id in entries), None)
            if entry is None:
                raise InvalidInputError(
                    f"The label {label.id!r} in {query_set.name!r} names no image in the sources. "
                    "Give the folder that its paths are relative to."
                )
            pairs.append((label, entry))
    return pairs


def test_split(
    sources: Sequence[Source],
    id_prefix: str,
    hold_out: Iterable[QuerySet],
    entries: Mapping[str, Entry],
) -> set[str]:
    """The ids that the given labels, or the sources' own layout, keep for testing."""
    ids = {entry.id for label, entry in labelled(hold_out, entries) if label.split is Split.TEST}
    own = (label for source in sources for label in reserved_for_testing(Path(source)))
    return ids | {id_prefix + label.id for label in own if label.split is Split.TEST}


def departed(
    sources: Sequence[Source],
    id_prefix: str,
    live: Mapping[str, Entry],
    found: Mapping[str, Entry],
    failures: Sequence[Failure],
    force: bool,
) -> set[str]:
    """The ids that have left the sources. A source that may only look empty is refused."""
    for gap in (failure for failure in failures if isinstance(failure, Gap)):
        raise InvalidInputError(f"Nothing was pruned or added, since {gap.id}: {gap.reason}.")
    seen, gone = found.keys() | {failure.id for failure in failures}, set()
    for source in map(canonical, sources):
        names = {source} | _former_names(source, live, found)
        own = {
            id for id, entry in live.items() if entry.source in names and id.startswith(id_prefix)
        }
        if len(own - seen) > len(own) / 2 and not (force and own & seen):
            raise InvalidInputError(
                f"{len(own - seen):,} of the {len(own):,} items from {source} are gone, so nothing "
                "was pruned or added. If it is fully mounted and some remain, add --force."
            )
        gone |= own - seen
    return gone


def _former_names(source: str, live: Mapping[str, Entry], found: Mapping[str, Entry]) -> set[str]:
    """Sources that have vanished, and most of whose items are now in this one."""
    sizes = Counter(entry.source for entry in live.values())
    here = Counter(
        live[id].source
        for id, new in found.items()
        if new.source == source and id in live and live[id].digest == new.digest
    )
    return {old for old, count in here.items() if count > sizes[old] / 2 and not is_there(old)}


def merged(
    live: Mapping[str, Entry], read: Mapping[str, Entry], tests: Set[str]
) -> dict[str, Entry]:
    """A copy in another source takes no item over, and one that was held out stays so."""
    after = {**live, **read}
    for id in live.keys() & read.keys():
        old, new = live[id], read[id]
        if old.source != new.source and old.digest == new.digest and is_there(old.location):
            after[id] = old
    for id in after.keys() & (tests | {id for id, entry in live.items() if entry.held_out}):
        after[id] = after[id]._replace(held_out=True)
    return after


def still_unreadable(
    files: Mapping[str, Unreadable], scanned: Iterable[str], id_prefix: str, found: Container[str]
) -> dict[str, Unreadable]:
    """The earlier failures on which this run passes no new judgement."""
    sources = set(scanned)
    return {
        id: file
        for id, file in files.items()
        if id not in found and not (file.source in sources and id.startswith(id_prefix))
    }


def differs(before: Contents, after: Contents) -> bool:
    """A file that was only touched is worth no new version."""
    old, new = before.entries, after.entries
    if (before.encoder.record, before.register) != (after.encoder.record, after.register):
        return True
    return old.keys() != new.keys() or any(
        entry is not old[id] and entry._replace(stamp=old[id].stamp) != old[id]
        for id, entry in new.items()
    )
