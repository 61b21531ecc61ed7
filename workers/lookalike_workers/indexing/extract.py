"""Running the pipeline to its end, through lost workers and files that crash the decoder."""

import gc
import logging
import operator
import os
import uuid
from collections.abc import Generator, Iterable, Mapping

import pyarrow as pa
import ray
from ray.exceptions import RayError, WorkerCrashedError

from lookalike.encoders.record import Preparation
from lookalike.errors import UnavailableError
from lookalike.settings import Settings
from lookalike_workers.cluster import last_line, own_error, ray_instance
from lookalike_workers.indexing.pipeline import Pipeline
from lookalike_workers.indexing.stages import failures, prepare_files

_log = logging.getLogger(__name__)
_FRUITLESS_ATTEMPTS = 3
_GROUP = 32


def extract(
    locations: Mapping[bytes, str], pipeline: Pipeline, settings: Settings
) -> Generator[pa.Table]:
    """Yield one row for each file, in any order: what the pipeline made of it, or its `error`."""
    # In order of location, since a compressed archive can only be read forwards.
    waiting, fruitless = dict(sorted(locations.items(), key=operator.itemgetter(1))), 0
    with ray_instance(settings):
        while waiting:
            before = len(waiting)
            cause, in_flight = yield from _attempt(pipeline, waiting)
            if not waiting:
                return
            gc.collect()  # The surviving actors hold their cores until their handles are freed.
            _log.info("A worker was lost. Checking the files that it held, then going on.")
            if crashed := _crashing(_table(waiting)[:in_flight], pipeline.preparation):
                waiting = {d: location for d, location in waiting.items() if d not in crashed}
                yield failures(crashed, "the file crashes the decoder")
            fruitless = fruitless + 1 if len(waiting) == before else 0
            if fruitless == _FRUITLESS_ATTEMPTS:
                raise UnavailableError(
                    f"The workers keep failing ({cause}). What they have encoded is kept for the "
                    "next run."
                )


def _attempt(
    pipeline: Pipeline, waiting: dict[bytes, str]
) -> Generator[pa.Table, None, tuple[str, int]]:
    """Strike off what comes back. Returns why it stopped, and how many files were under way."""
    dataset, in_flight = pipeline.over(_table(waiting))
    batches: Iterable[pa.Table] = dataset.iter_batches(
        batch_size=None, batch_format="pyarrow", prefetch_batches=0
    )
    try:
        for batch in batches:
            for digest in batch["digest"].to_pylist():
                waiting.pop(digest, None)
            yield batch
    except RayError as error:
        if cause := own_error(error):  # Such as a bucket's outage, which no new worker mends.
            raise cause from error
        return last_line(error), in_flight
    return "rows went missing", 0


def _table(locations: Mapping[bytes, str]) -> pa.Table:
    columns = {"digest": list(locations), "location": list(map(os.fsencode, locations.values()))}
    return pa.table(columns, metadata={"run": uuid.uuid4().hex})


@ray.remote(max_retries=0)
def _try_preparing(files: pa.Table, preparation: Preparation) -> None:
    prepare_files(files, preparation)


def _crashing(files: pa.Table, preparation: Preparation) -> set[bytes]:
    """Find files that kill a process on their own: try groups, then each file of those that do."""
    for size in (_GROUP, 1):
        groups = [files[start : start + size] for start in range(0, len(files), size)]
        tries = [_try_preparing.remote(group, preparation) for group in groups]
        crashed = [group for group, attempt in zip(groups, tries, strict=True) if _crashed(attempt)]
        files = pa.concat_tables([files[:0], *crashed])
    return set(files["digest"].to_pylist())


def _crashed(attempt: ray.ObjectRef[None]) -> bool:
    try:
        ray.get(attempt)
    except RayError as error:  # A lost node is no file's fault.
        return isinstance(error, WorkerCrashedError)
    return False
