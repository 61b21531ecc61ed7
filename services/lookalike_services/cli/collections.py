"""`lookalike collections`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from lookalike.errors import InvalidInputError
from lookalike_services.cli import output
from lookalike_services.cli.options import CollectionName, Config, Json, collection_of

app = Typer(help="Manage collections.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str | None, Argument(metavar="[NAME]", help="The collection, as with -c.")]
_IDS_SHOWN = 5


@app.command("list")
def list_all(config: Config = None, json: Json = False) -> None:
    """List the collections."""
    from lookalike.collections.collection import Collection
    from lookalike.settings import Settings

    infos = Collection.describe_all(Settings.load(config=config))
    if json:
        for info in infos:
            output.emit(vars(info))
    else:
        rows = ((i.name, i.version, i.items, i.encoder, i.created) for i in infos)
        output.show_table(("name", "version", "items", "encoder", "published"), rows)


@app.command()
def show(
    name: Name = None, collection: CollectionName = None, config: Config = None, json: Json = False
) -> None:
    """Describe a collection's live version."""
    found = collection_of(name or collection, config)
    info = found.info()
    facts = vars(info) | {"kept": " ".join(found.state().versions), "folder": found.folder}
    if json:
        output.emit(facts)
    else:
        facts["fields"] = ", ".join(f"{field.name} ({field.kind})" for field in info.fields)
        output.show_table(("field", "value"), facts.items())


@app.command()
def remove_items(
    ids: Annotated[list[str] | None, Argument(metavar="ID")] = None,
    listed: Annotated[
        Path | None, Option("--from", metavar="FILE", help="A file with an id on each line.")
    ] = None,
    collection: CollectionName = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Withdraw items. Only `index --restore` brings them back."""
    from lookalike.collections import manage

    lines = listed.read_text("utf-8-sig", "backslashreplace").splitlines() if listed else []
    named = [*(ids or []), *filter(None, map(str.strip, lines))]
    if not named and not listed:
        raise InvalidInputError("Give the ids to remove, or a file of them with --from.")
    done = manage.remove_items(collection_of(collection, config), named)
    if json:
        output.emit(vars(done))
    else:
        output.show(f"{done.removed:,} removed. {done.version} holds {done.total:,}.")


@app.command()
def rollback(
    name: Name = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would change.")] = False,
    collection: CollectionName = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Go back to the version before the live one, and say what that drops."""
    from lookalike.collections.manage import roll_back

    done = roll_back(collection_of(name or collection, config), dry_run)
    if json:
        output.emit(vars(done))
        return
    verb = "Would go" if dry_run else "Went"
    output.show(f"{verb} from {done.dropped_version} back to {done.version} ({done.encoder}).")
    if not done.compared:
        output.show(f"{done.dropped_version} is damaged, so what it held cannot be listed.")
        return
    changes = {
        "dropped": done.dropped,
        "back at an older image": done.reverted,
        "back at older metadata": done.redescribed,
        "brought back": done.restored,
    }
    for what, ids in changes.items():
        examples = ", ".join(ids[:_IDS_SHOWN]) + (", ..." if ids[_IDS_SHOWN:] else "")
        output.show(f"{len(ids):,} {what}{': ' if ids else ''}{examples}")


@app.command()
def delete(name: Name = None, collection: CollectionName = None, config: Config = None) -> None:
    """Delete a collection with all its versions. Its sources are left alone."""
    from lookalike.collections import manage

    if not (name or collection):
        raise InvalidInputError("Name the collection to delete.")
    manage.delete(collection_of(name or collection, config))
    output.note(f"Deleted {name or collection!r}.")
