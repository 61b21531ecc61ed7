"""The web page's searches, in real Chromium."""

import shutil
import urllib.error
import urllib.request

import pytest
import trustme
from PIL import Image
from playwright.sync_api import expect

from lookalike import Mark
from tests.browsing import add_filter, choose, crop, drag, hand_over, ids, pick, site
from tests.pictures import logo, named
from tests.programs import opened

PAIR = logo("nike", page=(400, 200))
PAIR.paste(logo("github"), (200, 0))


def test_pick_page_open_and_search_from_a_hit(page):
    pick(page, named("apple", "Elsewhere"))
    expect(page.locator("#caveat")).to_have_text(
        "2 records could not be searched: 2 without an image."
    )
    expect(page.locator(".card img")).to_have_count(24)
    page.click("#next")
    expect(page.locator("#status")).to_have_text("Hits 25\u201348 of 80")
    page.click("#previous")
    card = page.locator(".card", has=page.get_by_label("Shortlist plain/apple.png"))
    expect(card.locator(".tags > *")).to_have_text(["00000", "live", "Class 9, 35", "2 records"])
    expect(card.locator(".reason")).to_have_text("Looks alike")
    card.locator(".open").click()
    expect(page.locator("#pair figcaption")).to_have_text(["Query: figure", "Hit: whole"])
    expect(page.locator("#records")).to_contain_text("<script>alert(1)</script>")
    picture, outline = (
        page.locator(f"#pair {part}").first.bounding_box() for part in ("img", ".outline")
    )
    assert outline["width"] / picture["width"] < 0.3
    page.click("#viewer-search")
    expect(page.locator(".reason").first).to_have_text("The same image")
    expect(page.locator("#mark-name")).to_have_text("plain/apple.png")


@pytest.mark.parametrize("gesture", ["paste", "drop"])
def test_paste_or_drop_then_drag_a_crop(page, gesture):
    hand_over(page, gesture, PAIR)
    crop(page, (0.5, 0.01), (0.99, 0.99))
    assert ids(page)[0] == "plain/github.png"


def test_a_small_logo_on_a_scan_is_cropped_by_zoom_and_handles(page):
    scan = Image.new("RGB", (2480, 3508), "white")
    scan.paste(logo("github"), (1240, 1650))
    scan.paste(logo("nike"), (200, 3000))
    pick(page, scan)
    page.click("#open-cropper")
    drag(page, (0.49, 0.46), (0.54, 0.5))
    for _ in range(4):
        page.click("#zoom-in")
    handle = page.locator("[data-sides=es]").bounding_box()
    area = page.locator("#scan").bounding_box()
    assert area["width"] * 200 / 2480 > 150
    corner = (
        (handle["x"] + 6 - area["x"]) / area["width"],
        (handle["y"] + 6 - area["y"]) / area["height"],
    )
    drag(page, corner, (0.59, 0.535))
    page.click("#apply-crop")
    assert ids(page)[0] == "plain/github.png"
    page.locator(".open").first.click()
    assert page.locator("#pair .outline").first.bounding_box()["width"] > 100


def test_the_keyboard_alone_crops_ticks_and_opens_on_a_narrow_screen(page):
    page.set_viewport_size({"width": 360, "height": 700})
    pick(page, PAIR)
    page.locator("#open-cropper").focus()
    narrower, taller = ["Shift+ArrowLeft"] * 15, ["Shift+ArrowDown"] * 10
    for key in ["Enter", *narrower, *["ArrowRight"] * 25, *["ArrowUp"] * 5, *taller, "Enter"]:
        page.keyboard.press(key)
    assert ids(page)[0] == "plain/github.png"
    page.locator("#tick-page").focus()
    for key in ("Tab", "Space", "Tab", "Enter", "ArrowRight", "Escape"):
        page.keyboard.press(key)
    expect(page.locator(".open").nth(1)).to_be_focused()
    expect(page.locator("#listed")).to_have_text("1")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_filters_and_the_empty_and_error_states(page):
    pick(page, logo("github"))
    add_filter(page, "vienna", "")
    for value, where, text in (
        ("lion", "#error", "is no code"),
        ("29", "#empty", "No hits"),
        ("27", "#caveat", "No record has vienna=27. The nearest is vienna=26.01.01."),
        ("03.01", "#caveat", "21 lacking"),
    ):
        page.get_by_label("Value").fill(value)
        expect(page.locator(where)).to_contain_text(text)
    expect(page.locator("#status")).to_contain_text("of 20")
    page.click("#remove")
    page.fill("#words", "a cat")
    expect(page.locator("#error")).to_contain_text("reads no words")
    choose(page, b"%!PS-3.0")
    expect(page.locator("#error")).to_contain_text("The file is PostScript")


def test_several_collections_add_up_their_counts_and_hits(page):
    page.check("#collections [value=words]")
    expect(page.locator(".status .choice")).to_have_text(["dead39", "live1,141"])
    expect(page.locator(".class .choice", has=page.locator("[value='9']"))).to_have_text("91,127")
    page.fill("#name", "kwiksand")
    expect(page.locator(".card").first).to_contain_text("Name: sounds the same")
    expect(page.locator(".card").first).to_contain_text("in words")
    page.locator(".open", has_text="<i>Quick</i>").click()
    page.click("#viewer-search")
    expect(page.locator("#preview")).to_have_text("<i>Quick</i>")
    assert ids(page)[0] == "W/0"


@pytest.mark.parametrize("address", ["#name=kwiksand&in=words", "#id=twin.png&page=2"])
def test_a_search_by_name_or_stored_mark_has_a_link(page, browser, url, address):
    page.goto(url + address)
    page.check(".status [value=live]")
    expect(page.locator("#narrowing")).to_have_text("Status is live")
    with browser.new_context() as elsewhere:
        (other := elsewhere.new_page()).goto(page.url)
        assert ids(other) == ids(page)
        expect(other.locator(".status [value=live]")).to_be_checked()


def test_the_words_that_were_read_can_be_corrected(page, by_default, settings):
    shutil.copytree(by_default.home, settings.home)
    opened(settings).put([Mark("W1", "BRITEWATER"), Mark("W2", "ZEBRA")])
    with site(settings) as url:
        page.goto(url)
        expect(page.locator("#facts")).to_contain_text("22 marks")
        pick(page, named("shell", "Brightwater"))
        assert "W1" in ids(page)[:2]
        page.click("#correct")
        expect(page.locator("#name")).to_have_value("Brightwater")
        page.keyboard.type("zebra")
        assert "W2" in ids(page)[:2]
        pick(page, logo("nike"), "next.tif")
        expect(page.locator("#name")).to_have_value("")


def test_the_page_follows_the_systems_dark_mode(page):
    for scheme, light in (("light", True), ("dark", False)):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
        assert (int(colour[4:].split(",")[0]) > 128) == light


def test_the_token_is_asked_for_over_tls(page, described, tmp_path):
    certificate = trustme.CA().issue_cert("127.0.0.1")
    certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "tls.pem")
    with site(described, token="sesame", tls=tmp_path / "tls.pem") as url:
        page.goto(url)
        for token, prompt in (("guess", "asks for a token"), ("sesame", "was refused")):
            expect(page.locator("#login-message")).to_contain_text(prompt)
            page.fill("#token", token)
            page.keyboard.press("Enter")
        expect(page.locator("#facts")).to_contain_text("81 marks")
        pick(page, logo("github"))
        page.reload()
        expect(page.locator(".card img")).to_have_count(24)
        assert page.request.get(f"{url}api/v1/collections/default/thumbnails/00").status == 401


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
