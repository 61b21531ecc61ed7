import shutil

import pytest

from lookalike import ItemId
from lookalike.collection import Collection
from lookalike.errors import UnavailableError
from lookalike.index import graph
from lookalike.settings import Settings
from lookalike.storage import spaces
from lookalike_workers import pool
from lookalike_workers.indexing.job import index
from tests.pictures import logo, put
from tests.programs import opened
from tests.qdrant_mock import KEY, qdrant_mock


def ranked(searcher):
    return [hit.id for hit in searcher.search(ItemId("red/nike.png"), 20).hits]


def test_a_collection_moves_to_a_server_and_lives_there(
    filled, searcher, register, tmp_path, monkeypatch, shared_ray
):
    monkeypatch.setattr(graph, "IMAGES_PER_TASK", 50)
    monkeypatch.setattr(pool, "_LEAST_TASKS", 2)
    monkeypatch.setattr(spaces, "_MOST_RECENT", 0)
    keyed = Settings(home=filled.home, cache=filled.cache, qdrant_key=KEY)
    with qdrant_mock() as (url, created):
        with pytest.raises(UnavailableError, match=r"refused a call \(401"):
            index([register], filled.model_copy(update={"qdrant": url}))
        moving = keyed.model_copy(update={"qdrant": url, "qdrant_shards": 3, "qdrant_replicas": 2})
        assert index([register], moving).version == "v2"
        [request] = created.values()
        assert (request["shard_number"], request["replication_factor"]) == (3, 2)

        with opened(keyed) as served:
            assert ranked(served) == ranked(searcher)
            for _ in range(2):
                index([put(tmp_path / "new", new=logo("nike", "red"))], keyed)
                assert "new.png" in ranked(served)
                assert served.snapshot().graph.record.rows == len(served.snapshot().views)
                served.rollback()
                assert ranked(served) == ranked(searcher)
        index([tmp_path / "new"], keyed)
        for status in ("live", "dead"):
            (tmp_path / "m.csv").write_text(f"path,status\ntwin.png,{status}")
            index([], keyed, metadata=tmp_path / "m.csv")
        for status, other in (("dead", "live"), ("live", "dead")):
            with opened(keyed) as version:
                [hit] = version.search(ItemId("new.png"), where=f"status={status}").hits
                assert hit.id == "twin.png"
                assert not version.search(ItemId("new.png"), where=f"status={other}").hits
            Collection(keyed).rollback() if status == "dead" else None
        assert len(created) == 1
        assert not any(KEY.encode() in path.read_bytes() for path in filled.home.rglob("*.json"))

        copy = keyed.model_copy(update={"home": shutil.copytree(filled.home, tmp_path / "copy")})
        index([register], copy)
        assert len(created) == 2
        Collection(copy).delete()
        assert list(created.values()) == [request]

        for _ in range(3):
            index([register], keyed, rebuild=True)
        assert len(created) == 2
        Collection(keyed).delete()
        assert not created
