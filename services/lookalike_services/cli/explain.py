"""`lookalike explain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookalike.errors import InvalidInputError
from lookalike_services.cli.options import (
    Changes,
    CollectionName,
    Config,
    EncoderName,
    collection_of,
    parse_changes,
)


def explain(
    image: Annotated[Path, Argument(metavar="IMAGE")],
    out: Annotated[Path, Option(metavar="FILE", help="The picture, such as why.png.")],
    encoder: EncoderName = None,
    changes: Changes = None,
    collection: CollectionName = None,
    config: Config = None,
) -> None:
    """Draw what an encoder looks at."""
    from lookalike.encoders.catalogue import DEFAULT, adjusted, find_encoder
    from lookalike.explain import explain
    from lookalike.images.decode import decode
    from lookalike.images.files import read_image

    found = collection_of(collection, config)
    own = encoder is None and (collection or found.folder.exists())
    chosen = found.snapshot().encoder if own else find_encoder(encoder or DEFAULT)
    picture = explain(decode(read_image(image)), adjusted(chosen, parse_changes(changes)))
    try:
        picture.save(out)
    except ValueError as error:
        raise InvalidInputError(f"{out} names no image format. End it in .png.") from error
