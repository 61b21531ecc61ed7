"""Jobs that are killed, or stopped with Ctrl-C, as real processes with a Ray of their own."""

import contextlib
import hashlib
import ipaddress
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from lookalike import ItemId, Mark, read_labels
from lookalike.collection import Collection
from lookalike.training.recipe import find_recipe
from lookalike_workers.indexing.job import index
from lookalike_workers.retraining import retrain
from tests.pictures import logo, saved
from tests.programs import PROGRAM, environment, items, opened, versions

pytestmark = pytest.mark.skipif(os.name != "posix", reason="It takes POSIX signals.")

# Every Python process that has this on its path notes, and is denied, what would leave loopback.
WATCHDOG = """
import os, sys
def audit(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        address = arguments if event == "socket.getaddrinfo" else arguments[1]
        if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "localhost", "::1"):
            print(event, address, file=open(os.path.dirname(__file__) + "/outward", "a"))
            raise OSError("denied")
sys.addaudithook(audit)
"""


@pytest.fixture
def many(register, tmp_path):
    (source := tmp_path / "many").mkdir()
    for number in range(300):
        (source / f"{number}.png").write_bytes(
            (register / "twin.png").read_bytes() + b"%d" % number
        )
    return source


def follow(process, until=lambda family: False):
    """Return every descendant that was seen, and every address that they used."""
    family, addresses = set(), set()
    while process.poll() is None and not until(family):
        with contextlib.suppress(psutil.Error):
            family.update(psutil.Process(process.pid).children(recursive=True))
        pids = {process.pid, *(member.pid for member in family)}
        sockets = (each for each in psutil.net_connections("inet") if each.pid in pids)
        addresses.update(end.ip for each in sockets for end in (each.laddr, each.raddr) if end)
        time.sleep(0.5)
    return family, addresses


def survivors(family):
    def running():
        for member in family:
            with contextlib.suppress(psutil.Error):
                if member.is_running() and member.status() != psutil.STATUS_ZOMBIE:
                    yield member

    deadline = time.monotonic() + 30
    while any(running()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return list(running())


def kill_at(stage, settings, *job):
    command = [sys.executable, "-m", "tests.doomed", stage, *job]
    with subprocess.Popen(command, env=environment(settings)) as process:
        family, _ = follow(process)
    assert process.returncode == -signal.SIGKILL
    for member in family:  # Ray's agents would look for their node for another minute.
        with contextlib.suppress(psutil.Error):
            if "Agent" in member.name():
                member.kill()
    assert survivors(family) == []


def answer(settings):
    with opened(settings) as searcher:
        return searcher.search(ItemId("red/nike.png"))


def test_index_is_killed_at_each_stage(filled, many):
    before, expected = answer(filled), items(filled)
    expected |= {path.name: hashlib.sha256(path.read_bytes()).digest() for path in many.iterdir()}
    for stage in ("Scanning", "Encoding", "Building the index", "loading", "applying", "switching"):
        kill_at(stage, filled, "index", many)
        assert answer(filled) == before
    kill_at("sweeping", filled, "index", many)
    assert answer(filled).version == "v2"
    assert index([many], filled).unchanged == 300
    assert items(filled) == expected


def test_a_put_is_killed_at_each_stage(filled, many):
    before, expected = answer(filled), items(filled)
    for stage in ("appending", "applying", "switching"):
        kill_at(stage, filled, "put", many / "0.png")
        assert (answer(filled), items(filled)) == (before, expected)
    written = opened(filled).put(Mark("new", images=logo("puma", "green")))
    assert (written.version, written.total) == ("v2", 82)
    hits = opened(filled).search(saved(logo("puma", "green"), "BMP")).hits
    assert hits[0].id == "new"  # By its own vector, and not one that a killed put has left.


def test_retrain_is_killed_at_each_stage(filled, tmp_path):
    labels, before, expected = tmp_path / "labels.csv", answer(filled), items(filled)
    labels.write_text("path,group\nred/nike.png,a\nplain/nike.png,a\n")
    for stage in ("Training", "Evaluating"):
        kill_at(stage, filled, "retrain", labels)
        assert answer(filled) == before
    report = retrain([read_labels(labels)], find_recipe("tiny"), filled)
    assert items(filled) == expected
    assert set(versions(filled)) == {"v1", report.version}
    assert len(list(Collection(filled).folder.spaces.iterdir())) == len(versions(filled))


@pytest.mark.parametrize("job", ["index", "train"])
def test_a_job_stays_on_loopback_and_ctrl_c_leaves_nothing_running(filled, many, tmp_path, job):
    (tmp_path / "sitecustomize.py").write_text(WATCHDOG)
    out, before = tmp_path / "encoder", answer(filled)
    options = ["--preset=tiny", "--epochs=9999", "--workers=2", f"--out={out}"] * (job == "train")

    def busy(family):
        with contextlib.suppress(psutil.Error):
            running = (" ".join(member.cmdline()) for member in family if member.is_running())
            return (out / "history.jsonl").exists() if options else "Encode" in "".join(running)

    with subprocess.Popen(
        [*PROGRAM, job, many, *options],
        env=environment(filled, PYTHONPATH=os.pathsep.join([str(tmp_path), *sys.path])),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        family, addresses = follow(process, busy)
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in errors, survivors(family)) == (130, False, [])
    used = map(ipaddress.ip_address, addresses)
    assert {(getattr(a, "ipv4_mapped", None) or a).is_loopback for a in used} == {True}
    assert not (tmp_path / "outward").exists()
    assert answer(filled) == before
