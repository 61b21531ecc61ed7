"""The `lookalike` program."""

import os
import sys
from typing import Annotated

import typer

from lookalike.errors import LookalikeError
from lookalike_services.cli import (
    collections,
    demo,
    evaluate,
    explain,
    export,
    fetch,
    index,
    reproduce,
    retrain,
    search,
    serve,
    tokens,
    train,
    watch,
)
from lookalike_services.cli.output import complain, show_logs

app = typer.Typer(
    help="Find the trademarks and fine-grained images that look, read or sound like a given one.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    index.index,
    search.search,
    evaluate.evaluate,
    train.train,
    retrain.retrain,
    watch.watch,
    serve.serve,
    explain.explain,
    export.export,
    fetch.fetch,
):
    app.command()(command)
app.add_typer(collections.app, name="collections")
app.add_typer(tokens.app, name="tokens")
app.add_typer(reproduce.app, name="reproduce")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lookalike {version('lookalike')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the release and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # Its failures are reported in our words.
    show_logs()
    try:
        app(prog_name="lookalike")
    except (LookalikeError, OSError) as error:
        complain(str(error))
        sys.exit(1)
