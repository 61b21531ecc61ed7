import base64
import gzip

import numpy as np
import pytest
import simple_icons_pack

from lookalike.errors import UnreadableImageError
from lookalike.images.decode import decode
from tests.pictures import difference, logo, saved

GITHUB = simple_icons_pack.get_icon("github").svg
SQUARE = '<rect width="9" height="9"/>'


def svg(body, head=""):
    names = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f'{head}<svg {names} width="200" height="200">{body}</svg>'.encode()


def embedded(data, kind):
    url = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return f'<image width="200" height="200" href="{url}"/>'


@pytest.mark.parametrize(
    "data",
    [
        GITHUB.encode(),
        gzip.compress(GITHUB.encode()),
        GITHUB.replace("<path", '<path fill="white"').encode(),
        GITHUB.replace('xmlns="http://www.w3.org/2000/svg"', "").encode(),
        GITHUB.replace("<svg", '<svg width="30mm" height="30mm"').encode(),
        f'\ufeff<?xml version="1.0"?>\n<!DOCTYPE svg [<!ENTITY a "b">]>{GITHUB}'.encode(),
    ],
    ids=["plain", "zipped", "white", "from a page", "millimetres", "illustrator"],
)
def test_an_svg_is_drawn(data):
    assert difference(decode(data), logo("github", side=1024, page=(1024, 1024), at=(0, 0))) < 3


def test_embedded_pictures_and_text_in_a_missing_font_are_drawn():
    assert decode(svg(embedded(saved(logo("github")), "png"))).mean() < 220
    assert decode(svg('<text y="90" font-size="60" font-family="Absent">Acme</text>')).mean() < 250


@pytest.mark.parametrize(
    "body",
    [
        '<image width="200" height="200" href="{}"/>',
        '<image width="200" height="200" xlink:href="{}"/>',
        '<image width="200" height="200" href="file://{}"/>',
        '<image width="200" height="200" href="#/../..{}"/>',
        '<filter id="f"><feImage href="{}"/></filter><circle r="200" filter="url(#f)"/>',
    ],
)
def test_no_outside_file_is_loaded(tmp_path, monkeypatch, body):
    logo("github").save(tmp_path / "secret.png")
    (tmp_path / "#").mkdir()
    monkeypatch.chdir(tmp_path)
    linking = body.replace("#/../..{}", "#/../secret.png").format(tmp_path / "secret.png")
    for each in (linking, embedded(svg(linking), "svg+xml")):
        assert np.array_equal(decode(svg(each + SQUARE)), decode(svg(SQUARE)))


def test_entities_reach_nothing_and_cannot_explode(tmp_path):
    (tmp_path / "secret").write_text(SQUARE)
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    for entities in (f'<!ENTITY e10 SYSTEM "{tmp_path}/secret">', f'<!ENTITY e0 "ha">{laughs}'):
        with pytest.raises(UnreadableImageError, match="damaged"):
            decode(svg("&e10;", f"<!DOCTYPE svg [{entities}]>"))
    with pytest.raises(UnreadableImageError, match="64 MiB"):
        decode(gzip.compress(b" " * 2**27, 1))
