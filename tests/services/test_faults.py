"""Each fault gives one sentence and a non-zero exit, and loses nothing."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import zipfile
from contextlib import closing

import grpc
import pytest
from PIL import Image

from lookalike import ItemId, Mark
from lookalike.collection import Collection
from lookalike.errors import DamagedError, UnavailableError
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.v1.lookalike_pb2_grpc import LookalikeServiceStub
from lookalike_services.serving import serving
from lookalike_workers.indexing.job import index
from tests.pictures import logo, saved
from tests.programs import PROGRAM, environment, free_port, items, live_space, opened, run

resource = pytest.importorskip("resource")


def sentence(settings, *arguments, **variables):
    [line] = run(settings, *arguments, code=1, **variables).stderr.splitlines()
    return line


def ranked(settings):
    with opened(settings) as searcher:
        return [hit.id for hit in searcher.search(ItemId("red/nike.png")).hits]


def limited(settings, limit, size, *arguments):
    return subprocess.run(
        [*PROGRAM, *arguments],
        env=environment(settings, OPENBLAS_NUM_THREADS="1"),
        preexec_fn=lambda: resource.setrlimit(limit, (size, size)),
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("size", [100, 50_000, 2_000_000])
def test_a_disk_that_takes_no_more(filled, size):
    """A limit on the size of files stops the records, the projection and Qdrant in turn."""
    before = ranked(filled)
    done = limited(filled, resource.RLIMIT_FSIZE, size, "index", "--rebuild")
    [line] = done.stderr.splitlines()
    assert (done.returncode, "Cannot write" in line) == (1, True)
    assert ranked(filled) == before
    assert len(list(Collection(filled).folder.spaces.iterdir())) == 1


@pytest.mark.parametrize("megabytes", [0, 30])
def test_qdrant_is_not_started_on_a_disk_that_it_would_fill(filled, monkeypatch, megabytes):
    nearly_full = shutil.disk_usage(filled.home)._replace(free=megabytes * 10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(UnavailableError, match=f"has {megabytes} MB free"):
        index([], filled, rebuild=megabytes > 0)


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0x40
    path.write_bytes(data)


def misspell(path):
    path.write_bytes(path.read_bytes().replace(b'[["red/nike.png"', b'[["red/mike.png"'))


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("qdrant-*", shutil.rmtree),
        ("qdrant-*/segments/*/segment.json", lambda path: path.write_text("{")),
        ("qdrant-*/segments/*/segment.json", lambda path: path.unlink()),
        ("qdrant-*/segments/*/*mappings*", flip),
        ("vectors.f16", flip),
        ("checksums.json", lambda path: path.unlink()),
        ("graph.json", lambda path: path.write_text("{")),
        ("projection.safetensors", lambda path: path.write_bytes(b"")),
    ],
)
def test_damage_is_never_served_and_the_next_index_mends_it(filled, register, pattern, damage):
    before = ranked(filled)
    damage(next(live_space(filled).glob(pattern)))
    with pytest.raises(DamagedError, match="index --rebuild"):
        ranked(filled)
    assert index([register], filled).version == "v2"
    assert ranked(filled) == before


@pytest.mark.parametrize(
    ("pattern", "damage", "cause"),
    [
        ("spaces/*/encoder/encoder.json", lambda path: path.write_text("{"), "damaged"),
        ("catalog.sqlite", misspell, "backup"),
        ("catalog.sqlite", lambda path: path.write_bytes(path.read_bytes()[:9000]), "backup"),
        ("catalog.sqlite", lambda path: path.unlink(), "backup"),
        ("collection.json", lambda path: path.write_text(json.dumps({"format": 99})), "Upgrade"),
        ("blobs/features*.sqlite", lambda path: path.write_text("x" * 999), "Delete it"),
    ],
)
def test_a_damaged_or_newer_file_is_named(filled, pattern, damage, cause):
    damage(path := next(Collection(filled).folder.path.glob(pattern)))
    line = sentence(filled, "index", "--rebuild")
    assert str(path) in line
    assert cause in line


def spoil_a_blob(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE blobs SET data = zeroblob(length(data)) WHERE rowid = 7")


@pytest.mark.parametrize("store", ["thumbnails", "features*"])
@pytest.mark.parametrize("damage", [spoil_a_blob, lambda path: path.unlink()])
def test_a_rebuild_makes_lost_thumbnails_and_features_again(filled, searcher, store, damage):
    damage(next(Collection(filled).folder.path.glob(f"blobs/{store}.sqlite")))
    index([], filled, rebuild=True)
    with opened(filled) as mended:
        assert all(mended.item(id).thumbnail == searcher.item(id).thumbnail for id in items(filled))
    assert ranked(filled)[:3] == [hit.id for hit in searcher.search(ItemId("red/nike.png"), 3).hits]


@pytest.mark.parametrize("damage", [lambda path: path.write_text("x" * 999), lambda p: p.unlink()])
def test_any_run_mends_a_lost_thumbnail_store(filled, searcher, register, damage):
    damage(Collection(filled).folder.thumbnails.path)
    with pytest.raises(DamagedError, match="index --rebuild"):
        opened(filled).item("red/nike.png")
    assert index([register / "twin.png"], filled).version == "v1"
    assert opened(filled).item("red/nike.png").thumbnail == searcher.item("red/nike.png").thumbnail


@pytest.mark.skipif(not shutil.which("setpriv"), reason="Root needs setpriv to obey permissions.")
def test_a_read_only_home_can_be_searched(filled, register, tmp_path):
    opened(filled).put(Mark("new", images=saved(logo("nike", "green")), metadata={"class": 9}))
    for path in filled.home.rglob("*"):
        path.chmod(0o555 if path.is_dir() else 0o444)
    obedient = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    (scratch := tmp_path / "scratch").mkdir()

    def attempt(*arguments):
        command, env = [*obedient, *PROGRAM, *arguments], environment(filled, TMPDIR=str(scratch))
        return subprocess.run(command, env=env, capture_output=True, text=True)

    assert "red/nike.png" in attempt("search", "--id=new", f"--report={tmp_path}/a.html").stdout
    assert "new" in attempt("search", register / "twin.png", "--where=class=9").stdout
    [line] = attempt("collections", "remove-items", "new").stderr.splitlines()
    assert "Cannot write" in line
    assert not list(scratch.glob("lookalike-*"))


def test_an_unreachable_qdrant(filled):
    before = ranked(filled)
    assert "out of reach" in sentence(filled, "index", f"--qdrant=http://127.0.0.1:{free_port()}")
    assert ranked(filled) == before


def test_a_model_that_cannot_be_downloaded(settings, register, tmp_path):
    offline = {
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "LOOKALIKE_CACHE": str(tmp_path / "cache"),
    }
    assert "cannot be downloaded" in sentence(settings, "index", register, **offline)


@pytest.mark.parametrize("flag", ["--port", "--web-port"])
def test_a_busy_port(settings, flag):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        line = sentence(settings, "serve", "--port=0", flag, busy.getsockname()[1])
    assert flag in line
    assert "busy" in line or "already in use" in line


def test_what_is_oversized_is_refused_in_little_memory(filled, tmp_path):
    Image.new("1", (30_000, 30_000)).save(tmp_path / "huge.png", compress_level=1)
    with (
        zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
        bomb.open("bomb.png", "w") as member,
    ):
        for _ in range(40):
            member.write(bytes(2**24))
    for command, name, cause in (
        ("search", "huge.png", "100 mega"),
        ("index", "bomb.zip", "64 MiB"),
    ):
        done = limited(filled, resource.RLIMIT_DATA, 600 * 2**20, command, tmp_path / name)
        assert (done.returncode, cause in done.stderr) == (1, True)


def test_an_oversized_message_is_refused(indexed):
    with (
        serving(indexed.model_copy(update={"port": 0})) as address,
        grpc.insecure_channel(address) as channel,
        pytest.raises(grpc.RpcError) as caught,
    ):
        LookalikeServiceStub(channel).Search(pb.SearchRequest(image=bytes(66 * 2**20)))
    assert caught.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
