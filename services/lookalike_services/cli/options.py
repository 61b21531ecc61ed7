"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

CollectionName = Annotated[
    str | None,
    Option("--collection", "-c", metavar="NAME", help="The collection.  [default: default]"),
]
Config = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings.")]
Json = Annotated[bool, Option("--json", help="Write JSON Lines.")]
RuntimeName = Annotated[
    str | None, Option(metavar="auto|openvino|torch", help="Where the network runs.")
]
Cpus = Annotated[int | None, Option(metavar="N", help="Cores to use.  [default: all]")]
