"""The HTTP API against its own schema, and what each token may do over HTTP and gRPC."""

import base64
import json
import shutil
from contextlib import contextmanager

import grpc
import httpx
import jsonschema
import pytest

from lookalike import Client, Mark
from lookalike.collection import Collection
from lookalike.errors import ForbiddenError, InvalidInputError, UnauthenticatedError
from lookalike.settings import Settings
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.v1.lookalike_pb2_grpc import LookalikeServiceStub
from lookalike_services.server.tokens import TokenStore
from lookalike_services.serving import serving
from tests.pictures import logo, saved
from tests.programs import free_port, lines, run

IMAGE = saved(logo("nike", "green"))
UPLOAD = {"files": {"image": ("ours.png", IMAGE)}}
LABELS = [{"id": id, "group": "apple"} for id in ("twin.png", "red/apple.png")]
# A good request for each route, in an order in which they all succeed.
CALLS = {
    "list_collections": {},
    "get_collection": {},
    "create_collection": {},
    "put_mark": UPLOAD | {"data": {"name": "Acme", "metadata": '{"class": [9, 35]}'}},
    "put_marks": {"json": {"marks": [{"id": "2", "images": [base64.b64encode(IMAGE).decode()]}]}},
    "update_mark": {"json": {"metadata": {"owner": "Acme Inc"}}},
    "get_mark": {},
    "list_marks": {"params": {"limit": 3, "where": "class=9"}},
    "search": UPLOAD | {"data": {"name": "Akme", "fold": "true"}},
    "search_without_image": {"params": {"name": "Akme"}},
    "embed": UPLOAD,
    "preview": UPLOAD,
    "thumbnail": {},
    "report": {},
    "evaluate": {"json": {"query_set": {"name": "apples", "labels": LABELS}}},
    "watch": {"files": UPLOAD["files"] | {"marks": '{"marks": [{"id": "a", "names": ["Akme"]}]}'}},
    "acknowledge": {"json": {"keys": []}},
    "remove_marks": {"json": {"ids": ["2"]}},
    "remove_mark": {},
    "delete_collection": {},
}
WRITES = ("create", "put", "update", "remove", "delete", "batchwrite")


class Api:
    """It checks every answer against the schema."""

    def __init__(self, http, address, digest):
        self.http, self.address, self.digest = http, address, digest
        self.schema = http.get("/openapi.json").json()
        self.routes = {
            operation["operationId"]: (method, path, operation["responses"])
            for path, methods in self.schema["paths"].items()
            for method, operation in methods.items()
        }

    def call(self, route, collection="default", token=None, **request):
        method, path, responses = self.routes[route]
        url = path.format(collection=collection, id="EM/1", name="ours", digest=self.digest)
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        answer = self.http.request(method, url, headers=headers, **request)
        declared = (
            responses.get(str(answer.status_code)) or responses[f"{answer.status_code // 100}XX"]
        )
        if kind := answer.headers.get("content-type") if answer.content else None:
            schema = declared["content"][kind].get("schema")
            if kind == "application/json":
                jsonschema.validate(
                    answer.json(), schema | {"components": self.schema["components"]}
                )
        return answer


@pytest.fixture
def home(described, settings):
    shutil.copytree(described.home, settings.home)
    return settings


@contextmanager
def api_of(home, **changes):
    port, digest = free_port(), Collection(home).item("twin.png").digest
    settings = Settings(home=home.home, cache=home.cache, port=0, web_port=port, **changes)
    with (
        serving(settings) as address,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
    ):
        yield Api(http, address, digest)


def good_requests(api, token=None):
    result = api.call("search", token=token, data={"id": "twin.png"}).json()
    del result["next_offset"]
    finding = {"name": "ours", "search": {"id": "twin.png"}, "result": result}
    return CALLS | {"report": {"json": {"findings": [finding]}}}


