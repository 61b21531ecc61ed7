"""A space: one encoder, one projection, and the vectors that they have given to images.

Versions share a space for as long as its projection serves. A version ignores the images that it
does not contain, so nothing is ever removed from one.
"""

import functools
import threading
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import BaseModel

from lookalike.arrays import Integers
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.projection import Projection
from lookalike.encoders.runtimes.choose import Runtime
from lookalike.encoders.runtimes.shared import shared_runtime
from lookalike.files import storing
from lookalike.formats import read_record, write_record
from lookalike.index.checksums import Checksums
from lookalike.index.features import FeatureStore
from lookalike.index.graph import Graph, GraphRecord
from lookalike.index.vectors import Vectors
from lookalike.index.weights import weighted
from lookalike.settings import Settings
from lookalike.tasks import IMAGES_PER_TASK, Map

ENCODER = "encoder"
_PROJECTION, _RECORD = "projection.safetensors", "space.json"


class Fit(BaseModel):
    """How a projection came about.

    Attributes:
        fingerprint: names the encoder and the projection.
        among: how many images there were to fit it on.
        settled: the space's images less this many have arrived since.
    """

    fingerprint: str
    among: int
    settled: int


class Space:
    """With `quick`, large files are checked by their size alone."""

    def __init__(self, folder: Path, settings: Settings, quick: bool = True) -> None:
        self.folder, self.name, self._settings, self.quick = folder, folder.name, settings, quick
        Checksums.load(folder).verify(folder, quick)
        self.fit = read_record(Fit, folder / _RECORD)
        self.encoder = Encoder.load(folder / ENCODER)
        self.projection = Projection.load(folder / _PROJECTION)
        self._runtime: Runtime | None = None
        self._graph: Graph | None = None
        self._loading = threading.Lock()

    @classmethod
    def create(
        cls, parent: Path, settings: Settings, encoder: Encoder, projection: Projection, fit: Fit
    ) -> Space:
        folder = parent / uuid.uuid4().hex[:12]
        with storing(folder):
            encoder.save(folder / ENCODER)
            projection.save(folder / _PROJECTION)
            write_record(fit, folder / _RECORD)
            write_record(GraphRecord(), folder / GraphRecord.FILE)
            Vectors.create_files(folder)
            Checksums.write(folder)
        return cls(folder, settings)

    def vectors(self) -> Vectors:
        """All that have been appended so far."""
        return Vectors.load(self.folder)

    def add(
        self,
        images: Integers,
        digests: Callable[[Integers], list[bytes]],
        features: FeatureStore,
        workers: Map = map,
    ) -> None:
        """Project and append those of some distinct images that it lacks."""
        new = images[self.vectors().positions(images) < 0]
        batches = (new[at : at + IMAGES_PER_TASK] for at in range(0, len(new), IMAGES_PER_TASK))
        work = functools.partial(_project, self.folder, features)
        for _ in workers(work, ((batch, digests(batch)) for batch in batches)):
            pass

    def graph(self) -> Graph:
        """The newest, opened on first use."""
        with self._loading:
            self._graph = Graph.open(self.folder, self._settings, self.quick, self._graph)
            return self._graph

    def runtime(self) -> Runtime:
        """Loaded on first use: a search by id needs no network."""
        with self._loading:
            self._runtime = self._runtime or shared_runtime(self.encoder, self._settings)
            return self._runtime


def _project(folder: Path, store: FeatureStore, task: tuple[Integers, Sequence[bytes]]) -> None:
    scoring = Encoder.load(folder / ENCODER).record.scoring
    projection, (images, digests) = Projection.load(folder / _PROJECTION), task
    _, counts, views, values = store.get(digests)
    rows = weighted(projection(values), views, scoring, projection)
    Vectors.of(images, counts, views, rows).append_to(folder)
