"""`lookalike collections`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from lookalike.errors import InvalidInputError
from lookalike_services.cli import output
from lookalike_services.cli.options import CollectionName, Config, Json, collection_of

if TYPE_CHECKING:
    from lookalike.records import CollectionInfo

app = Typer(help="Manage collections.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str | None, Argument(metavar="[NAME]", help="The collection, as with -c.")]
Ids = Annotated[list[str] | None, Argument(metavar="ID")]
Listed = Annotated[
    Path | None, Option("--from", metavar="FILE", help="A file with an id on each line.")
]
_IDS_SHOWN = 5


@app.command("list")
def list_all(config: Config = None, json: Json = False) -> None:
    """List the collections."""
    from lookalike.collection import list_collections
    from lookalike.settings import Settings

    _show_infos(list_collections(Settings.load(config=config)), json)


@app.command()
def show(
    name: Name = None, collection: CollectionName = None, config: Config = None, json: Json = False
) -> None:
    """Describe a collection's live version."""
    found = collection_of(name or collection, config)
    info, *earlier = found.versions()
    kept = " ".join(each.version for each in (info, *earlier))
    facts = vars(info) | {"kept": kept, "folder": found.folder.path}
    if json:
        output.emit(facts)
    else:
        facts["fields"] = ", ".join(f"{field.name} ({field.kind})" for field in info.fields)
        if earlier[_IDS_SHOWN:]:
            facts["kept"] = f"{len(earlier) + 1:,} versions, back to {earlier[-1].version}"
        output.show_table(("field", "value"), facts.items())


@app.command()
def versions(
    name: Name = None, collection: CollectionName = None, config: Config = None, json: Json = False
) -> None:
    """List the versions that a rollback can return to."""
    _show_infos(collection_of(name or collection, config).versions(), json)


@app.command()
def remove_items(
    ids: Ids = None,
    listed: Listed = None,
    collection: CollectionName = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Withdraw items. Only `index --restore` brings them back."""
    if not ids and not listed:
        raise InvalidInputError("Give the ids to remove, or a file of them with --from.")
    done = collection_of(collection, config).remove(_named(ids, listed))
    if json:
        output.emit(vars(done))
    else:
        output.show(f"{done.removed:,} removed. {done.version} holds {done.total:,}.")


@app.command()
def erase(
    ids: Ids = None,
    listed: Listed = None,
    collection: CollectionName = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Withdraw any items named, then wipe all removed ones from the disk, for good."""
    found = collection_of(collection, config)
    if named := _named(ids, listed):
        found.remove(named)
    done = found.erase()
    if json:
        output.emit(vars(done))
    else:
        output.show(f"{done.erased:,} erased. No version before {done.version} is kept.")


@app.command()
def rollback(
    name: Name = None,
    to: Annotated[
        str | None, Option(metavar="VERSION", help="A kept version.  [default: the one before]")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would change.")] = False,
    collection: CollectionName = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Go back to an earlier version, and say what that drops."""
    done = collection_of(name or collection, config).rollback(to, dry_run)
    if json:
        output.emit(vars(done))
        return
    verb = "Would go" if dry_run else "Went"
    output.show(f"{verb} from {done.dropped_version} back to {done.version} ({done.encoder}).")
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
    if not (name or collection):
        raise InvalidInputError("Name the collection to delete.")
    collection_of(name or collection, config).delete()
    output.note(f"Deleted {name or collection!r}.")


def _show_infos(infos: Iterable[CollectionInfo], json: bool) -> None:
    if json:
        for info in infos:
            output.emit(vars(info))
    else:
        rows = ((i.name, i.version, i.items, i.encoder, i.created) for i in infos)
        output.show_table(("name", "version", "items", "encoder", "published"), rows)


def _named(ids: list[str] | None, listed: Path | None) -> list[str]:
    lines = listed.read_text("utf-8-sig", "backslashreplace").splitlines() if listed else []
    return [*(ids or []), *filter(None, map(str.strip, lines))]
