"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from lookalike.errors import InvalidInputError

if TYPE_CHECKING:
    from lookalike.collection import Collection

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
EncoderName = Annotated[
    str | None,
    Option(
        metavar="NAME|FOLDER",
        help="marks, global-local, photos, timm:MODEL or a trained one.  "
        "[default: the collection's own, or else marks]",
    ),
]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting. May be repeated.")
]
Workers = Annotated[
    int | None,
    Option(metavar="N", help="Training workers.  [default: one a GPU, or else one a node]"),
]
Preset = Annotated[str, Option(metavar="paper|marks|distilled|tiny", help="The recipe.")]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Ray cluster.  [default: a private local one]")
]
Qdrant = Annotated[
    str | None, Option(metavar="URL", help="A Qdrant server.  [default: the collection's store]")
]
Epochs = Annotated[int | None, Option(metavar="N", help="[default: the preset's]")]
Filters = Annotated[
    list[str] | None,
    Option("--where", metavar="EXPR", help="FIELD=A,B  FIELD!=A  FIELD>=X  FIELD<=X  FIELD~WORD"),
]
By = Annotated[
    Literal["both", "picture", "name"] | None,
    Option(help="What is compared.  [default: both, if the encoder reads words]"),
]
Report = Annotated[
    Path | None, Option(metavar="FILE", help="Also write a .pdf, .html or .csv report.")
]
OnCover = Annotated[str, Option(metavar="TEXT", help="Heads the report.", show_default=False)]


def collection_of(name: str | None, config: Path | None) -> Collection:
    from lookalike.collection import Collection
    from lookalike.settings import Settings

    return Collection(Settings.load(collection=name, config=config))


def parse_pairs(option: str, pairs: list[str] | None) -> dict[str, str]:
    for pair in (pair for pair in pairs or [] if "=" not in pair):
        raise InvalidInputError(f"{option} takes NAME=VALUE, and {pair!r} has no '='.")
    cut = (pair.partition("=") for pair in pairs or [])
    return {name.strip(): value.strip() for name, _, value in cut}


def parse_changes(changes: list[str] | None, **more: object) -> dict[str, object]:
    """The `--set` options, and those of `more` that were given."""
    given = {name: value for name, value in more.items() if value is not None}
    return given | parse_pairs("--set", changes)
