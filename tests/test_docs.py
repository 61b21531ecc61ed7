"""The manual's `sh` and `python` blocks are run, a page at a time. Its `console` blocks are not."""

import re
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lookalike_services.cli.main import app
from tests.pictures import BRANDS, logo, named, put
from tests.programs import address_of, started

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", page.read_text(), re.M | re.S)


def lookalike(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture(scope="module")
def desk(tmp_path_factory, cache, shared_ray):
    """The files that the examples name, and a home in which `marks/` is indexed."""
    folder = tmp_path_factory.mktemp("desk")
    put(folder / "marks", **{brand: logo(brand) for brand in BRANDS[:6]})
    put(folder / "marks", acme=logo("puma"), red=logo("puma", "red"))
    put(folder / "portfolio", ours=logo("puma", "navy"))
    put(folder, query=named("puma"))
    (folder / "labels.csv").write_text("path,group\nacme.png,puma\nred.png,puma\n")
    [(_, table)] = blocks(ROOT / "docs/metadata.md", "csv")
    (folder / "marks.csv").write_text(table)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOOKALIKE_CACHE", str(cache))
        patch.setenv("LOOKALIKE_HOME", str(folder / "home"))
        lookalike("index", str(folder / "marks"), "--metadata", str(folder / "marks.csv"))
        yield folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh", "python")], ids=lambda page: page.name
)
def test_the_examples_run(page, desk, settings, monkeypatch):
    shutil.copytree(desk / "home", settings.home)
    monkeypatch.setenv("LOOKALIKE_HOME", str(settings.home))
    monkeypatch.chdir(desk)
    address = ""
    with ExitStack() as servers:
        for language, code in blocks(page, "sh", "python"):
            if language == "python":
                exec(code.replace("127.0.0.1:50051", address), {})
                continue
            for program, *arguments in (shlex.split(x, comments=True) for x in code.splitlines()):
                assert program == "lookalike"
                if arguments == ["serve"]:
                    server = servers.enter_context(started(settings, "serve", "--port=0"))
                    address = address_of(server)
                else:
                    lookalike(*arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
