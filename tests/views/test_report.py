import shutil
import time

import pytest
from cases import EXAMPLES, asked, cjrc
from playwright.sync_api import sync_playwright

import mrctools
from mrctools import Fact, Prediction
from mrctools.views.report import report_html


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a score's report, and afterwards checks that it raised nothing and fetched nothing."""
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))

    def open_report(score):
        (tmp_path / "report.html").write_text(report_html(score), "utf-8")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert not problems


def shown_ids(page):
    return page.locator("article .id").all_text_contents()


def test_questions_can_be_searched_and_filtered(show):
    page = show(mrctools.score(EXAMPLES / "pred_a.json", EXAMPLES / "cail2020.json"))
    assert "76.86" in page.inner_text("#metrics")
    page.click("#next")
    assert len(shown_ids(page)) == 10
    for kind, ids in {
        "type": ["2", "12", "21", "26"],
        "boundary": ["6", "16", "17", "22", "28"],
        "evidence": ["10", "14", "18", "19"],
        "number": ["1", "8"],
    }.items():
        page.select_option("#kind", kind)
        assert shown_ids(page) == ids
    page.click("#confusion tr:has(td:first-child:text-is('no')) td:nth-child(3) button")
    assert shown_ids(page) == ["2", "26"]
    page.fill("#search", "花店")
    assert shown_ids(page) == ["2"]


def test_markup_shows_as_typed_and_marks_count_code_points(show):
    context = "𠮷某</script><script>alert(1)</script><!--&times;。张三借款，李四担保。"
    gold = cjrc(
        (context, asked("<b>", ("张三借", context.index("张")), question="<img src=x>谁/*page.js*/？"))
    )
    page = show(mrctools.score([Prediction("<b>", "三借款", [Fact("", 4)])], gold))
    assert page.text_content("article .passage") == context
    assert (shown_ids(page), page.text_content("article h3")) == (["<b>"], "<img src=x>谁/*page.js*/？")
    marks = [
        "".join(page.locator(f"article .{name}").all_text_contents())
        for name in ("gold", "predicted", "gold-fact", "predicted-fact")
    ]
    assert marks == ["张三借", "三借款", "张三借款，", "李四担保。"]


def test_cjrc_dev_opens_within_two_seconds(show, data):
    page = show(mrctools.score(data / "cjrc/pred_made.json", data / "cjrc/dev.json"))
    times = []
    for _ in range(3):
        started = time.monotonic()
        page.reload()
        assert page.inner_text("#count") == "6,000 of 6,000 questions"
        times.append(time.monotonic() - started)
    assert min(times) < 2
