"""A Qdrant server in trouble, as the mock plays it."""

import time
from contextlib import closing

import numpy as np
import pytest

from lookalike.errors import UnavailableError
from lookalike.index.stores.server import ServerStore, connect
from lookalike.settings import Settings
from tests.qdrant_mock import KEY, Trouble, qdrant_mock

VECTORS = np.eye(4, dtype=np.float32)


@pytest.fixture
def trouble():
    return Trouble()


@pytest.fixture
def store(trouble):
    with (
        qdrant_mock(trouble) as (url, _),
        closing(ServerStore(connect(url, Settings(qdrant_key=KEY)), "marks")) as opened,
    ):
        yield opened


@pytest.mark.parametrize("failure", [503, 502, 429, "no answer"])
def test_a_build_outlasts_a_failure_of_each_step(store, trouble, failure):
    trouble.failures = [None, failure]  # The collection is made, or not, after a look for it.
    store.create(4, 1, 1)
    for step in (
        store.ping,
        lambda: store.add(0, VECTORS),
        store.finish,
        lambda: store.nearest(VECTORS, 1),
    ):
        trouble.failures = [failure]
        step()
        assert not trouble.failures
    assert np.concatenate(store.nearest(VECTORS, 1)).tolist() == [0, 1, 2, 3]


def test_the_delay_that_a_server_asks_for_is_kept(store, trouble):
    trouble.failures, trouble.retry_after, start = [429], 1, time.monotonic()
    store.ping()
    assert time.monotonic() - start >= 1


def test_a_search_gives_up_with_a_sentence(store, trouble):
    trouble.failures, trouble.retry_after = [429], 60
    with pytest.raises(UnavailableError, match=r"refused a call \(429 Slow down"):
        store.nearest(VECTORS, 1)


def test_a_bad_request_is_not_repeated(store, trouble):
    trouble.failures = [400, 400]
    with pytest.raises(UnavailableError, match=r"refused a call \(400"):
        store.add(0, VECTORS)
    assert trouble.failures == [400]


def test_pending_optimisation_is_started_and_waited_for(store, trouble):
    store.create(4, 1, 1)
    trouble.status = "grey"
    store.finish()
    assert trouble.status == "green"


@pytest.mark.parametrize("url", ["https://host", "http://host", "https://host:6333", "http://h/q"])
def test_a_url_is_taken_as_it_is_written(url):
    assert connect(url, Settings())._client.rest_uri == url
