"""Encoding what the feature shards lack."""

import dataclasses
import shutil
from collections.abc import Iterable
from contextlib import closing

import numpy as np

from lookalike.collections.collection import Collection
from lookalike.collections.items import Entry
from lookalike.collections.shards import Shards
from lookalike.collections.thumbnails import Thumbnails
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.joining import SHARED, trained_part
from lookalike.errors import InvalidInputError
from lookalike.ingest.sources.read import describe_location
from lookalike.settings import Settings
from lookalike_workers.indexing.collect import collect
from lookalike_workers.progress import Progress


def encode_missing(
    entries: Iterable[Entry], encoder: Encoder, collection: Collection, progress: Progress
) -> dict[bytes, str]:
    """Encode each image that the shards lack, once. Returns why some could not be."""
    shards, thumbnails = collection.shards(encoder), collection.thumbnails
    images = ((entry.digest, entry.location) for entry in entries)
    return encode_into(shards, thumbnails, images, encoder, collection.settings, progress)


def encode_joined(
    entries: Iterable[Entry],
    joined: Encoder,
    live: Encoder,
    collection: Collection,
    progress: Progress,
) -> dict[bytes, str]:
    """Like `encode_missing`, but run only the trained network: the live shards have the rest."""
    part = trained_part(joined)
    shards, own = collection.shards(joined), collection.shards(part)
    encoded = shards.digests()
    images = {entry.digest: entry.location for entry in entries if entry.digest not in encoded}
    reasons = encode_into(own, None, images.items(), part, collection.settings, progress)
    for shard in collection.shards(live).read(images.keys() - reasons.keys()):
        values = np.hstack([shard.values[:, :SHARED], own.gather(shard.digests)])
        shards.write(dataclasses.replace(shard, values=values).table())
    shutil.rmtree(own.folder, ignore_errors=True)
    return reasons


def encode_into(
    shards: Shards,
    thumbnails: Thumbnails | None,
    images: Iterable[tuple[bytes, str]],
    encoder: Encoder,
    settings: Settings,
    progress: Progress,
) -> dict[bytes, str]:
    """Like `encode_missing`, for pairs of a digest and a location."""
    encoded = shards.digests()
    locations = {digest: location for digest, location in images if digest not in encoded}
    if not locations:
        return {}
    # Ray takes seconds to import, and a run that changes little never needs it.
    from lookalike_workers.indexing.extract import extract
    from lookalike_workers.indexing.pipeline import encoding

    with closing(extract(locations, encoding(encoder, settings), settings)) as batches:
        return collect(batches, len(locations), shards, thumbnails, progress)


def refuse_losses(lost: list[Entry]) -> None:
    if lost:
        raise InvalidInputError(
            f"{len(lost)} items must be encoded again, and their files are gone or changed, such "
            f"as {describe_location(lost[0].location)}. Nothing was published. Index the sources "
            "where they are now, or remove those items."
        )
