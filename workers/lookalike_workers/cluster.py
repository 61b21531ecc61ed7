"""The Ray instance that a job runs on."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import ray

from lookalike.settings import Settings

# Blocks are small and short-lived here. Ray's default would claim 30% of the memory.
_OBJECT_STORE_BYTES = 2**30
# A Unix socket's path has about 100 bytes, and Ray adds 70 to its folder.
_LONGEST_TEMP_PATH = 16


@contextmanager
def ray_instance(settings: Settings) -> Iterator[None]:
    """Use the Ray that this process is connected to, or else run a private one on loopback."""
    if ray.is_initialized():
        yield
        return
    too_long = os.name == "posix" and len(tempfile.gettempdir()) > _LONGEST_TEMP_PATH
    folder = tempfile.mkdtemp(prefix="ray-", dir="/tmp" if too_long else None)
    try:
        ray.init(
            address="local",
            num_cpus=settings.cpus,
            object_store_memory=_OBJECT_STORE_BYTES,
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            _temp_dir=folder,
        )
        yield
    finally:
        ray.shutdown()
        shutil.rmtree(folder, ignore_errors=True)
