"""A job's progress: a bar in a terminal, and a line now and then in a log."""

import io
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, SpinnerColumn, TextColumn
from rich.progress import Progress as Bar

from lookalike.progress import Progress
from lookalike_services.cli.output import note

_LOG_SECONDS = 10


@contextmanager
def progress_bar() -> Iterator[Progress]:
    console = Console(stderr=True)
    columns = SpinnerColumn(), "{task.description}", BarColumn(), TextColumn("{task.fields[pace]}")
    bar = Bar(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not console.is_terminal,
    )
    task = bar.add_task("Starting", total=None, pace="")
    logged_at = time.monotonic()

    def update(stage: str, done: int, total: int | None) -> None:
        nonlocal task, logged_at
        if bar.tasks[0].description != stage:
            bar.remove_task(task)
            task = bar.add_task(stage, total=total, pace="")
        bar.update(task, completed=done, total=total)
        pace = _pace(done, total, bar.tasks[0].speed)
        bar.update(task, pace=pace)
        if not console.is_terminal and time.monotonic() > logged_at + _LOG_SECONDS:
            logged_at = time.monotonic()
            note(f"{stage} {pace}".rstrip())

    # Ray prints on stdout when a worker dies, and stdout is for results.
    with bar, redirect_stdout(io.StringIO()):
        yield update


def _pace(done: int, total: int | None, speed: float | None) -> str:
    if total is None:
        return f"{done:,}" if done else ""
    if not speed:
        return f"{done:,}/{total:,}"
    left = timedelta(seconds=round((total - done) / speed))
    return f"{done:,}/{total:,}, {speed:,.0f} images/s, {left} left"
