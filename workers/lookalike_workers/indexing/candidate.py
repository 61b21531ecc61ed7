"""The two steps that indexing and retraining share: encode what is missing, then build aside."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lookalike.arrays import Floats
from lookalike.collections.build import build_version
from lookalike.collections.collection import Collection
from lookalike.collections.contents import Contents
from lookalike.collections.items import Entry
from lookalike.collections.version import Version
from lookalike.encoders.encoder import Encoder
from lookalike.errors import InvalidInputError
from lookalike.settings import Settings
from lookalike.sources.read import describe_location
from lookalike.stores.address import ServerAddress
from lookalike.stores.payloads import Payload
from lookalike_workers.indexing.collect import collect
from lookalike_workers.progress import Progress

# Ray takes seconds to import, and a run that changes little never needs it: hence the late imports.


def encode_missing(
    entries: Iterable[Entry], encoder: Encoder, collection: Collection, progress: Progress
) -> dict[bytes, str]:
    """Encode each image that the shards lack, once. Returns why some could not be."""
    shards, settings = collection.shards(encoder), collection.settings
    encoded = shards.digests()
    locations = {entry.digest: entry.location for entry in entries if entry.digest not in encoded}
    if not locations:
        return {}
    from lookalike_workers.indexing.extract import extract
    from lookalike_workers.indexing.pipeline import encoding

    with closing(extract(locations, encoding(encoder, settings), settings)) as batches:
        return collect(batches, len(locations), shards, collection.thumbnails, progress)


def refuse_losses(lost: list[Entry]) -> None:
    if lost:
        raise InvalidInputError(
            f"{len(lost)} items must be encoded again, and their files are gone or changed, such "
            f"as {describe_location(lost[0].location)}. Nothing was published. Index the sources "
            "where they are now, or remove those items."
        )


@contextmanager
def candidate(
    collection: Collection,
    contents: Contents,
    live: tuple[Version, Contents] | None,
    progress: Progress,
    afresh: bool = False,
) -> Iterator[Path]:
    """Yield the folder of a finished version, which is dropped unless the block publishes it."""
    progress("Building the index", 0, None)
    shards = collection.shards(contents.encoder)
    with collection.drafting() as folder:
        build_version(
            folder, contents, shards, live, collection.settings, afresh=afresh, load=_upload
        )
        yield folder


def _upload(
    address: ServerAddress,
    settings: Settings,
    first_row: int,
    vectors: Floats,
    payloads: Iterable[Payload],
) -> None:
    from lookalike_workers.indexing.upload import upload

    upload(address, settings, first_row, vectors, payloads)
