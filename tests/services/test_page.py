"""The web page, in real Chromium."""

import base64
import shutil
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from lookalike import Mark, read_labels
from lookalike.settings import Settings
from lookalike_services.serving import serving
from tests.pictures import logo, named, saved
from tests.programs import free_port, opened

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
PAIR = logo("nike", page=(400, 200))
PAIR.paste(logo("github"), (200, 0))


@contextmanager
def site(settings, **changes):
    port = free_port()
    with serving(
        Settings(home=settings.home, cache=settings.cache, port=0, web_port=port, **changes)
    ):
        yield f"http://127.0.0.1:{port}/"


@pytest.fixture(scope="module")
def url(described):
    with site(described) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, url):
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda r: url.split(":")[1] in r.url or faults.append(r.url))
        page.goto(url)
        expect(page.locator("#facts")).to_contain_text("81 items")
        yield page
        assert faults == []


def pick(page, image, format="TIFF"):
    file = {"name": "query.tif", "mimeType": "image/tiff", "buffer": saved(image, format)}
    page.set_input_files("#file", file)
    expect(page.locator("#status")).to_contain_text("Hits 1")


def first(page):
    return page.locator(".card .name").first


def test_pick_page_open_and_search_from_a_hit(page):
    expect(page.locator("#caveat")).to_have_text(
        "2 records could not be searched: 2 without an image."
    )
    pick(page, named("apple", "Elsewhere"))
    expect(page.locator(".card img[src]")).to_have_count(24)
    page.click("#next")
    expect(page.locator("#status")).to_have_text("Hits 25\u201348 of 80")
    page.click("#previous")
    page.locator(".open", has_text="plain/apple.png").click()
    expect(page.locator("#pair figcaption")).to_have_text(["Query: figure", "Hit: whole"])
    expect(page.locator("#records")).to_contain_text("<script>alert(1)</script>")
    picture, outline = (
        page.locator(f"#pair {part}").first.bounding_box() for part in ("img", ".outline")
    )
    assert outline["width"] / picture["width"] < 0.3
    page.click("#viewer-search")
    expect(page.locator(".score").first).to_have_text("1.00")
    expect(page.locator("#mark-name")).to_have_text("plain/apple.png")


@pytest.mark.parametrize("gesture", ["paste", "drop"])
def test_paste_or_drop_then_drag_a_crop(page, gesture):
    page.evaluate(
        """([gesture, data]) => {
            const files = new DataTransfer();
            const bytes = Uint8Array.from(atob(data), (c) => c.charCodeAt(0));
            files.items.add(new File([bytes], "a.png"));
            const Kind = gesture === "drop" ? DragEvent : ClipboardEvent;
            const event = new Kind(gesture, { dataTransfer: files, clipboardData: files });
            document.dispatchEvent(event);
        }""",
        [gesture, base64.b64encode(saved(PAIR)).decode()],
    )
    expect(page.locator("#status")).to_contain_text("Hits 1")
    box = page.locator("#preview").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 1)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + box["height"], steps=3)
    page.mouse.up()
    expect(first(page)).to_have_text("plain/github.png")


def test_filters_and_the_empty_and_error_states(page):
    pick(page, logo("github"))
    page.click("#add-filter")
    page.get_by_label("Field").select_option("vienna")
    for value, where, text in (
        ("lion", "#error", "is no code"),
        ("29", "#empty", "No hits"),
        ("27", "#caveat", "No record has vienna=27. The nearest is vienna=26.01.01."),
        ("03.01", "#caveat", "21 lacking"),
    ):
        page.get_by_label("Value").fill(value)
        page.keyboard.press("Enter")
        expect(page.locator(where)).to_contain_text(text)
    expect(page.locator("#status")).to_contain_text("of 20")
    page.fill("#words", "a cat")
    page.keyboard.press("Enter")
    expect(page.locator("#error")).to_contain_text("reads no words")
    page.set_input_files("#file", {"name": "a.png", "mimeType": "image/png", "buffer": b"%!PS-3.0"})
    expect(page.locator("#error")).to_contain_text("The file is PostScript")


def test_the_keyboard_alone_crops_ticks_and_downloads_on_a_narrow_screen(page, examiner, tmp_path):
    page.set_viewport_size({"width": 360, "height": 700})
    pick(page, PAIR)
    for key in [
        "Enter",
        *["Shift+ArrowLeft"] * 15,
        *["ArrowRight"] * 25,
        *["ArrowUp"] * 5,
        *["Shift+ArrowDown"] * 10,
    ]:
        page.keyboard.press(key)
    expect(first(page)).to_have_text("plain/github.png")
    page.wait_for_timeout(600)  # The search that follows the last key.
    page.locator("#tick-page").focus()
    for key in ("Tab", "Space", "Tab", "Enter", "ArrowRight", "Escape"):
        page.keyboard.press(key)
    expect(page.locator(".open").nth(1)).to_be_focused()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for name in ("Labels", "Report"):
        with page.expect_download() as download:
            page.get_by_role("button", name=name, exact=True).press("Enter")
        download.value.save_as(tmp_path / name)
    assert examiner.evaluate(read_labels(tmp_path / "Labels")).queries == 2
    assert (tmp_path / "Report").read_text().count("data:image") == 3


def test_the_token_is_asked_for(page, described):
    with site(described, token="sesame") as url:
        page.goto(url)
        for token, prompt in (("guess", "asks for a token"), ("sesame", "was refused")):
            expect(page.locator("#login-message")).to_contain_text(prompt)
            page.fill("#token", token)
            page.keyboard.press("Enter")
        expect(page.locator("#facts")).to_contain_text("81 items")
        pick(page, logo("github"))
        expect(page.locator(".card img[src]")).to_have_count(24)
        assert status(f"{url}api/v1/collections/default/thumbnails/00") == 401


def status(url, body=None, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    try:
        with urllib.request.urlopen(urllib.request.Request(url, body, named)) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


def test_other_sites_are_refused(url):
    search = f"{url}api/v1/collections/default/search", b"id=twin.png"
    assert status(*search) == status(*search, Origin=url.rstrip("/")) == 200
    assert status(*search, Origin="http://127.0.0.1:1") == 403
    assert status(*search, Host="rebound.example") == 403
    assert status(f"{url}api/v1/collections", Sec_Fetch_Site="same-site") == 403
    assert status(search[0], b"x", Content_Length=str(2**30)) == 413
    assert status(search[0], b"[") == 400


def test_a_name_finds_a_word_mark_that_opens_and_is_searched_from(page, filled):
    opened(filled).put([Mark("W1", "<i>Quick</i>"), Mark("W2", "Quicksand")])
    with site(filled) as url:
        page.goto(url)
        expect(page.locator("#facts")).to_contain_text("83 items")
        page.fill("#name", "kwiksand")
        page.keyboard.press("Enter")
        expect(page.locator(".card").first).to_contain_text("name: sounds the same")
        page.locator(".open", has_text="<i>Quick</i>").click()
        page.click("#viewer-search")
        expect(first(page)).to_have_text("W1")
