import json
import re
import shutil
from pathlib import Path

import pytest
from cases import EXAMPLES, asked, cjrc, listed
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
    """Opens a report, and afterwards checks that it raised nothing and fetched nothing."""
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))

    def open_report(result, address="", **options):
        (tmp_path / "report.html").write_text(report_html(result, **options), "utf-8")
        page.goto("about:blank")
        page.goto((tmp_path / "report.html").as_uri() + address)
        return page

    yield open_report
    page.close()
    assert not problems


def shown_ids(page):
    return page.locator("article .id").all_text_contents()


def marks(page, name):
    return page.locator(f"article .{name}").all_text_contents()


def content(result, **options):
    return json.loads(re.search(r'application/json">(.*)</script>', report_html(result, **options))[1])


def choose(page, key, value):
    page.select_option(f"select[name='{key}']", value)


PRED, OTHER, GOLD = (EXAMPLES / name for name in ("pred_a.json", "pred_b.json", "cail2020.json"))


@pytest.fixture(scope="module")
def example():
    return mrctools.score(PRED, GOLD)


def test_filters_from_the_tables_and_the_search_add_up(show, example):
    page = show(example)
    assert "76.86" in page.inner_text("#metrics")
    page.click("#kinds tr:has-text('wrong type') button")
    assert shown_ids(page) == ["2", "12", "21", "26"]
    page.click("#slices button:text-is('answer_type=no')")
    assert shown_ids(page) == ["2", "26"]
    page.fill("#search", "花店 借款")
    assert shown_ids(page) == ["2"]
    assert set(page.locator("article mark").all_text_contents()) == {"花店", "借款"}
    page.click("#clear")
    assert page.inner_text("#count") == "30 of 30 questions"


def test_the_search_ignores_the_width_of_a_character(show, example):
    page = show(example)
    for typed in ("１２０００", "12000"):
        page.fill("#search", typed)
        assert set(page.locator("article mark").all_text_contents()) == {"12000"}
    page.fill("#search", "到期后, ")
    assert set(page.locator("article mark").all_text_contents()) == {"到期后，"}
    page.fill("#search", "^[(\\")
    assert shown_ids(page) == []


def test_a_comparison_says_at_its_top_which_file_is_a_and_which_is_b(show):
    assert "a: pred_a.json; b: pred_b.json" in show(mrctools.compare(PRED, OTHER, GOLD)).inner_text("header")


def test_reload_back_and_a_link_show_what_the_address_says(show, example):
    page = show(example)
    page.click("#next")
    second = shown_ids(page)
    page.reload()
    assert (shown_ids(page), len(second)) == (second, 10)
    choose(page, "error", "type")
    page.type("#search", "花店")
    page.go_back()
    assert (page.input_value("#search"), shown_ids(page)) == ("", ["2", "12", "21", "26"])
    page.click("article a:text-is('21')")
    page.wait_for_selector("#count:text-is('1 of 30 questions')")
    link = page.url
    page.go_back()
    page.go_back()
    assert (page.input_value("select[name=error]"), shown_ids(page)) == ("", second)
    assert shown_ids(show(example, link[link.index("#") :])) == ["21"]
    assert page.locator("article").bounding_box()["y"] < page.viewport_size["height"]
    assert shown_ids(show(example, "#page=99&sort.slices=99&error=any")) != []


def test_the_keyboards_focus_follows_a_link_and_next(show, example):
    page = show(example)
    page.press("#slices button:text-is('answer_type=span')", "Enter")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") == "search"
    page.press("#clear", "Enter")
    page.press("#next", "Enter")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == shown_ids(page)[0]


def test_slices_are_sorted_by_any_column(show, example):
    page = show(example)
    for descending in (False, True):
        page.click("#slices th button:text-is('f1')")
        page.reload()
        values = list(
            map(float, page.locator("#slices td[data-label=f1] .figure > span").all_text_contents())
        )
        assert values == sorted(values, reverse=descending)
        assert values[0] != values[-1]


