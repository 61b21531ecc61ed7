"""Files as people really have them, from a folder to the hits."""

import hashlib
import os

import numpy as np
import pyarrow as pa
import pytest
import simple_icons_pack
from PIL import Image, ImageDraw, PngImagePlugin

from lookalike_workers.indexing.job import index
from lookalike_workers.indexing.stages import PrepareAndEncode
from tests.pictures import BRANDS, cutout, logo, saved
from tests.programs import opened

MARK = logo("github")


def scan():
    """Small on a grey page, with dust, and with the lid's shadow along every edge."""
    page = logo("github", page=(1240, 1754), at=(300, 420), paper="#e8e6e0")
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 1239, 1753), outline="#222", width=14)
    for x, y in np.random.default_rng(0).integers((600, 30), (1200, 1700), (60, 2)).tolist():
        draw.circle((x, y), 1.5, "black")
    return saved(page, "JPEG")


def with_history():
    info = PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", "x" * 20_000_000, zip=True)
    return saved(MARK, pnginfo=info)


def turned_heic():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(MARK.rotate(90, expand=True), "HEIF", exif=exif.tobytes())


def same():
    return {
        "scan.jpg": scan(),
        "history.png": with_history(),
        "phone.HEIC": turned_heic(),
        "drawing.svg": simple_icons_pack.get_icon("github").svg.encode(),
        "banner.png": saved(logo("github", page=(12_000, 200), at=(9000, 20))),
        "0012345": saved(MARK, "TIFF"),
        "one/logo.png": saved(MARK, compress_level=1),
        "other/logo.png": saved(MARK, compress_level=2),
        os.fsdecode(b"caf\xe9.png"): saved(MARK, compress_level=3),
    }


BROKEN = {
    "artwork.ai": (b"%PDF-1.5\n", "damaged"),
    "print.eps": (b"%!PS-Adobe-3.0 EPSF-3.0\n", "PostScript"),
    "cut.png": (saved(MARK)[:900], "damaged"),
    "cut.svg": (b"<svg><path d='M0", "damaged"),
    "dot.png": (saved(Image.new("RGB", (1, 1))), "blank"),
}
THIN = {"wide.png": (40_000, 1), "tall.png": (2, 30_000)}


def test_each_file_is_indexed_or_reported_and_finds_its_original(filled, searcher, tmp_path):
    files, source = same(), tmp_path / "files"
    others = {name: data for name, (data, _) in BROKEN.items()} | {
        "README": b"Hi",
        "Thumbs.db": b"",
    }
    others |= {
        name: saved(Image.linear_gradient("L").rotate(45).resize(size))
        for name, size in THIN.items()
    }
    for name, data in (files | others).items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_bytes(data)
    report = index([source], filled)
    assert report.added == len(files) + len(THIN)
    assert {id: BROKEN[id][1] in reason for id, reason in report.failed} == dict.fromkeys(
        BROKEN, True
    )
    firsts = [result.hits[0].id for result in searcher.search_many(files.values(), 1)]
    assert dict(zip(files, firsts, strict=True)) == dict.fromkeys(files, "plain/github.png")
    with opened(filled) as updated:
        assert updated.item("caf\\xe9.png").digest != updated.item("one/logo.png").digest


@pytest.mark.parametrize("colour", ["black", "white"])
def test_cutouts_are_told_apart(searcher, colour):
    results = searcher.search_many([saved(cutout(brand, colour)) for brand in BRANDS], 1)
    assert [result.hits[0].id for result in results] == [f"plain/{b}.png" for b in BRANDS]


@pytest.mark.parametrize("value", [np.nan, 1e6])
def test_a_vector_that_is_not_finite_is_reported_and_spares_its_neighbours(
    indexed, tiny, register, value
):
    paths = [register / "red/nike.png", register / "red/puma.png"]
    digests = [hashlib.sha256(path.read_bytes()).digest() for path in paths]
    files = {"digest": digests, "location": [bytes(path) for path in paths]}
    stage = PrepareAndEncode(tiny, indexed, reads=False)
    stage._runtime = lambda canvases: np.array([[value]] + [[1.0]] * (len(canvases) - 1))
    errors = stage(pa.table(files, metadata={"run": "a"}))["error"].to_pylist()
    assert errors == ["the encoder gave values that are not finite", None]
