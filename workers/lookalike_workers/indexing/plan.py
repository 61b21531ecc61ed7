"""Deciding what a run's files mean for the items that a collection already has."""

from collections.abc import Iterable, Mapping

from lookalike.collections.items import Entry
from lookalike.errors import InvalidInputError
from lookalike.evaluation.results import Label, QuerySet
from lookalike.sources import spellings


def distinct(entries: Iterable[Entry]) -> dict[str, Entry]:
    """Key a run's files by id. Two files may share an id only if they have the same bytes."""
    by_id: dict[str, Entry] = {}
    for entry in entries:
        first = by_id.setdefault(entry.id, entry)
        if first.digest != entry.digest:
            raise InvalidInputError(
                f"{first.path} and {entry.path} differ, and would both get the id {entry.id!r}. "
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
