"""Building a version aside, for indexing or retraining to publish."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lookalike.arrays import Floats
from lookalike.collections.build import build_version
from lookalike.collections.collection import Collection
from lookalike.collections.contents import Contents
from lookalike.collections.version import Version
from lookalike.index.stores.address import ServerAddress
from lookalike.index.stores.payloads import Payload
from lookalike.settings import Settings
from lookalike_workers.progress import Progress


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
    from lookalike_workers.indexing.upload import upload  # It imports Ray, which is slow.

    upload(address, settings, first_row, vectors, payloads)
