"""Folding small changes into the graph and the names, and renewing an outgrown space.

It runs in a process of its own, since Qdrant Edge holds the interpreter while it builds.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import Timeout

from lookalike.catalog.draft import Draft
from lookalike.catalog.version import Version
from lookalike.settings import Settings
from lookalike.storage.commit import commit
from lookalike.storage.folder import CollectionFolder
from lookalike.storage.names import merge_names, names_are_behind
from lookalike.storage.reading import live_snapshot
from lookalike.storage.spaces import SpaceBuilder, graph_is_behind
from lookalike.storage.sweep import sweep
from lookalike.tasks import IN_PROCESS, Workers

_started: dict[Path, threading.Thread] = {}


def tidy(folder: CollectionFolder, compact: bool) -> None:
    """Call it after a change. It leaves the work to any run that is under way."""
    with _if_idle(folder) as idle:
        if idle:
            sweep(folder)
    running = folder.path in _started and _started[folder.path].is_alive()
    if idle and compact and not running:
        _started[folder.path] = _start(folder)


def compact(folder: CollectionFolder, workers: Workers = IN_PROCESS) -> Version:
    """Call it while `building`. It goes on until the changes that arrive meanwhile are few."""
    while True:
        live = live_snapshot(folder)
        builder = SpaceBuilder.of(live, workers)
        if space := builder.renewed(live.space):
            commit(folder, _flag, space=space, known=live)
        elif graph_is_behind(live.space):
            builder.merge_recent(live.space)
        elif names_are_behind(folder, live.version):
            merge_names(folder, live.catalog, live.version)
        else:
            sweep(folder)
            return live.version


def _flag(draft: Draft) -> None:
    draft.version.compaction = True


@contextmanager
def _if_idle(folder: CollectionFolder) -> Iterator[bool]:
    try:
        held = folder.lock("write").acquire(blocking=False)
    except Timeout:
        yield False
        return
    with held:
        yield True


def _start(folder: CollectionFolder) -> threading.Thread:
    """The process outlives this one. Its settings go through a pipe, as they may hold a key."""
    with (folder.path / "compaction.log").open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, folder.name],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    assert process.stdin
    with process.stdin as pipe:
        pickle.dump(folder.settings, pipe)
    reaper = threading.Thread(target=process.wait, daemon=True)
    reaper.start()
    return reaper


def _main(name: str, settings: Settings) -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    folder = CollectionFolder(settings, name)
    with folder.building():
        if folder.exists():
            compact(folder)


if __name__ == "__main__":
    _main(sys.argv[1], pickle.load(sys.stdin.buffer))
