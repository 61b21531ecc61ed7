"""Making the thumbnails and readings that encoded images lack, without encoding them again."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from lookalike.arrays import Pixels
from lookalike.blobs import BlobStore
from lookalike.catalog.marks import File
from lookalike.errors import UnreadableImageError
from lookalike.images.decode import decode
from lookalike.images.lines import Sheet
from lookalike.images.views import cut_views
from lookalike.index.encoding import open_reader
from lookalike.ingest.sources.read import Reader
from lookalike.progress import Progress
from lookalike.settings import Settings
from lookalike_workers.indexing.encode import lacking_from
from lookalike_workers.pool import Pool

type Make = Callable[[Pixels], bytes]

_IMAGES_PER_TASK = 32


def backfill(
    blobs: BlobStore, make: Make, files: Iterable[File], pool: Pool, progress: Progress, task: str
) -> int:
    """Returns how many could not be made, since their files are gone or changed."""
    waiting = lacking_from(files, blobs)
    total, done = len(waiting), 0
    batches = itertools.batched(waiting.items(), _IMAGES_PER_TASK, strict=False)
    for made in pool.workers.anywhere(functools.partial(_made, make), batches):
        blobs.add(made)
        progress(task, done := done + len(made), total)
    return total - done


def reading(settings: Settings) -> Make:
    return functools.partial(_read, settings.model_copy(update={"cpus": 1}))


def _read(settings: Settings, pixels: Pixels) -> bytes:
    return open_reader(settings)(Sheet.of(pixels, cut_views(pixels)[0].view.box)).encode()


def _made(make: Make, images: Sequence[tuple[bytes, str]]) -> list[tuple[bytes, bytes]]:
    made = []
    with Reader() as reader:
        for digest, location in sorted(images, key=lambda image: image[1]):
            with suppress(UnreadableImageError):
                made.append((digest, make(decode(reader.read_unchanged(location, digest)))))
    return made