def test_an_id_is_found_first(show):
    gold = [listed(id, "张三", sentences=["2014年，", "张三借款。"]) for id in ("7", "12014", "2014")]
    assert shown_ids(show(mrctools.score({"7": "张三"}, gold), "#search=2014")) == ["2014", "12014", "7"]


def test_no_figure_is_cut_off_in_a_narrow_window(show, example):
    for result in (example, mrctools.compare(PRED, OTHER, GOLD), mrctools.leaderboard([PRED, OTHER], GOLD)):
        page = show(result)
        page.set_viewport_size({"width": 375, "height": 700})
        boxes = "[document.documentElement, ...document.querySelectorAll('.scroll')]"
        assert page.evaluate(f"{boxes}.filter((box) => box.scrollWidth > box.clientWidth).length") == 0


def test_marks_differ_in_shape_in_high_contrast(show, example):
    page = show(example)
    page.emulate_media(forced_colors="active")
    shapes = page.locator("#legend > span").evaluate_all(
        """(samples) => samples.map((sample) => getComputedStyle(sample))
            .map((s) => [s.outlineStyle, s.fontWeight, s.borderBottomStyle, s.textDecorationLine].join())"""
    )
    assert len({*shapes, "none,400,none,none"}) == 6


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


def test_far_apart_marks_are_both_in_view_and_the_rest_unfolds(show):
    context = "张三借款。" + "此处与本案无关，" * 400 + "李四担保。"
    page = show(mrctools.score({"1": "李四"}, cjrc((context, asked("1", ("张三", 0))))))
    assert page.locator(".passage").bounding_box()["height"] < 200
    assert (marks(page, "gold"), marks(page, "predicted")) == (["张三"], ["李四"])
    page.click(".fold")
    assert page.text_content(".passage") == context


@pytest.mark.parametrize(
    ("answer", "marked", "note"),
    [
        ("借款 4 0 万", ["借款40万"], "without regard to spaces"),
        ("张三、王五", ["张三", "王五"], "in 2 parts"),
        ("赵六", [], "not in the passages"),
        ("李四", ["李四"], ""),
    ],
)
def test_a_prediction_is_marked_or_said_to_be_absent(answer, marked, note):
    context = "张三借款40万，李四担保，王五见证。"
    gold = cjrc((context, asked("1", ("张三", 0), ("李四", 8))))
    *references, line = content(mrctools.score({"1": answer}, gold))["questions"][0]["lines"]
    assert [context[start:end] for _, start, end in line.get("spans", ())] == marked
    assert note in "".join(line.get("notes", ()))
    assert [reference["spans"] for reference in references] == [[[0, 0, 2]], [[0, 8, 10]]]


def test_facts_outside_the_passages_are_listed(show):
    gold = [listed("1", "张三", [("T", 1), ("未检索到", 2)])]
    page = show(mrctools.score([Prediction("1", "张三", [Fact("T", 1), Fact("T", 9)])], gold))
    assert marks(page, "note") == [
        f"Evidence outside the passages: {f}." for f in ("未检索到 sentence 2", "T sentence 9")
    ]


def test_the_table_of_types_agrees_with_the_errors_and_derived_evidence_is_called_so():
    mixed = asked("1", ("张三", 0), ("张三", 0), ("YES", -1))
    page = content(
        mrctools.score({"1": "yes", "2": "yes"}, cjrc(("张三借款。", mixed, asked("2", ("张三", 0)))))
    )
    tables = {table["id"]: table["rows"] for table in page["tables"]}
    assert [(row[0], row[1]["value"]) for row in tables["types"]] == [("span", 1), ("yes", 1)]
    assert [(row[0], row[1]["value"]) for row in tables["kinds"]] == [("wrong type", 1)]
    assert "derived evidence" in [sample[0] for sample in page["legend"]]


