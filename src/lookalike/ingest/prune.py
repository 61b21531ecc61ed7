"""Finding the files that have left their sources."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from lookalike.catalog.marks import File
from lookalike.errors import InvalidInputError
from lookalike.ingest.sources.read import is_there


def departed(
    stored: Iterable[File],
    found: Callable[[str], File | None],
    sources: Sequence[str],
    id_prefix: str,
    force: bool,
) -> set[str]:
    """Their ids. A source that may only look empty is refused."""
    vanished = functools.cache(lambda source: not is_there(source))
    sizes: Counter[str] = Counter()
    moved: Counter[tuple[str, str]] = Counter()
    gone: dict[str, set[str]] = defaultdict(set)
    for old in stored:
        if old.id.startswith(id_prefix) and (old.source in sources or vanished(old.source)):
            sizes[old.source] += 1
            if not (new := found(old.id)):
                gone[old.source].add(old.id)
            elif new.digest == old.digest:
                moved[old.source, new.source] += 1
    leaving: set[str] = set()
    for source in sources:
        # A source that has vanished, and most of whose files are now in this one, is this one.
        names = {source} | {
            old for old in sizes if vanished(old) and moved[old, source] > sizes[old] / 2
        }
        own, its = sum(sizes[name] for name in names), set().union(*(gone[n] for n in names))
        if len(its) > own / 2 and not (force and len(its) < own):
            raise InvalidInputError(
                f"{len(its):,} of the {own:,} items from {source} are gone, so nothing was pruned "
                "or added. If it is fully mounted and some remain, add --force."
            )
        leaving |= its
    return leaving
