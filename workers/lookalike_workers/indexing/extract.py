"""Running the pipeline to its end, through lost workers and files that crash the decoder."""

import logging
from collections.abc import Generator, Iterable, Mapping

import pyarrow as pa
import ray
from ray.exceptions import RayError, WorkerCrashedError

from lookalike.collections.items import pack_path
from lookalike.encoders.record import Preparation
from lookalike.errors import UnavailableError
from lookalike.settings import Settings
from lookalike_workers.cluster import last_line, ray_instance
from lookalike_workers.indexing.pipeline import Pipeline
from lookalike_workers.indexing.stages import failures, prepare_files

_log = logging.getLogger(__name__)
_FRUITLESS_ATTEMPTS = 3


def extract(
    paths: Mapping[bytes, str], pipeline: Pipeline, settings: Settings
) -> Generator[pa.Table, None, None]:
    """Yield one row for each file, in any order: what the pipeline made of it, or its `error`."""
    waiting, fruitless = dict(paths), 0
    with ray_instance(settings):
        while waiting:
            before, files = len(waiting), _table(waiting)
            dataset, in_flight = pipeline.over(files)
            try:
                batches: Iterable[pa.Table] = dataset.iter_batches(
                    batch_size=None, batch_format="pyarrow", prefetch_batches=0
                )
                for batch in batches:
                    for digest in batch["digest"].to_pylist():
                        waiting.pop(digest, None)
                    yield batch
            except RayError as error:
                _log.info("A worker was lost. Checking the files that it held, then going on.")
                if crashed := _crashing(_table(waiting)[:in_flight], pipeline.preparation):
                    waiting = {d: path for d, path in waiting.items() if d not in crashed}
                    yield failures(crashed, "the file crashes the decoder")
                fruitless = fruitless + 1 if len(waiting) == before else 0
                if fruitless == _FRUITLESS_ATTEMPTS:
                    raise UnavailableError(
                        f"The workers keep failing ({last_line(error)}). What they have encoded "
                        "is kept for the next run."
                    ) from error


def _table(paths: Mapping[bytes, str]) -> pa.Table:
    return pa.table({"digest": list(paths), "path": [pack_path(path) for path in paths.values()]})


@ray.remote(max_retries=0)
def _try_preparing(files: pa.Table, preparation: Preparation) -> None:
    prepare_files(files, preparation)


def _crashing(files: pa.Table, preparation: Preparation) -> set[bytes]:
    """Find files that kill a process on their own, by halving."""
    if not len(files):
        return set()
    try:
        ray.get(_try_preparing.remote(files, preparation))
    except WorkerCrashedError:
        if len(files) == 1:
            return set(files["digest"].to_pylist())
        half = len(files) // 2
        return _crashing(files[:half], preparation) | _crashing(files[half:], preparation)
    return set()
