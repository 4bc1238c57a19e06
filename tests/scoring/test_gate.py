import json
from xml.etree import ElementTree

import pytest
from cases import EXAMPLES, asked, cjrc, graded, listed

import mrctools


@pytest.fixture
def files(cli, save, tmp_path):
    """Of 40 questions, now.json has 16 right, old.json 17 and best.json all. saved.json scores old.json."""
    gold, predictions = graded(40)
    save("gold.json", gold)
    for name, right in (("now", 16), ("old", 17), ("best", 40)):
        save(f"{name}.json", predictions(range(right)))
    (tmp_path / "saved.json").write_text(cli("score", "old.json", "gold.json", "--json").stdout, "utf-8")
    return "now.json", "gold.json"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("--min f1=40", 0),
        ("--min f1=40.01", 1),
        ("--min f1=10 --min f1=50 --min f1=20", 1),
        ("--min answer_type=span:em=41", 1),
        ("--min span:em=40", 0),
        ("--baseline saved.json --max-drop f1=2.5", 0),
        ("--baseline saved.json --max-drop span:f1=2.4", 1),
        ("--baseline now.json --max-drop f1=0", 0),
        ("--baseline old.json --max-drop f1=0.5", 1),
        ("--baseline old.json --max-drop f1=0.5 --significant", 0),
        ("--baseline best.json --max-drop f1=0.5 --significant", 1),
    ],
)
def test_conditions_decide_the_exit_code(cli, files, arguments, code):
    assert ("FAIL" in cli("gate", *files, *arguments.split(), code=code).stdout) == bool(code)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "no condition"),
        ("--min f1=0.7", "0 to 100"),
        ("--min f1=nan", "0 to 100"),
        ("--min f1=-inf", "0 to 100"),
        ("--min f1", "METRIC=NUMBER"),
        ("--min jointf1=40", "Did you mean joint_f1"),
        ("--min joint_f1=40", "holds no evidence"),
        ("--min number_em=40", "null"),
        ("--min criminal:f1=40", "no data"),
        ("--min false_answer_rate=5", "Use --max"),
        ("--max f1=50", "Use --min"),
        ("--max-drop f1=1", "--baseline"),
        ("--min f1=10 --baseline old.json", "No condition uses the baseline"),
        ("--baseline saved.json --max-drop f1=9 --significant", "prediction file"),
        ("--baseline saved.json --max-drop f1=9 --rules cjrc", "cail2020 rules"),
        ("--baseline saved.json --max-drop f1=9 --clean", "--clean"),
        ("--min f1=10 --only-predicted", "No such option"),
    ],
)
def test_what_cannot_be_decided_exits_2(cli, files, arguments, cause):
    assert cause in cli("gate", *files, *arguments.split(), code=2).stderr


def test_an_empty_slice_is_no_data(cli, save):
    gold = save("gold.json", cjrc(("张三", asked("1", ("张三", 0)))))
    assert (
        "no data" in cli("gate", save("p.json", {"1": "张三"}), gold, "--min", "criminal:f1=1", code=2).stderr
    )


def test_missing_predictions_fail_unless_allowed(cli, save, files):
    few = save("few.json", {str(i): "张三" for i in range(38)})
    assert "--allow-missing 0" in cli("gate", few, "gold.json", "--min", "f1=10", code=1).stdout
    cli("gate", few, "gold.json", "--min", "f1=10", "--allow-missing", 2)
    failing = save("failing.json", {str(i): "张三" if i else None for i in range(40)})
    assert "FAIL" in cli("gate", failing, "gold.json", "--min", "f1=10", code=1).stdout
    against = ["--baseline", failing, "--max-drop", "f1=0"]
    assert "too easy" in cli("gate", "best.json", "gold.json", *against, code=2).stderr


def test_gold_in_place_of_predictions_does_not_pass(cli, files):
    cli("convert", "gold.json", "-o", "gold.jsonl")
    assert "not predictions" in cli("gate", "gold.jsonl", "gold.jsonl", "--min", "f1=10", code=2).stderr