def test_every_route_answers_as_its_schema_says(home):
    with api_of(home, allow_writes=True) as api:
        assert set(api.routes) == set(CALLS)
        answers = {
            route: api.call(route, **request) for route, request in good_requests(api).items()
        }
        assert {route: x.text for route, x in answers.items() if not x.is_success} == {}
    assert answers["get_mark"].json()["metadata"] == {"class": "9; 35", "owner": "Acme Inc"}
    assert [hit["id"] for hit in answers["search"].json()["hits"][0]["copies"]] == ["2", "EM/1"]
    assert answers["watch"].json()["checked"] == ["ours.png", "a"]
    assert answers["report"].content.count(b"<use ") == 2 * 10


def test_it_has_the_command_lines_keys_and_pages_through_hits(home):
    [printed] = lines(run(home, "search", "--id", "twin.png", "-k", 81, "--json"))
    with api_of(home) as api:
        hits, offset = [], 0
        while offset is not None:
            page = api.call("search", data={"id": "twin.png", "k": 25, "offset": offset}).json()
            hits, offset = hits + page["hits"], page["next_offset"]
        vectors = api.call("embed", **UPLOAD).text
        by_vectors = api.call("search", data={"embedding": vectors}).json()["hits"]
        assert by_vectors[0]["id"] == api.call("search", **UPLOAD).json()["hits"][0]["id"]
    assert hits == printed["hits"]
    assert set(page) - {"next_offset"} == set(printed) - {"query"}
    assert set(page["scope"]) == set(printed["scope"])


@pytest.mark.parametrize(
    ("route", "request_", "cause"),
    [
        ("search", {"data": {"k": 0, "id": "twin.png"}}, "body.k"),
        ("search", {"data": {"nmae": "x"}}, "body.nmae"),
        ("search", {"data": {"image": "query.png"}}, "body.image"),
        ("search", {"data": {"id": "a", "text": "b"}}, "only one"),
        ("search", {"data": {"embedding": "{"}}, "`embedding` is malformed"),
        ("search", {"files": {"image": b"junk"}}, "image"),
        ("put_mark", {"data": {"metadata": "[1]"}}, "`metadata` is malformed"),
        ("put_marks", {"json": {"marks": [{"id": " "}]}}, "is no id"),
        ("report", {"json": {"findings": []}}, "at least one"),
    ],
)
def test_a_bad_request_names_its_cause(described, route, request_, cause):
    with api_of(described, allow_writes=True) as api:
        answer = api.call(route, **request_)
    assert (answer.status_code, cause in answer.json()["error"]) == (400, True)


def test_a_put_that_is_no_form_wipes_no_mark_and_odd_ids_are_only_unknown(described):
    with api_of(described, allow_writes=True) as api:
        assert api.call("put_mark", json={"names": ["Acme"]}).status_code == 415
        odd = api.http.post(
            "/api/v1/collections/default/removals",
            content=rb'{"ids": ["\ud800"]}',
            headers={"Content-Type": "application/json"},
        )
        assert odd.status_code in (400, 404)


def over_grpc(address, token, collection):
    """The status and message of every call of the service, each on one collection."""
    service, outcomes = pb.DESCRIPTOR.services_by_name["LookalikeService"], {}
    named = {"collection": collection}
    fields = {
        "BatchSearch": {"search": named},
        "BatchWrite": {"remove": named},
        "ListCollections": {},
        "Evaluate": named | {"query_sets": [{}]},
    }
    with grpc.insecure_channel(address) as channel:
        for method in service.methods:
            request = getattr(pb, method.input_type.name)(**fields.get(method.name, named))
            call = getattr(LookalikeServiceStub(channel), method.name)
            try:
                sent = iter([request]) if method.client_streaming else request
                answer = call(sent, metadata=[("authorization", f"Bearer {token}")])
                answer = next(answer) if method.server_streaming else answer
                failed = method.server_streaming and answer.HasField("error")
                outcomes[method.name] = (answer.error.code if failed else "OK", str(answer))
            except grpc.RpcError as error:
                outcomes[method.name] = error.code().name, error.details()
    return outcomes


