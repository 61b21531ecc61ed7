import shutil
import socket
import subprocess
import time

import pytest
from pyarrow import fs

from tests.office_files import case_file, daily, euipo
from tests.pictures import logo, pack, saved
from tests.programs import free_port, items, lines, run

pytestmark = pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not installed")

KEYS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test-secret",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@pytest.fixture
def s3(tmp_path, monkeypatch):
    """A real S3 server on loopback, and the query that points a URL at it."""
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    command = ["weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={tmp_path}"]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=16"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=tmp_path
    ) as server:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", ports["s3.port"])) == 0:
                        break
                time.sleep(0.1)
            yield f"?endpoint_override=127.0.0.1:{ports['s3.port']}&scheme=http&region=us-east-1"
        finally:
            server.kill()


def test_objects_and_an_archive_in_a_bucket(filled, s3, tmp_path):
    system, _ = fs.FileSystem.from_uri(f"s3://register{s3}&allow_bucket_creation=true")
    system.create_dir("register")
    objects = {
        f"marks/{name}.png": saved(logo(brand, "green"))
        for name, brand in (("a b#%é", "nike"), ("x/b", "puma"), ("c", "shell"))
    }
    objects["week.zip"] = pack(
        tmp_path / "week.zip", {"d.png": saved(logo("linux", "green"))}
    ).read_bytes()
    for key, data in objects.items():
        with system.open_output_stream(f"register/{key}") as file:
            file.write(data)
    before, marks = items(filled), f"s3://register/marks/{s3}"

    run(filled, "index", marks, f"s3://register/week.zip{s3}")
    assert items(filled).keys() - before.keys() == {"a b#%é.png", "x/b.png", "c.png", "d.png"}
    system.delete_file("register/marks/c.png")
    [report] = lines(run(filled, "index", marks, "--prune", "--json"))
    assert (report["unchanged"], report["removed"]) == (2, 1)
    assert "nothing at" in run(filled, "index", f"s3://register/typo{s3}", code=1).stderr


def test_offices_files_in_a_bucket(filled, s3, tmp_path):
    system, _ = fs.FileSystem.from_uri(f"s3://register{s3}&allow_bucket_creation=true")
    system.create_dir("register")
    week = pack(tmp_path / "apc.zip", {"apc.xml": daily(case_file(1), case_file(2))})
    for key, data in {"apc.zip": week.read_bytes(), "018.xml": euipo("018")}.items():
        with system.open_output_stream(f"register/offices/{key}") as file:
            file.write(data)
    for source, counts in (("offices/apc.zip", (2, 0)), ("offices/", (1, 2))):
        [report] = lines(run(filled, "index", f"s3://register/{source}{s3}", "--json"))
        assert (report["added"], report["unchanged"]) == counts
