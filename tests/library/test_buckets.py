"""pyarrow's own clients, against a server on loopback that counts requests and can fail."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lookalike.errors import UnavailableError, UnreadableImageError
from lookalike.ingest.sources import buckets
from lookalike.ingest.sources.read import Reader
from tests.pictures import pack


class Bucket(BaseHTTPRequestHandler):
    """As much of S3 as reading one object takes."""

    def answer(self):
        self.server.requests += 1
        data, status = self.server.data, self.server.status_of(self.path)
        if span := self.headers.get("Range"):
            first, last = map(int, span.removeprefix("bytes=").split("-"))
            data = data[first : last + 1]
        self.send_response(status)
        self.send_header("Content-Length", str(len(data) if status == 200 else 0))
        self.end_headers()
        if self.command == "GET" and status == 200:
            self.wfile.write(data)

    do_GET = do_HEAD = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test-secret")
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.requests, server.data, server.status_of = 0, b"", lambda path: 200
        server.query = f"?endpoint_override=127.0.0.1:{server.server_port}&scheme=http"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("name", ["week.zip", "week.tar", "week.tar.gz"])
def test_an_archive_takes_a_few_requests(server, tmp_path, name):
    files = {f"{number}.png": os.urandom(20_000) for number in range(100)}
    server.data = pack(tmp_path / name, files).read_bytes()
    with Reader() as reader:
        members = reader.scan(f"s3://register/{name}{server.query}&region=us-east-1")
        assert {file.id: reader.read(file.location) for file in members} == files
    assert server.requests <= 8


def test_an_outage_of_google_cloud_storage_ends_a_scan_and_a_read(server, monkeypatch):
    monkeypatch.setattr(buckets, "_GCS_RETRY_SECONDS", 1)
    server.status_of = lambda path: 503
    with pytest.raises(UnavailableError, match="cannot be listed"):
        list(Reader().scan(f"gs://anonymous@register/marks{server.query}"))
    with pytest.raises(UnavailableError, match="register is out of reach"):
        Reader().read(f"gs://anonymous@register/marks/a.png{server.query}")


def test_one_forbidden_object_costs_only_itself(server):
    server.status_of = lambda path: 403 if path.endswith(".png") else 200
    with pytest.raises(UnreadableImageError, match="cannot be read"):
        Reader().read(f"s3://register/a.png{server.query}&region=us-east-1")