def test_a_token_sees_nothing_of_another_collection(home):
    (theirs := Collection(home, "theirs")).create("photos")
    theirs.put([Mark("T", "Theirs")])
    store = TokenStore(home)
    token, admin = (
        store.create("guest", "read-write", ["theirs"]),
        store.create("admin", "read", []),
    )
    with api_of(home) as api:
        for route, request in good_requests(api, admin).items():
            hidden, missing = (
                api.call(route, name, token, **request) for name in ("default", "nothing")
            )
            assert hidden.text.replace("'default'", "'nothing'") == missing.text
            assert hidden.status_code == missing.status_code
            assert hidden.status_code in (403, 404) or route == "list_collections"
        listing = api.call("list_collections", token=token).json()
        assert ([each["name"] for each in listing["collections"]], listing["default"]) == (
            ["theirs"],
            "theirs",
        )
        assert api.call("thumbnail", "theirs", token).status_code == 404
        report = good_requests(api, admin)["report"]["json"]
        assert b"data:image" not in api.call("report", "theirs", token, json=report).content
        for route, request in (("report", {"json": report}), ("search", {"data": {"name": "a"}})):
            [body] = request.values()
            body["other_collections"] = ["default"]
            assert api.call(route, "theirs", token, **request).status_code == 404
        hidden, missing = (over_grpc(api.address, token, name) for name in ("default", "nothing"))
    assert json.dumps(hidden).replace("default", "nothing") == json.dumps(missing)
    assert [
        name for name, (code, _) in hidden.items() if code not in ("NOT_FOUND", "PERMISSION_DENIED")
    ] == ["ListCollections"]
    assert "default" not in json.dumps(missing)
    assert Collection(home).info().version == "v2"


def test_each_token_has_only_its_rights(home):
    store = TokenStore(home)
    reader, writer = (store.create(right, right, []) for right in ("read", "write"))
    with api_of(home, token="sesame") as api:
        requests = good_requests(api, reader)
        for token in (reader, "sesame", writer):
            codes = {
                route: api.call(route, "other", token, **x).status_code
                for route, x in requests.items()
            }
            refused = {route: code == 403 for route, code in codes.items()}
            for name, (code, _) in over_grpc(api.address, token, "other").items():
                refused[name] = code == "PERMISSION_DENIED"
            assert refused == {
                x: x.lower().startswith(WRITES) != (token == writer) for x in refused
            }
        assert {api.call(route, **x).status_code for route, x in requests.items()} == {401}
        assert {code for code, _ in over_grpc(api.address, "guess", "").values()} == {
            "UNAUTHENTICATED"
        }


def test_a_token_is_stored_hashed_and_revoked_without_a_restart(home):
    with api_of(home) as api:
        token = run(home, "tokens", "create", "ci", "-c", "default").stdout.strip()
        assert token not in (home.home / "tokens.json").read_text()
        with Client(api.address, token=token) as client, Client(api.address) as anonymous:
            assert client.item("twin.png").id == "twin.png"
            with pytest.raises(ForbiddenError, match="ci may not write"):
                client.remove("twin.png")
            run(home, "tokens", "revoke", "ci")
            assert lines(run(home, "tokens", "list", "--json"))[0]["revoked"]
            for _ in ("revoked", "and then deleted"):
                for each in (client, anonymous):
                    with pytest.raises(UnauthenticatedError):
                        each.collections()
                (home.home / "tokens.json").unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"token": "Prüfer"}, "No client could send"),
        ({"token": "sesame\n"}, "No client could send"),
        ({"token": "sesame", "allow_writes": True}, "without tokens"),
    ],
)
def test_unusable_access_is_refused_at_the_start(settings, changes, cause):
    with (
        pytest.raises(InvalidInputError, match=cause),
        serving(Settings(home=settings.home, port=0, **changes)),
    ):
        pass
