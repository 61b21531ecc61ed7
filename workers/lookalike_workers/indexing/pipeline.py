"""The Ray Data pipeline from files to features."""

import functools
import logging
import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import pyarrow as pa
import ray
import ray.data

from lookalike.encoders.encoder import Encoder
from lookalike.encoders.hub import fetch
from lookalike.encoders.record import Preparation
from lookalike.settings import Settings
from lookalike_workers.indexing.stages import Encode, PrepareAndEncode, prepare_files
from lookalike_workers.nodes import Gpus, cores_by_node, find_gpus

# A batch is about this much work, so that Ray's cost for each is small and the actors end together.
_PIXELS_PER_BATCH = 750_000
_PIXELS_PER_GPU_BATCH = 5_000_000
_BATCHES_PER_ACTOR = 3
_MEMORY_PER_ACTOR = 2**30

_WHOLE_TABLES: dict[str, Any] = {"batch_size": None, "batch_format": "pyarrow"}
# By default Ray retries for ever, which a file that crashes the decoder would turn into a hang.
_NO_RESTARTS: dict[str, Any] = {"max_restarts": 0}


class Flow(NamedTuple):
    """`in_flight` bounds how many files have been handed out and not yet come back."""

    dataset: ray.data.Dataset
    in_flight: int


class Pipeline(NamedTuple):
    """`over` takes a table of files, and is called once Ray runs."""

    preparation: Preparation
    over: Callable[[pa.Table], Flow]


def preparing(preparation: Preparation) -> Pipeline:
    """Its blocks are the tables of `stages.prepare_files`."""
    return Pipeline(preparation, lambda files: _prepared(files, preparation))


def encoding(encoder: Encoder, settings: Settings, reads: bool = False) -> Pipeline:
    """Its blocks are the tables of `stages.Encode`."""

    def over(files: pa.Table) -> Flow:
        gpus = Gpus() if settings.runtime == "openvino" else find_gpus()
        if settings.runtime == "torch" or gpus.usable:
            return _on_torch(files, encoder, settings, gpus, reads)
        return _on_openvino(files, encoder, settings, reads)

    return Pipeline(encoder.record.preparation, over)


def _on_openvino(files: pa.Table, encoder: Encoder, settings: Settings, reads: bool) -> Flow:
    """One single-threaded actor a core, or fewer with more threads if work or memory is short."""
    from lookalike.encoders.runtimes.openvino import converted

    converted(encoder, settings)  # Here, a failed download is one clear error.
    batches = _batches(files, encoder.record.preparation)
    cores = cores_by_node()
    room = int(ray.cluster_resources()["memory"] // _MEMORY_PER_ACTOR)
    actors = max(1, min(sum(cores), len(batches), room))
    threads = min(sum(cores) // actors, *cores)
    own = settings.model_copy(update={"runtime": "openvino", "cpus": threads})
    dataset = _dataset(batches).map_batches(
        PrepareAndEncode,
        fn_constructor_args=(encoder, own, reads),
        compute=_pool(actors),
        num_cpus=threads,
        **_WHOLE_TABLES,
        **_NO_RESTARTS,
    )
    return Flow(dataset, 2 * actors * _BATCHES_PER_ACTOR * len(batches[0]))


def _on_torch(
    files: pa.Table, encoder: Encoder, settings: Settings, gpus: Gpus, reads: bool
) -> Flow:
    """One actor a GPU, which holds no core: those of every node decode, to keep it fed."""
    if weights := encoder.record.pretrained:
        fetch(weights)
    preparation = encoder.record.preparation
    reading = settings.model_copy(update={"cpus": 1}) if reads else None
    prepared, in_flight = _prepared(files, preparation, reading)
    pixels = _PIXELS_PER_GPU_BATCH if gpus.usable else _PIXELS_PER_BATCH
    rows = math.ceil(pixels / preparation.side**2)
    actors = max(1, min(gpus.usable, math.ceil(len(files) / rows)))
    dataset = prepared.map_batches(
        Encode,
        fn_constructor_args=(encoder, settings.model_copy(update={"runtime": "torch"})),
        compute=_pool(actors),
        num_cpus=0,
        num_gpus=min(gpus.usable, 1),
        label_selector=gpus.selector,
        batch_size=rows,
        batch_format="pyarrow",
        **_NO_RESTARTS,
    )
    return Flow(dataset, in_flight + actors * _BATCHES_PER_ACTOR * rows)


def _prepared(files: pa.Table, preparation: Preparation, reading: Settings | None = None) -> Flow:
    batches, resources = _batches(files, preparation), ray.cluster_resources()
    stage = functools.partial(prepare_files, preparation=preparation, reading=reading)
    dataset = _dataset(batches).map_batches(stage, max_retries=0, **_WHOLE_TABLES)
    # Decoded batches queue up, as many as the object store holds.
    queued = resources["object_store_memory"] / (3 * preparation.side**2)
    return Flow(dataset, int(queued + sum(cores_by_node()) * len(batches[0])))


def _dataset(batches: list[pa.Table]) -> ray.data.Dataset:
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    # This release of Ray offers no other way to turn retries off.
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    dataset: ray.data.Dataset = ray.data.from_blocks(batches)
    return dataset


def _pool(actors: int) -> ray.data.ActorPoolStrategy:
    return ray.data.ActorPoolStrategy(size=actors, max_tasks_in_flight_per_actor=_BATCHES_PER_ACTOR)


def _batches(files: pa.Table, preparation: Preparation) -> list[pa.Table]:
    size = math.ceil(_PIXELS_PER_BATCH / preparation.side**2)
    return [files.slice(start, size) for start in range(0, len(files), size)]
