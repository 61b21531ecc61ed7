"""The Ray Data pipeline from files to features."""

import logging
import math
from collections.abc import Generator, Mapping

import pyarrow as pa
import ray
import ray.data

from lookalike.collections.items import pack_path
from lookalike.encoders.encoder import Encoder
from lookalike.settings import Settings
from lookalike_workers.cluster import ray_instance
from lookalike_workers.indexing.stages import Encode, PrepareAndEncode, prepare_files

# A batch is about this much work, so that Ray's cost for each is small and the actors end together.
_PIXELS_PER_BATCH = 500_000
_PIXELS_PER_GPU_BATCH = 5_000_000
_MEMORY_PER_ACTOR = 2**30


def extract(
    paths: Mapping[bytes, str], encoder: Encoder, settings: Settings
) -> Generator[pa.Table, None, None]:
    """Encode the file at each path. Yields the tables of `stages.Encode`, in any order."""
    files = pa.table({"digest": list(paths), "path": [pack_path(p) for p in paths.values()]})
    with ray_instance(settings):
        _configure(ray.data.DataContext.get_current())
        gpus = int(ray.cluster_resources().get("GPU", 0))
        if settings.runtime == "torch" or (settings.runtime == "auto" and gpus):
            dataset = _on_torch(files, encoder, settings, gpus)
        else:
            dataset = _on_openvino(files, encoder, settings)
        yield from dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)


def _on_openvino(files: pa.Table, encoder: Encoder, settings: Settings) -> ray.data.Dataset:
    """One single-threaded actor a core, or fewer with more threads if work or memory is short."""
    from lookalike.encoders.runtimes.openvino import converted

    converted(encoder, settings)  # Here, a failed download is one clear error.
    batches = _batches(files, encoder, _PIXELS_PER_BATCH)
    resources = ray.cluster_resources()
    cpus = int(resources["CPU"])
    actors = max(1, min(cpus, len(batches), int(resources["memory"] // _MEMORY_PER_ACTOR)))
    threads = cpus // actors
    own = settings.model_copy(update={"runtime": "openvino", "cpus": threads})
    return ray.data.from_blocks(batches).map_batches(
        PrepareAndEncode,
        fn_constructor_args=(encoder, own),
        compute=ray.data.ActorPoolStrategy(size=actors),
        num_cpus=threads,
        batch_size=None,
        batch_format="pyarrow",
    )


def _on_torch(files: pa.Table, encoder: Encoder, settings: Settings, gpus: int) -> ray.data.Dataset:
    """One actor a GPU, which holds no core: all of those decode, to keep it fed."""
    batches = _batches(files, encoder, _PIXELS_PER_GPU_BATCH if gpus else _PIXELS_PER_BATCH)
    prepared = ray.data.from_blocks(batches).map_batches(
        prepare_files,  # type: ignore[arg-type]
        fn_args=(encoder.record.preparation,),
        batch_size=None,
        batch_format="pyarrow",
    )
    return prepared.map_batches(
        Encode,
        fn_constructor_args=(encoder, settings.model_copy(update={"runtime": "torch"})),
        compute=ray.data.ActorPoolStrategy(
            size=max(1, min(gpus, len(batches))), max_tasks_in_flight_per_actor=4
        ),
        num_cpus=0,
        num_gpus=min(gpus, 1),
        batch_size=None,
        batch_format="pyarrow",
    )


def _batches(files: pa.Table, encoder: Encoder, pixels: int) -> list[pa.Table]:
    size = math.ceil(pixels / encoder.record.preparation.side**2)
    return [files.slice(start, size) for start in range(0, len(files), size)]


def _configure(context: ray.data.DataContext) -> None:
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    context.execution_options.preserve_order = False
