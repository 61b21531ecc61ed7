"""Removing what no kept version needs."""

import logging
import shutil
import time
from collections.abc import Set
from contextlib import closing, suppress
from pathlib import Path

from lookalike.collections.version import ENCODER
from lookalike.encoders.encoder import Encoder
from lookalike.errors import LookalikeError
from lookalike.index.stores.address import ServerAddress
from lookalike.settings import Settings

_log = logging.getLogger(__name__)
_PUBLISHED = "published"
_RESUMABLE_SECONDS = 30 * 24 * 3600


def sweep_versions(collection: Path, kept: Set[Path], settings: Settings) -> None:
    shared = set(map(ServerAddress.of, kept))
    for folder in set(collection.glob("versions/*")) - kept:
        address = ServerAddress.of(folder)
        if address and address not in shared and address.belongs_to(folder):
            try:
                with closing(address.open(settings)) as store:
                    store.drop()
            except LookalikeError as error:
                _log.info("%s may be left in Qdrant: %s", address.name, error)
        # Windows refuses while a server has the files open. The next sweep gets them.
        shutil.rmtree(folder, ignore_errors=True)


def sweep_features(collection: Path, kept: Set[Path]) -> None:
    """Features that were never published are a killed run's, and wait a month for it."""
    with suppress(LookalikeError):  # If a record is damaged, nobody knows which are in use.
        used = {Encoder.load(folder / ENCODER).record.features_key for folder in kept}
        for folder in collection.glob("features/*"):
            abandoned = folder.stat().st_mtime < time.time() - _RESUMABLE_SECONDS
            if folder.name in used:
                (folder / _PUBLISHED).touch()
            elif abandoned or (folder / _PUBLISHED).exists():
                shutil.rmtree(folder, ignore_errors=True)
