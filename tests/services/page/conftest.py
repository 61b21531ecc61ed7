import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from lookalike import Mark
from lookalike.collection import Collection
from tests.browsing import site

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def office(described, tiny_folder, tmp_path_factory):
    """`described`, beside a collection of 1,100 word marks."""
    home = shutil.copytree(described.home, tmp_path_factory.mktemp("office") / "home")
    settings = described.model_copy(update={"home": home})
    with Collection(settings, "words") as words:
        words.create(str(tiny_folder))
        names = ["<i>Quick</i>", "Quicksand", *(f"Acme {number}" for number in range(1098))]
        cells = {"class": "09", "status": "LIVE"}
        words.put(Mark(f"W/{n}", name, metadata=cells) for n, name in enumerate(names))
    return settings


@pytest.fixture(scope="package")
def url(office):
    with site(office) as address:
        yield address


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, url):
    with browser.new_context(ignore_https_errors=True) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda r: "//127.0.0.1:" in r.url or faults.append(r.url))
        page.goto(url)
        expect(page.locator("#facts")).to_contain_text("81 marks")
        yield page
        assert faults == []
