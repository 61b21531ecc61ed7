"""`lookalike export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from lookalike_services.cli.options import CollectionName, Config, collection_of


def export(
    file: Annotated[Path, Argument(metavar="FILE.parquet")],
    collection: CollectionName = None,
    config: Config = None,
) -> None:
    """Write a collection's vectors to Parquet."""
    from lookalike.evaluation.exchange import write_vectors

    write_vectors(collection_of(collection, config).snapshot(), file)
