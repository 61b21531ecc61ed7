"""`lookalike reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from lookalike_services.cli.options import (
    Changes,
    Config,
    Cpus,
    Epochs,
    Json,
    Preset,
    Ray,
    Workers,
    parse_changes,
)
from lookalike_services.cli.output import emit, show, show_table

if TYPE_CHECKING:
    from lookalike_workers.papers.common import Table

app = Typer(help="Rerun a paper's table.", no_args_is_help=True, rich_markup_mode=None)

Out = Annotated[Path, Option(metavar="FOLDER", help="Keeps the work, so that a rerun resumes.")]


@app.command()
def eca(
    metu: Annotated[Path, Argument(metavar="METU", help="The data set's folder.")],
    out: Out,
    rows: Annotated[
        list[str] | None, Option("--row", metavar="NAME", help="Only this row. May be repeated.")
    ] = None,
    preset: Preset = "paper",
    workers: Workers = None,
    epochs: Epochs = None,
    changes: Changes = None,
    cpus: Cpus = None,
    ray: Ray = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Compare the attention modules, and sweep ECA's k."""
    from lookalike.settings import Settings
    from lookalike_services.cli.progress import progress_bar
    from lookalike_workers.papers.attention import rerun

    settings, wanted = (
        Settings.load(cpus=cpus, ray=ray, config=config),
        parse_changes(changes, epochs=epochs),
    )
    with progress_bar() as progress:
        table = rerun(metu, out.absolute(), settings, progress, preset, wanted, rows, workers)
    _print(table, json)


@app.command()
def global_local(
    folders: Annotated[list[Path], Argument(metavar="DATASET", help="Data sets' folders.")],
    out: Out,
    changes: Changes = None,
    cpus: Cpus = None,
    ray: Ray = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Compare the poolings, and sweep minsupp and alpha."""
    from lookalike.settings import Settings
    from lookalike_services.cli.progress import progress_bar
    from lookalike_workers.papers.patterns import rerun

    settings = Settings.load(cpus=cpus, ray=ray, config=config)
    for folder in folders:
        with progress_bar() as progress:
            tables = rerun(folder, out.absolute(), settings, progress, parse_changes(changes))
        for table in tables:
            _print(table, json)


def _print(table: Table, json: bool) -> None:
    if json:
        emit(vars(table))
        return
    show(table.title)
    show_table(table.header, table.rows)
    for line in (*table.notes, ""):
        show(line)
