"""Qdrant's REST paths in front of qdrant-client's local mode. It is no real server."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

from pydantic_core import to_json
from qdrant_client import QdrantClient, models

KEY = "secret"


@dataclass
class Trouble:
    """Each request takes the next of `failures`: a status, "no answer" after its work, or None."""

    failures: list = field(default_factory=list)
    retry_after: int | None = None
    status: str = "green"


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        trouble = self.server.trouble
        failure = trouble.failures.pop(0) if trouble.failures else None
        status = 200 if self.headers.get("api-key") == KEY else 401
        status = failure if isinstance(failure, int) else status
        _, _, name, *rest = urlsplit(self.path).path.split("/")
        reply = {"status": {"error": "Slow down" if status == 429 else "No"}}
        if status == 200:
            reply = {"result": self.result(name, "/".join(rest), body)}
        if failure != "no answer":
            self.send_response(status)
            if status == 429 and trouble.retry_after:
                self.send_header("Retry-After", str(trouble.retry_after))
            self.end_headers()
            self.wfile.write(to_json(reply))

    def result(self, name, path, body):
        local = self.server.local
        match self.command, path:
            case "PUT", "":
                self.server.created[name] = body
                return local.create_collection(name, models.VectorParams(**body["vectors"]))
            case "PUT", "points":
                return local.upsert(name, models.Batch(**body["batch"]))
            case "POST", "points/query/batch":
                return local.query_batch_points(name, models.QueryRequestBatch(**body).searches)
            case "GET", "exists":
                return {"exists": local.collection_exists(name)}
            case "GET", "":
                status = self.server.trouble.status
                self.server.trouble.status = {"yellow": "green"}.get(status, status)
                return local.get_collection(name).model_dump() | {"status": status}
            case "PATCH", "":
                self.server.trouble.status = "yellow"
                return True
            case "DELETE", "":
                del self.server.created[name]
                return local.delete_collection(name)

    do_GET = do_PUT = do_POST = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextmanager
def qdrant_mock(trouble=None):
    """Yield the URL, and the request that made each existing collection."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.local, server.created = QdrantClient(":memory:"), {}
        server.trouble = trouble or Trouble()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", server.created
        finally:
            server.shutdown()