def test_a_baseline_survives_conversion_of_the_gold_but_not_a_change(cli, save, files, tmp_path):
    against = ["--baseline", "saved.json", "--max-drop", "f1=5"]
    cli("convert", "gold.json", "-o", "gold.jsonl")
    cli("gate", "now.json", "gold.jsonl", *against)
    other = save("other.json", [*graded(39)[0], listed(39, "李四")])
    assert "other gold" in cli("gate", "now.json", other, *against, code=2).stderr
    saved = json.loads((tmp_path / "saved.json").read_text("utf-8"))
    save("saved.json", saved | {"metrics": {"f1": float("nan")}})
    assert "NaN" in cli("gate", *files, *against, code=2).stderr
    save("saved.json", saved | {"version": 3})
    assert "Upgrade" in cli("gate", *files, *against, code=2).stderr


def test_a_rise_in_false_answers_is_a_drop():
    gold = [listed(i, "unknown", []) for i in range(2)]
    careful, rash = {"0": "", "1": ""}, {"0": "", "1": "张三"}
    assert not mrctools.gate(
        rash, gold, baseline=mrctools.score(careful, gold), max_drop={"false_answer_rate": 10}
    )
    assert mrctools.gate(
        careful, gold, baseline=rash, max_drop={"false_answer_rate": 0}, max={"false_answer_rate": 0}
    )


def test_settings_come_from_the_nearest_pyproject(cli, files, tmp_path, monkeypatch):
    settings = tmp_path / "pyproject.toml"
    settings.write_text(
        '[tool.mrctools.gate]\nmin = {f1 = 45}\nbaseline = "saved.json"\nmax-drop = {"span:em" = 3}\n',
        "utf-8-sig",
    )
    (tmp_path / "below").mkdir()
    (tmp_path / "below/pyproject.toml").write_text("[tool.ruff]\nline-length = 80")
    monkeypatch.chdir(tmp_path / "below")
    paths = [f"../{name}" for name in files]
    cli("gate", *paths, code=1)
    cli("gate", *paths, "--min", "em=10", "--config", "pyproject.toml", code=2)
    cli("gate", *paths, "--min", "em=10", code=1)
    cli("gate", *paths, "--min", "f1=10")
    for text, cause in [
        ("[tool.mrctools.gate]\nmax_drop = {f1 = 1}", "Did you mean max-drop"),
        ("[tool.mrctools.gates]\nmin = {f1 = 99}", "Did you mean [tool.mrctools.gate]"),
        ("[tool.mrctool.gate]\nmin = {f1 = 99}", "Did you mean [tool.mrctools.gate]"),
        ("[tool.mrctools.gate]\nmin = {f1 = nan}", "0 to 100"),
        ("[tool.mrctools.gate]\nmin = 3", "Expected"),
        ("[tool", "not valid TOML"),
    ]:
        settings.write_text(text)
        assert cause in cli("gate", *paths, "--min", "em=10", code=2).stderr