def test_a_failure_a_changed_number_and_the_confidence_are_shown(show):
    predictions = [Prediction("1", None), Prediction("2", "6000元", confidence=0.25)]
    page = show(mrctools.score(predictions, [listed("1", "unknown", []), listed("2", "5000元")]))
    failed, changed = page.locator("article").all_inner_texts()
    assert "(failed)" in failed
    assert "It has 6000元 where the reference has 5000元" in changed
    assert "confidence 0.25" in changed
    assert "failed" in page.inner_text("#types")
    assert "calibration error" in page.inner_text("#confidence")


def test_a_cleaned_answer_is_shown_with_what_the_model_wrote(show):
    page = show(mrctools.score({"1": "答案：张三"}, [listed("1", "张三")], clean=True))
    assert "Before cleaning: 答案：张三" in page.inner_text("article")


def test_a_comparison_marks_both_systems_and_filters_to_fixed_or_broken(show):
    result = mrctools.compare(PRED, OTHER, GOLD)
    page = show(result)
    for change, changes in (("fixed", result.fixed), ("broken", result.broken)):
        choose(page, "change", change)
        assert set(shown_ids(page)) == {each.id for each in changes} != set()
    page = show(
        mrctools.compare({"1": "李四"}, {"1": "张三"}, [listed("1", "张三", sentences=["张三和李四。"])])
    )
    ends = page.locator("[data-ends]").evaluate_all("(all) => all.map((m) => m.textContent + m.dataset.ends)")
    assert ends == ["张三b", "李四a"]


def test_a_leaderboard_draws_each_systems_interval(show, cli):
    result = mrctools.leaderboard({"<a>": PRED, "b": OTHER}, GOLD, metrics=["f1"])
    page = show(result)
    assert page.locator("td:first-child").all_text_contents() == ["b", "<a>"]
    drawn = [bar.bounding_box()["width"] for bar in page.locator(".range").all()]
    widths = [high - low for low, high in (system.intervals["f1"] for system in result.systems)]
    assert drawn[0] / drawn[1] == pytest.approx(widths[0] / widths[1], rel=0.01)
    cli("leaderboard", PRED, OTHER, GOLD, "--html", "board.html")
    assert str(EXAMPLES) not in Path("board.html").read_text("utf-8")


def test_the_annotators_report_shows_each_answer(show):
    page = show(mrctools.human(EXAMPLES / "annotators.csv"), "#agreement=texts")
    assert page.locator("dt, .answer").all_text_contents() == ["答案1", "半年后", "答案2", "约定半年后归还"]


def test_a_report_holds_no_path_and_on_request_no_passage(cli, save, tmp_path):
    secret = "不得外传的案情"
    gold = save("private/gold.json", [listed(id, "张三", [(secret, 3)], [secret, "张三。"]) for id in "12"])
    old, new = (save(f"{run}/pred.json", {"1": "张三" * 60 + secret}) for run in ("old", "new"))
    for command in (["score", old, gold], ["compare", "-a", old, "-b", new, gold]):
        cli(*command, "--html", "report.html", "--no-passages")
        html = Path("report.html").read_text("utf-8")
        assert [text for text in (secret, tmp_path.name, "private") if text in html] == []
    assert "a: old/pred.json; b: new/pred.json" in html


def test_6000_questions_open_and_filter_quickly(show, data):
    """By the browser's own processor time, which other work on the machine does not stretch."""
    page = show(mrctools.score(data / "cjrc/pred_made.json", data / "cjrc/dev.json"))
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def seconds():
        page.evaluate("document.body.offsetHeight")
        return {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}[
            "TaskDuration"
        ]

    page.reload()
    assert page.inner_text("#count") == "6,000 of 6,000 questions"
    assert 0 < seconds() < 1
    page.focus("#search")
    for values in ({"error": "any"}, {"search": "被告 借款"}):
        before = seconds()
        page.evaluate("narrow", values)
        assert 0 < seconds() - before < 0.1
