"""The report in a real browser."""

import shutil

import pytest

from confaudit.report.html import render_report
from tests.report.audits import build_audit, build_finding, get_full_page

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

FIND_ILLEGIBLE_CHART_TEXT = """[...document.querySelectorAll('svg text')].filter(text => {
    const box = text.getBoundingClientRect(), chart = text.ownerSVGElement.getBoundingClientRect();
    const size = parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
    return box.width && (size < 10 || box.left < chart.left - 1 || box.right > chart.right + 1);
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_report(browser, tmp_path):
    """Open a page from a file. A console message or a request for anything else fails the test."""
    path, page, errors = tmp_path / "report.html", browser.new_page(), []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.on("request", lambda request: request.url == path.as_uri() or errors.append(request.url))

    def open_page(html, width):
        path.write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert errors == []


@pytest.mark.parametrize("width", [1280, 768, 375])
def test_report_has_no_overflow_or_illegible_chart_text(open_report, width):
    page = open_report(get_full_page(confidential=True).html, width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(FIND_ILLEGIBLE_CHART_TEXT) == []


@pytest.mark.parametrize("width", [1280, 375])
def test_long_subject_causes_no_horizontal_overflow(open_report, width):
    page = open_report(
        render_report(build_audit(build_finding("ac_bias", "association", "name" * 60))), width
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_summary_fits_first_screen_and_csv_downloads(open_report):
    page = open_report(get_full_page().html, 1280)
    answers = page.locator(".answers").bounding_box()
    assert answers["y"] + answers["height"] < 900
    with page.expect_download() as download:
        page.get_by_role("link", name="area-chairs.csv").click()
    assert "ac_bias,famous" in download.value.path().read_text()


def test_earlier_venues_are_collapsed_except_in_print(open_report):
    page = open_report(get_full_page().html, 1280)
    visibility_script = "document.querySelector('#agreement-2').checkVisibility()"
    assert not page.evaluate(visibility_script)
    page.emulate_media(media="print")
    assert page.evaluate(visibility_script)
