"""The Ray instance that a job runs on."""

import logging
import os
import secrets
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import ray

from lookalike import devices
from lookalike.errors import LookalikeError, UnavailableError
from lookalike.settings import Settings

# Blocks are small and short-lived here. Ray's default would claim 30% of the memory.
_OBJECT_STORE_BYTES = 2**30
# A Unix socket's path has about 100 bytes, and Ray adds 70 to its folder.
_LONGEST_TEMP_PATH = 16
_CONNECT_SECONDS = 10


@contextmanager
def ray_instance(settings: Settings) -> Iterator[None]:
    """Use the Ray that this process is connected to, the settings' cluster, or a private one."""
    if ray.is_initialized():
        yield
    else:
        with _joined(settings.ray) if settings.ray else _private(settings):
            yield


@contextmanager
def _joined(address: str) -> Iterator[None]:
    try:
        if address != "auto":  # Ray itself would keep trying for many minutes.
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise UnavailableError(
            f"Cannot join the Ray cluster at {address} ({last_line(error)}). Give its head's "
            "HOST:PORT, from a machine that runs one of its nodes."
        ) from error
    try:
        yield
    finally:
        ray.shutdown()


@contextmanager
def _private(settings: Settings) -> Iterator[None]:
    too_long = os.name == "posix" and len(tempfile.gettempdir()) > _LONGEST_TEMP_PATH
    folder = tempfile.mkdtemp(prefix="ray-", dir="/tmp" if too_long else None)
    if not ("RAY_AUTH_TOKEN_PATH" in os.environ or (Path.home() / ".ray/auth_token").exists()):
        # Ray would write a token into the user's home, and say so.
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex())
    try:
        with without_usage_process():
            ray.init(
                address="local",
                num_cpus=settings.cpus,
                num_gpus=devices.count_cards() or None,  # Ray alone overlooks some AMD cards.
                object_store_memory=_OBJECT_STORE_BYTES,
                include_dashboard=False,
                log_to_driver=False,
                logging_level=logging.ERROR,
                _temp_dir=folder,
            )
        yield
    finally:
        ray.shutdown()
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def without_usage_process() -> Iterator[None]:
    """Start a head node without the process that gathers usage statistics.

    Ray starts it even with those and the dashboard turned off, and it then asks the clouds'
    metadata addresses where it is. No setting prevents that.
    """
    with mock.patch("ray._private.node.Node.start_api_server", _start_nothing):
        yield


def _start_nothing(node: Any, **_: object) -> None:
    node._webui_url = ""


def last_line(error: BaseException) -> str:
    """The cause at the end of the traceback that Ray puts in an error's message."""
    return str(error).strip().rpartition("\n")[2].strip()


def own_error(error: BaseException | None) -> LookalikeError | None:
    """The error of ours that a worker raised, out of the layers that Ray wraps it in."""
    while error is not None:
        if isinstance(error, ray.exceptions.RayTaskError):
            error = error.cause
        elif isinstance(error, LookalikeError):
            return error
        else:
            error = error.__cause__
    return None
