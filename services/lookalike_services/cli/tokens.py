"""`lookalike tokens`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from lookalike_services.cli import output
from lookalike_services.cli.options import Config, Json

if TYPE_CHECKING:
    from lookalike_services.server.tokens import TokenStore

app = Typer(help="Manage the server's access tokens.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, Argument(metavar="NAME", help="Who holds the token, as the log shows it.")]


@app.command()
def create(
    name: Name,
    access: Annotated[
        Literal["read", "write", "read-write"], Option(help="What it may do.")
    ] = "read",
    collections: Annotated[
        list[str] | None,
        Option("--collection", "-c", metavar="NAME", help="May be repeated.  [default: all]"),
    ] = None,
    config: Config = None,
) -> None:
    """Print a new token. From then on, every server on this home asks for a token."""
    output.show(_store(config).create(name, access, collections or ()))
    output.note("Keep it now: only its hash is stored.")


@app.command("list")
def list_all(config: Config = None, json: Json = False) -> None:
    """List the tokens, without their secrets."""
    tokens = _store(config).all()
    if json:
        for token in tokens:
            output.emit(token.model_dump(exclude={"sha256"}))
    else:
        rows = (
            (t.name, t.access, " ".join(t.collections) or "all", t.created, t.revoked)
            for t in tokens
        )
        output.show_table(("name", "access", "collections", "created", "revoked"), rows)


@app.command()
def revoke(name: Name, config: Config = None) -> None:
    """End a token. Running servers refuse it from their next call."""
    _store(config).revoke(name)
    output.note(f"Revoked {name!r}.")


def _store(config: Path | None) -> TokenStore:
    from lookalike.settings import Settings
    from lookalike_services.server.tokens import TokenStore

    return TokenStore(Settings.load(config=config))
