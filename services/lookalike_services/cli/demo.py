"""`lookalike demo`."""

import random
from pathlib import Path
from typing import Annotated

from typer import Option

from lookalike_services.cli.evaluate import show_means
from lookalike_services.cli.options import Config
from lookalike_services.cli.output import note

_COLLECTION = "demo"
_LOGOS_DRAWN = 4
_NAMES = "Spottyfy", "Box Drop", "Kwik"


def demo(
    out: Annotated[Path, Option(metavar="FILE", help="The picture.")] = Path("lookalike-demo.png"),
    config: Config = None,
) -> None:
    """Index, search and evaluate real logos and names, and draw the hits."""
    from lookalike.collection import open_collection
    from lookalike.settings import Settings
    from lookalike_services.cli.progress import progress_bar
    from lookalike_services.demo.logos import write_logos
    from lookalike_services.demo.picture import draw_results
    from lookalike_workers.indexing.job import index

    settings = Settings.load(collection=_COLLECTION, config=config)
    folder = settings.home / "demo-logos"
    with progress_bar() as progress:
        progress("Drawing logos", 0, None)
        labels, table, word_marks = write_logos(folder)
        index([folder], settings, metadata=table, progress=progress)
    redrawn = [label.id for label in labels.labels if label.id.startswith("font-awesome/")]
    queries = random.Random(0).sample(redrawn, _LOGOS_DRAWN)
    with open_collection(_COLLECTION, config=config) as opened:
        opened.put(word_marks)
        note(f"Indexed {opened.info().images:,} logos and {len(word_marks):,} word marks.")
        show_means([opened.evaluate(labels, by="picture")])
        draw_results(opened, queries, _NAMES, labels, out)
    note(f"Wrote {out}. Try: lookalike search -c {_COLLECTION} --name {_NAMES[0]}")
