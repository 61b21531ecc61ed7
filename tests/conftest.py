import csv
import os
import shutil

import hypothesis
import pytest

from lookalike.collection import Collection
from lookalike.encoders.catalogue import MARKS
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.record import HubWeights, Timm, Whitening
from lookalike.evaluation.results import Label, QuerySet
from lookalike.settings import Settings
from lookalike_workers.cluster import ray_instance
from lookalike_workers.indexing.job import index
from tests.pictures import BRANDS, logo, named, plated, put

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
hypothesis.settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("LOOKALIKE_")]:
    del os.environ[name]

RESNET = HubWeights(
    repo="timm/resnet18.a1_in1k", revision="491b427b45c94c7fb0e78b5474cc919aff584bbf"
)


@pytest.fixture(scope="session")
def tiny():
    """The default recipe on a small real network."""
    changes = {
        "name": "tiny",
        "network": Timm(weights=RESNET, backbone="resnet18.a1_in1k"),
        "preparation": MARKS.preparation.model_copy(update={"side": 64}),
        "whitening": Whitening(dimension=32, power=0.3),
        # It hardly tells words apart, so they would all seem common.
        "scoring": MARKS.scoring.model_copy(update={"part_weight": 0.95, "rarity": 0}),
    }
    return Encoder(MARKS.model_copy(update=changes))


@pytest.fixture(scope="session")
def tiny_folder(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    tiny.save(folder)
    return folder


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def settings(tmp_path, cache):
    """An empty home."""
    return Settings(home=tmp_path / "home", cache=cache)


@pytest.fixture(scope="session")
def shared_ray():
    """One Ray for the jobs that run inside the test process, since each start takes seconds."""
    with ray_instance(Settings(cpus=2)):
        yield


@pytest.fixture(scope="session")
def register(tmp_path_factory):
    """20 brands in four guises each, and a second file with the bytes of one of them."""
    folder = tmp_path_factory.mktemp("register")
    put(folder / "plain", **{brand: logo(brand) for brand in BRANDS})
    put(folder / "red", **{brand: logo(brand, "firebrick", 120) for brand in BRANDS})
    put(folder / "named", **{brand: named(brand, brand.title()) for brand in BRANDS})
    put(folder / "plated", **{brand: plated(brand) for brand in BRANDS})
    put(folder, twin=logo("apple"))
    return folder


@pytest.fixture(scope="session")
def brands():
    guises = ("plain", "red", "named", "plated")
    return QuerySet("brands", tuple(Label(f"{g}/{b}.png", b) for g in guises for b in BRANDS))


@pytest.fixture(scope="session")
def indexed(register, tiny, cache, shared_ray, tmp_path_factory):
    """The settings of a home that holds `register`. Tests must leave it as it is."""
    settings = Settings(home=tmp_path_factory.mktemp("home"), cache=cache)
    index([register], settings, encoder=tiny)
    return settings


@pytest.fixture(scope="session")
def searcher(indexed):
    with Collection(indexed) as opened:
        yield opened


@pytest.fixture(scope="session")
def described(indexed, brands, tmp_path_factory):
    """A home that holds `register` with metadata. One item has no row, and two rows no image."""
    folder = tmp_path_factory.mktemp("described")
    rows = [
        (
            label.id,
            f"{n:05}",
            f"{label.group.title()} Ltd",
            ("9; 35", "35", "25")[n % 3],
            ("live", "dead")[n % 2],
            f"{1980 + n // 2}-06-15",
            ("03.01.08", "03.07.01", "26.01.01", "")[n // 20],
        )
        for n, label in enumerate(brands.labels[:-1])
    ]
    rows += [
        ("twin.png", "09999", "=Twin <script>alert(1)</script>", "1", "live", "2024-01-31", "")
    ]
    rows += [("lost.png", "09998"), ("", "09997")]
    with (folder / "marks.csv").open("w", newline="") as file:
        header = "path", "serial", "owner", "class", "status", "filed", "vienna"
        csv.writer(file).writerows([header, *rows])
    settings = indexed.model_copy(update={"home": shutil.copytree(indexed.home, folder / "home")})
    index([], settings, metadata=folder / "marks.csv")
    return settings


@pytest.fixture(scope="session")
def examiner(described):
    with Collection(described) as opened:
        yield opened


@pytest.fixture(scope="session")
def by_default(register, cache, shared_ray, tmp_path_factory):
    """A home that holds the 20 plain logos under the default encoder."""
    settings = Settings(home=tmp_path_factory.mktemp("home"), cache=cache)
    index([register / "plain"], settings)
    return settings


@pytest.fixture
def filled(settings, indexed):
    """A home of the test's own that holds `register`."""
    shutil.copytree(indexed.home, settings.home)
    return settings
