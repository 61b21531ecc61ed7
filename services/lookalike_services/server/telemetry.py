"""What a server tells its operator: Prometheus metrics, and JSON log lines. Nothing is sent out."""

import json
import logging
from datetime import UTC, datetime

from prometheus_client import Counter, Gauge, Histogram

_log = logging.getLogger(__name__)

CALLS = Counter("lookalike_calls", "Finished calls.", ["method", "code"])
SECONDS = Histogram(
    "lookalike_call_seconds",
    "The time of a call, with its wait.",
    ["method"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60),
)
ADMITTED = Gauge("lookalike_admitted", "Calls that run or wait.", ["gate"])


def log_event(event: str, **facts: object) -> None:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    _log.info("%s", json.dumps({"time": now, "event": event, **facts}))
