"""`lookalike collections`."""

from typing import Annotated

from typer import Argument, Typer

from lookalike_services.cli.options import CollectionName, Config, Json
from lookalike_services.cli.output import emit, show_table

app = Typer(help="Manage collections.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str | None, Argument(help="The collection, as with -c.")]


@app.command("list")
def list_all(config: Config = None, json: Json = False) -> None:
    """List the collections."""
    from lookalike.collections.collection import Collection
    from lookalike.settings import Settings

    infos = [each.info() for each in Collection.all(Settings.load(config=config).home)]
    if json:
        for info in infos:
            emit(vars(info))
    else:
        rows = ((i.name, i.version, i.items, i.encoder, i.created) for i in infos)
        show_table(("name", "version", "items", "encoder", "published"), rows)


@app.command()
def show(
    name: Name = None, collection: CollectionName = None, config: Config = None, json: Json = False
) -> None:
    """Describe a collection's live version."""
    from lookalike.collections.collection import Collection
    from lookalike.settings import Settings

    settings = Settings.load(collection=name or collection, config=config)
    found = Collection(settings.home, settings.collection)
    facts = vars(found.info()) | {"folder": found.folder}
    if json:
        emit(facts)
    else:
        show_table(("field", "value"), facts.items())
