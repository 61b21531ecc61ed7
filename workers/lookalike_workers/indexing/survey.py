"""Listing and hashing the files of a run's sources."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from lookalike.collections.items import Entry
from lookalike.errors import InvalidInputError, UnreadableImageError
from lookalike.images.files import read_image
from lookalike.sources import Failure, SourceFile, scan
from lookalike_workers.progress import Progress


def survey(
    sources: Sequence[Path], id_prefix: str, progress: Progress
) -> tuple[list[Entry], list[Failure]]:
    progress("Scanning", 0, None)
    found = [each for source in sources for each in scan(source, id_prefix)]
    if not found:
        raise InvalidInputError(f"There are no image files in {', '.join(map(str, sources))}.")
    entries, failures = [], []
    for done, each in enumerate(found, 1):
        outcome = each if isinstance(each, Failure) else _hashed(each)
        if isinstance(outcome, Failure):
            failures.append(outcome)
        else:
            entries.append(outcome)
        if done % 256 == 0 or done == len(found):
            progress("Scanning", done, len(found))
    return entries, failures


def _hashed(file: SourceFile) -> Entry | Failure:
    try:
        digest = hashlib.sha256(read_image(file.path)).digest()
    except UnreadableImageError as error:
        return Failure(file.id, str(error))
    return Entry(file.id, digest, file.source, file.path)
