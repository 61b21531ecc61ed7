"""The main job in a stock Firefox, which Playwright cannot drive."""

import re
import shutil

import pypdfium2
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.pictures import named

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
DRIVER = shutil.which("geckodriver")


@pytest.mark.skipif(not (FIREFOX and DRIVER), reason="Firefox or geckodriver is not installed")
def test_search_crop_shortlist_reload_and_report(url, tmp_path):
    named("github", "Elsewhere").save(tmp_path / "query.png")
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path))
    options.set_preference("pdfjs.disabled", True)
    with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as firefox:
        firefox.implicitly_wait(30)

        def find(selector):
            return firefox.find_element(By.CSS_SELECTOR, selector)

        firefox.get(url)
        find("#facts:not([hidden])")
        find("#file").send_keys(str(tmp_path / "query.png"))
        find("#preview img").click()
        width = find("#scan").size["width"]
        dragging = webdriver.ActionChains(firefox)
        dragging.drag_and_drop_by_offset(find("[data-sides=e]"), -width // 2, 0).perform()
        find("#apply-crop").click()
        find(".card input").click()
        find("#show-shortlist").click()
        find(".entry textarea").send_keys("Too close to file")
        firefox.refresh()
        assert "github.png" in find(".entry:has(.tag) .name").text
        find("[data-format=pdf]").click()
        report = tmp_path / "lookalike-report.pdf"
        WebDriverWait(firefox, 30).until(lambda _: report.exists() and report.stat().st_size)
    text = pypdfium2.PdfDocument(report)[0].get_textpage().get_text_range()
    assert "Too close to file" in text
    right = re.search(r"crop 0.1, 0.1, (\S+), 0.9", text)[1]
    assert float(right) == pytest.approx(0.4, abs=0.01)