def test_junit_and_the_summary_report_each_condition(cli, tmp_path):
    conditions = ["--min", "f1=50", "--baseline", EXAMPLES / "pred_b.json", "--max-drop", "em=1"]
    outputs = ["--junit", "gate.xml", "--summary", "gate.md"]
    cli("gate", EXAMPLES / "pred_a.json", EXAMPLES / "cail2020.json", *conditions, *outputs, code=1)
    suite = ElementTree.parse(tmp_path / "gate.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert [case.get("name") for case in suite.findall("testcase[failure]")] == ["--max-drop em=1"]
    summary = (tmp_path / "gate.md").read_text("utf-8")
    assert "| FAIL | --max-drop em=1 |" in summary
    assert "Broken: 7 questions" in summary


def test_grown_gold_is_compared_on_what_the_baseline_covers():
    gold, predictions = graded(50)
    old = dict(list(predictions(range(20)).items())[:40])
    # Ten new questions, all right, must not hide that one old answer broke.
    worse = mrctools.gate(predictions([*range(19), *range(40, 50)]), gold, baseline=old, max_drop={"em": 1})
    [outcome] = worse.outcomes
    assert (worse.passed, worse.new, outcome.questions, outcome.value, outcome.baseline) == (
        False,
        10,
        40,
        47.5,
        50,
    )
    assert [change.id for change in worse.broken] == ["19"]
    assert mrctools.gate(predictions(range(20)), gold, baseline=old, max_drop={"em": 0, "span:f1": 0})
    lacking = {id: answer for id, answer in predictions(range(20)).items() if id != "0"}
    assert not mrctools.gate(lacking, gold, baseline=old, max_drop={"em": 1}, allow_missing=1)


def test_a_baseline_of_version_1_gates_what_kept_its_meaning(cli, save):
    saved = mrctools.score(EXAMPLES / "pred_a.json", EXAMPLES / "cail2020.json").to_dict() | {"version": 1}
    arguments = [
        "gate",
        EXAMPLES / "pred_a.json",
        EXAMPLES / "cail2020.json",
        "--baseline",
        save("old.json", saved),
    ]
    cli(*arguments, "--max-drop", "joint_f1=0", "--max-drop", "false_answer_rate=0")
    assert "another meaning" in cli(*arguments, "--max-drop", "number_em=50", code=2).stderr
    save("old.json", saved | {"flags": ["clean"]})
    assert "rules have changed" in cli(*arguments, "--max-drop", "f1=50", "--clean", code=2).stderr


def cited(right, bare=()):
    """Predictions for `graded(4)`, with right evidence but on the `bare` questions."""
    return [
        {"id": i, "answer": "张三" if i in right else "李四", "evidence": None if i in bare else [["T", 0]]}
        for i in range(4)
    ]


def test_margins_are_the_distance_to_each_limit():
    gold = [*graded(4)[0], listed(4, "unknown", [])]
    now, old = ([*cited(right), {"id": 4, "answer": ""}] for right in ({0}, {0, 1}))
    verdict = mrctools.gate(
        now, gold, min={"em": 30}, max={"false_answer_rate": 5}, baseline=old, max_drop={"em": 15}
    )
    assert [outcome.margin for outcome in verdict.outcomes] == pytest.approx([10, 5, -5])


def test_missing_evidence_counts_only_where_a_condition_needs_it():
    gold, whole, partial = graded(4)[0], cited({0}), cited({0}, bare={3})
    assert mrctools.gate(partial, gold, min={"em": 1, "f1": 1})
    assert mrctools.gate([whole, partial], gold, min={"em": 1, "sp_f1": 1}).missing == 1
    failing = [*whole[:3], {"id": 3, "answer": None}]
    for earlier, metric in ((partial, "sp_f1"), (failing, "f1"), (whole[:3], "f1")):
        with pytest.raises(mrctools.InputError, match="too easy"):
            mrctools.gate(whole, gold, baseline=mrctools.score(earlier, gold), max_drop={metric: 0})
    assert mrctools.gate(whole, gold, baseline=mrctools.score(partial, gold), max_drop={"f1": 0})


def test_a_saved_baseline_needs_the_same_slice_and_may_be_cleaned():
    gold = [item | {"type": "ab"[i % 2]} for i, item in enumerate(graded(4)[0])]
    saved = mrctools.score(cited({0}), gold, clean=True)
    assert mrctools.gate(cited({0}), gold, baseline=saved, max_drop={"type=a:f1": 0}, clean=True)
    gold[1]["type"] = "a"
    with pytest.raises(mrctools.InputError, match="has no type=a:f1"):
        mrctools.gate(cited({0}), gold, baseline=saved, max_drop={"type=a:f1": 0}, clean=True)
    del gold[3]["type"]
    assert "blank on 1 question," in mrctools.gate(cited({0}), gold, min={"type=a:f1": 1}).warnings[0]


def test_a_rate_over_its_limit_fails_by_the_distance():
    verdict = mrctools.gate({"1": "张三"}, [listed(1, "unknown", [])], max={"false_answer_rate": 30})
    assert (verdict.passed, verdict.outcomes[0].margin) == (False, -70)
