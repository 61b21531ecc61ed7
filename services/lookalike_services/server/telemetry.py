"""What a server tells its operator: Prometheus metrics, and JSON log lines. Nothing is sent out."""

import json
import logging
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from prometheus_client import Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from lookalike.records import CollectionInfo

_log = logging.getLogger(__name__)

CALLS = Counter("lookalike_calls", "Finished calls.", ["method", "code"])
SECONDS = Histogram(
    "lookalike_call_seconds",
    "The time of a call, with its wait.",
    ["method"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60),
)
ADMITTED = Gauge("lookalike_admitted", "Calls that run or wait.", ["gate"])
WRITES = Counter("lookalike_writes", "Writes that were applied.", ["collection", "action"])


class CollectionMetrics(Collector):
    """It reads each collection's live version when it is scraped."""

    def __init__(self, collections: Callable[[], list[CollectionInfo]]) -> None:
        self._collections = collections

    def collect(self) -> Iterator[GaugeMetricFamily]:
        infos, now = self._collections(), datetime.now(UTC)
        gauges: dict[str, tuple[str, Callable[[CollectionInfo], float]]] = {
            "items": ("Its marks.", lambda info: info.items),
            "images": ("Its distinct images.", lambda info: info.images),
            "version": ("The number of its live version.", lambda info: int(info.version[1:])),
            "age_seconds": (
                "Since data last arrived.",
                lambda x: (now - x.updated).total_seconds(),
            ),
        }
        for name, (meaning, value) in gauges.items():
            family = GaugeMetricFamily(
                f"lookalike_collection_{name}", meaning, labels=["collection"]
            )
            for info in infos:
                family.add_metric([info.name], value(info))
            yield family


def log_event(event: str, **facts: object) -> None:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    _log.info("%s", json.dumps({"time": now, "event": event, **facts}))
