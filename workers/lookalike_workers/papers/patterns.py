"""Revisiting Local Descriptors via Frequent Pattern Mining for Fine-Grained Image Retrieval."""

import functools
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

from lookalike.arrays import Floats
from lookalike.encoders.catalogue import GLOBAL_LOCAL, adjusted
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.networks.build import build_network
from lookalike.encoders.networks.pooled import PooledFeatures
from lookalike.encoders.networks.pooling import fuse, pool
from lookalike.evaluation.evaluate import evaluate
from lookalike.evaluation.labels import read_labels
from lookalike.evaluation.results import Protocol
from lookalike.ingest.scan import list_files
from lookalike.progress import Progress
from lookalike.settings import Settings
from lookalike_workers.papers.common import Table, encode

MINSUPPS = range(11)
ALPHAS = (0, 0.01, 0.1, 1, 10, 100)
_SETS = ("cub", "dogs", "flowers", "aircraft", "cars")
# The paper's mAP in percent, in the order of _SETS.
_PUBLISHED = {
    "global": (65.79, 79.24, 77.70, 58.64, 45.16),
    "local": (67.78, 77.23, 78.98, 60.98, 48.35),
    "fused": (68.32, 79.68, 79.62, 62.45, 48.76),
    "pool5": (63.66, 75.55, 74.05, 53.61, 41.86),
    "spoc": (47.30, 55.69, 70.05, 48.95, 33.88),
    "crow": (59.69, 68.33, 76.16, 58.62, 51.18),
    "rmac": (59.02, 66.28, 78.19, 54.94, 52.98),
}
_PLAIN = ("global", "pool5", "spoc", "crow", "rmac")
_DEPARTURES = (
    "Departures: the paper states no split or cut-off, so SCDA's top-5 protocol is inferred from "
    "the size of its figures; minsupp is read as a count of channels; the two halves of a stream "
    "are normalised apart, as in SCDA; images are stretched to a square; the baselines are not "
    "whitened. As in the paper, local and fused are the best of the sweep on the queries."
)


def rerun(
    folder: Path, out: Path, settings: Settings, progress: Progress, changes: Mapping[str, object]
) -> list[Table]:
    """Run the network once, and pool its maps in every way."""
    labels = read_labels(folder)
    protocol = Protocol.SPLIT if any(label.split for label in labels.labels) else Protocol.DEFAULT
    encoder = adjusted(Encoder(GLOBAL_LOCAL), {**changes, "pooling": "none"})
    network = build_network(encoder)
    assert isinstance(network, PooledFeatures)
    entries = list_files([folder], progress).files
    encoded = encode(
        entries, encoder, out, settings, progress, functools.partial(_pool_all, network)
    )
    pooled = dict(
        zip([*_PLAIN, *MINSUPPS], torch.from_numpy(encoded.values).unbind(1), strict=True)
    )

    def percent(vectors: torch.Tensor) -> tuple[float, float, float]:
        found = evaluate(encoded.corpus(vectors.numpy()), labels, protocol)
        return 100 * found.scda_map_at_5, 100 * found.scda_map_at_1, 100 * found.map

    results = {key: percent(vectors) for key, vectors in pooled.items()}
    fused = {
        (minsupp, alpha): percent(fuse(pooled["global"].float(), pooled[minsupp].float(), alpha))
        if alpha
        else results["global"]
        for minsupp in MINSUPPS
        for alpha in ALPHAS
    }
    results["local"], results["fused"] = max(results[m] for m in MINSUPPS), max(fused.values())

    def published(name: str) -> str:
        return f"{_PUBLISHED[name][_SETS.index(labels.name)]:.2f}" if labels.name in _SETS else ""

    notes = (
        f"Protocol: {protocol}, on {len(encoded.images):,} images "
        f"({encoded.unreadable:,} unreadable).",
        f"Seed: none, as nothing is random. Backbone: {network.spec.backbone}, "
        f"precision {settings.precision}.",
        _DEPARTURES,
    )
    methods = tuple(
        (name, published(name), *(f"{x:.2f}" for x in results[name])) for name in _PUBLISHED
    )
    sweep = tuple(
        (m, f"{results[m][0]:.2f}", *(f"{fused[m, alpha][0]:.2f}" for alpha in ALPHAS))
        for m in MINSUPPS
    )
    return [
        Table(
            f"{labels.name}: mAP in percent",
            ("method", "published", "SCDA@5", "SCDA@1", "full"),
            methods,
            notes,
        ),
        Table(
            f"{labels.name}: SCDA@5 in percent",
            ("minsupp", "local", *(f"alpha {a}" for a in ALPHAS)),
            sweep,
            notes,
        ),
    ]


def _pool_all(network: PooledFeatures, flat: Floats) -> Floats:
    """(images, poolings, 2 * channels). The narrower baselines are padded with zeros."""
    maps = torch.tensor(flat, dtype=torch.float32).view(len(flat), -1, network.cells, network.cells)
    changes: list[dict[str, object]] = [{"pooling": name} for name in _PLAIN]
    changes += [{"pooling": "local", "minsupp": minsupp} for minsupp in MINSUPPS]
    pooled = np.zeros((len(maps), len(changes), 2 * maps.shape[1]), np.float16)
    for place, change in enumerate(changes):
        vectors = pool(maps, network.spec.model_copy(update=change), network.cells)
        pooled[:, place, : vectors.shape[1]] = vectors.numpy()
    return pooled
