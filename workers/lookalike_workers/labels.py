"""Finding the files that labels name."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from lookalike.catalog.marks import File
from lookalike.errors import InvalidInputError
from lookalike.evaluation.results import Label, QuerySet
from lookalike.text.ids import spellings


def labelled(
    query_sets: Iterable[QuerySet],
    files: Callable[[str], Sequence[File]],
    is_keyed: Callable[[str], bool] = lambda id: False,
) -> list[tuple[Label, File]]:
    """Pair every label with each of its images. `files` gives those of an id.

    A mark with a key may have none.
    """
    pairs = []
    for query_set in query_sets:
        for label in query_set.labels:
            found = next(filter(None, map(files, spellings(label.id))), ())
            if not (found or is_keyed(label.id)):
                raise InvalidInputError(
                    f"The label {label.id!r} in {query_set.name!r} names no image in the sources. "
                    "Give the folder that its paths are relative to."
                )
            pairs += [(label, file) for file in found]
    return pairs


def by_id(files: Iterable[File]) -> Callable[[str], Sequence[File]]:
    grouped = defaultdict(list)
    for file in files:
        grouped[file.id].append(file)
    return lambda id: grouped.get(id, ())
