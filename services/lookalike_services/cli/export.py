"""`lookalike export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from lookalike_services.cli.options import CollectionName, Config


def export(
    file: Annotated[Path, Argument(metavar="FILE.parquet")],
    collection: CollectionName = None,
    config: Config = None,
) -> None:
    """Write a collection's vectors to Parquet."""
    from lookalike.collections.collection import Collection
    from lookalike.evaluation.exchange import write_vectors
    from lookalike.settings import Settings

    settings = Settings.load(collection=collection, config=config)
    write_vectors(Collection(settings.home, settings.collection).live(), file)
