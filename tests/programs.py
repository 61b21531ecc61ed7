"""Running `lookalike` as a user does, in a process of its own."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager

from lookalike.collection import Collection

PROGRAM = (sys.executable, "-m", "lookalike_services")


def environment(settings, **variables):
    own = {"HOME": settings.home, "CACHE": settings.cache, "COLLECTION": settings.collection}
    return os.environ | {f"LOOKALIKE_{k}": str(v) for k, v in own.items()} | variables


def run(settings, *arguments, code=0, **variables):
    done = subprocess.run(
        [*PROGRAM, *map(str, arguments)],
        env=environment(settings, **variables),
        capture_output=True,
        text=True,
    )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@contextmanager
def started(settings, *arguments, **variables):
    with subprocess.Popen(
        [*PROGRAM, *map(str, arguments)],
        env=environment(settings, **variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def address_of(server):
    return json.loads(next(line for line in server.stderr if '"serving"' in line))["address"]


def opened(settings):
    return Collection(settings)


def items(settings):
    """Each live id's content hash."""
    marks = opened(settings).snapshot().marks.all()
    return {mark.id: mark.images[0].digest for mark in marks if mark.images}


def versions(settings):
    return [info.version for info in opened(settings).versions()]


def live_space(settings):
    """The folder of the live version's vectors, even if they are damaged."""
    folder = opened(settings).folder
    with folder.catalog() as catalog:
        return folder.spaces / catalog.live().index.space


def stored_bytes(folder):
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
