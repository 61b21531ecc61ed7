"""Storing what the workers send back, a shard at a time."""

import time
from collections.abc import Iterable

import pyarrow as pa

from lookalike.collections.shards import Shards
from lookalike.collections.thumbnails import Thumbnails
from lookalike_workers.progress import Progress

# A killed run loses no more than this.
_SHARD_SECONDS = 20
_SHARD_BYTES = 64 * 2**20


def collect(
    batches: Iterable[pa.Table],
    total: int,
    shards: Shards,
    thumbnails: Thumbnails | None,
    progress: Progress,
) -> dict[bytes, str]:
    """Store the features and thumbnails, and return why the other images failed."""
    reasons: dict[bytes, str] = {}
    held: list[pa.Table] = []
    done, stored_at = 0, time.monotonic()

    def store() -> None:
        table = pa.concat_tables(held)
        held.clear()
        if thumbnails:  # These first: an image counts as encoded once it is in a shard.
            columns = table.select(["digest", "thumbnail"]).to_pydict()
            thumbnails.add(zip(*columns.values(), strict=True))
        shards.write(table)

    progress("Encoding", 0, total)
    try:
        for batch in batches:
            failed = batch.filter(batch["error"].is_valid()).select(["digest", "error"])
            reasons.update(zip(*failed.to_pydict().values(), strict=True))
            if len(failed) < len(batch):
                held.append(batch.filter(batch["error"].is_null()))
            full = sum(table.nbytes for table in held) > _SHARD_BYTES
            if held and (full or time.monotonic() > stored_at + _SHARD_SECONDS):
                store()
                stored_at = time.monotonic()
            done += len(batch)
            progress("Encoding", done, total)
    finally:
        if held:
            store()
    return reasons
