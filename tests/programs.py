"""Running `lookalike` as a user does, in a process of its own."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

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
    return next(line for line in server.stderr if "Serving gRPC" in line).split()[-1]
