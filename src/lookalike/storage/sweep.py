"""Removing the files that no kept version needs."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from lookalike.blobs import BlobStore
from lookalike.catalog.catalog import Catalog
from lookalike.encoders.encoder import Encoder
from lookalike.errors import LookalikeError
from lookalike.files import exists
from lookalike.index.graph import drop_from_server, server_of
from lookalike.index.space import ENCODER
from lookalike.storage.folder import CollectionFolder

_RESUMABLE_SECONDS = 30 * 24 * 3600


def sweep(folder: CollectionFolder, unfinished: bool = False) -> None:
    """Call it while `building`. Features that no space has used are a killed run's.

    They wait a month for that run, unless `unfinished` sweeps them too.
    """
    with folder.committing():
        kept = set()
        if folder.exists() or exists(folder.catalog_path):
            with Catalog(folder.catalog_path) as catalog:
                kept = {folder.spaces / name for name in catalog.spaces()}
        remove_spaces(folder, set(folder.spaces.glob("*")) - kept, kept)
        with suppress(LookalikeError):  # If a record is damaged, nobody knows which are in use.
            used = {folder.features(Encoder.load(each / ENCODER)).blobs.path for each in kept}
            for path in folder.thumbnails.path.parent.glob("features-*.sqlite"):
                _sweep_features(path, path in used, unfinished)


def remove_spaces(folder: CollectionFolder, spaces: set[Path], kept: set[Path]) -> None:
    in_use = []
    for space in kept if spaces else ():
        with suppress(LookalikeError):
            in_use.append(server_of(space))
    for space in spaces:
        drop_from_server(space, in_use, folder.settings)
        # Windows refuses while a server has the files open. The next sweep gets them.
        shutil.rmtree(space, ignore_errors=True)


def _sweep_features(path: Path, used: bool, unfinished: bool) -> None:
    published = path.with_suffix(".published")
    abandoned = path.stat().st_mtime < time.time() - _RESUMABLE_SECONDS
    if used:
        published.touch()
    elif unfinished or abandoned or exists(published):
        BlobStore(path).delete()
        published.unlink(missing_ok=True)
