"""`lookalike fetch`."""

from typing import Annotated

from typer import Argument

from lookalike_services.cli.options import Config
from lookalike_services.cli.output import note


def fetch(
    names: Annotated[
        list[str] | None,
        Argument(metavar="NAME", help="Encoders, or preset:NAME.  [default: marks]"),
    ] = None,
    config: Config = None,
) -> None:
    """Download and convert weights now, to work offline later."""
    from lookalike.encoders import hub
    from lookalike.encoders.catalogue import DEFAULT, find_encoder
    from lookalike.encoders.encoder import Encoder
    from lookalike.encoders.networks.backbone import find_pretrained
    from lookalike.encoders.runtimes.openvino import converted
    from lookalike.encoders.text import converted_text
    from lookalike.settings import Settings
    from lookalike.training.recipe import find_recipe

    settings = Settings.load(config=config)
    for name in names or [DEFAULT]:
        if not name.startswith("preset:"):
            converted(encoder := find_encoder(name), settings)
            if siglip := encoder.record.siglip:
                converted_text(siglip.weights, settings)
        else:
            recipe = find_recipe(name.removeprefix("preset:"))
            if recipe.pretrained:
                hub.fetch(find_pretrained(recipe.architecture.backbone).weights)
            if recipe.architecture.distill_dim:
                converted(Encoder(recipe.teacher), settings)
        note(f"{name} is ready.")
