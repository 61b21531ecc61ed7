"""Each fault gives one sentence and a non-zero exit, and loses nothing."""

import json
import shutil
import socket
import subprocess
import zipfile

import grpc
import pytest
from PIL import Image

from lookalike import ItemId
from lookalike.collections.collection import Collection
from lookalike.errors import DamagedError, UnavailableError
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.v1.lookalike_pb2_grpc import LookalikeServiceStub
from lookalike_services.server.run import serving
from lookalike_workers.indexing.job import index
from tests.programs import PROGRAM, environment, free_port, opened, run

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
    assert [path.name for path in Collection(filled).folder.glob("versions/*")] == ["v1"]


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


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("qdrant", shutil.rmtree),
        ("qdrant/segments/*/segment.json", lambda path: path.write_text("{")),
        ("qdrant/segments/*/segment.json", lambda path: path.unlink()),
        ("qdrant/segments/*/*mappings*", flip),
        ("vectors.f16", flip),
        ("projection.safetensors", lambda path: path.write_bytes(b"")),
    ],
)
def test_damage_is_never_served_and_the_next_index_mends_it(filled, register, pattern, damage):
    before = ranked(filled)
    damage(next(Collection(filled).live_folder().glob(pattern)))
    with pytest.raises(DamagedError, match="index --rebuild"):
        ranked(filled)
    assert index([register], filled).version == "v2"
    assert ranked(filled) == before


@pytest.mark.parametrize(
    ("pattern", "damage", "cause"),
    [
        ("versions/*/manifest.json", lambda path: path.write_text("{"), "damaged"),
        ("versions/*/items.sqlite", flip, "rollback"),
        ("collection.json", lambda path: path.write_text(json.dumps({"format": 2})), "Upgrade"),
        ("features/*/*.parquet", flip, "Delete it, and index its sources again"),
    ],
)
def test_a_damaged_or_newer_file_is_named(filled, pattern, damage, cause):
    damage(path := next(Collection(filled).folder.glob(pattern)))
    line = sentence(filled, "index", "--rebuild")
    assert str(path) in line
    assert cause in line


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
