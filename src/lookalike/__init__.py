"""Lookalike finds the trademarks and fine-grained images that look like a given one."""

import importlib
import os
from typing import TYPE_CHECKING

# OpenVINO, NNCF and the hub client read these when they are imported.
os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from lookalike.client import Client
    from lookalike.collection import open_collection
    from lookalike.errors import LookalikeError
    from lookalike.evaluation.labels import read_labels
    from lookalike.federation import open_collections
    from lookalike.ingest.metadata import read_metadata
    from lookalike.records import Cover, Crop, Finding, ItemId, Mark, Name, Part, Review, Text
    from lookalike.watching.sources import read_portfolio

__all__ = [
    "Client",
    "Cover",
    "Crop",
    "Finding",
    "ItemId",
    "LookalikeError",
    "Mark",
    "Name",
    "Part",
    "Review",
    "Text",
    "open_collection",
    "open_collections",
    "read_labels",
    "read_metadata",
    "read_portfolio",
]

# Imported on first use, so that `lookalike --help` loads neither NumPy nor gRPC.
_MODULES = {
    "Client": "client",
    **dict.fromkeys(
        ("Cover", "Crop", "Finding", "ItemId", "Mark", "Name", "Part", "Review", "Text"), "records"
    ),
    "LookalikeError": "errors",
    "open_collection": "collection",
    "open_collections": "federation",
    "read_labels": "evaluation.labels",
    "read_metadata": "ingest.metadata",
    "read_portfolio": "watching.sources",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'lookalike' has no attribute {name!r}")
        try:
            return getattr(importlib.import_module(f"lookalike.{_MODULES[name]}"), name)
        except ModuleNotFoundError as error:
            error.add_note(f"`{name}` needs all of Lookalike, and not only lookalike-client.")
            raise
