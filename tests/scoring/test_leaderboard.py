import csv
import io
import json
import random
import shutil
import subprocess
from itertools import combinations

import pytest
from cases import EXAMPLES, asked, cjrc, graded, listed
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

import mrctools
from mrctools import Fact, InputError, Prediction
from mrctools.scoring.pairwise import holm
from mrctools.scoring.systems import systems_of

GOLD, PREDICTIONS = graded(60, group_size=3)
SYSTEMS = {
    "weak": PREDICTIONS(range(0, 60, 6)),
    "best": [PREDICTIONS(range(50)), PREDICTIONS(range(1, 53))],
    "close": PREDICTIONS(range(10, 57)),
    "half": PREDICTIONS(range(0, 60, 2)),
}


def test_the_marks_are_compares_tests_with_holms_correction_over_all_pairs():
    result = mrctools.leaderboard(SYSTEMS, GOLD).to_dict()["systems"]
    names = [system["name"] for system in result]
    assert names == ["best", "close", "half", "weak"]
    raw = [mrctools.compare(SYSTEMS[a], SYSTEMS[b], GOLD).metrics["f1"].p for a, b in combinations(names, 2)]
    assert [s["p_against_best"] for s in result[1:]] == pytest.approx(
        multipletests(raw, method="holm")[1][:3]
    )
    assert [(s["best"], s["tied_with_best"]) for s in result] == [
        (True, True),
        (False, True),
        *[(False, False)] * 2,
    ]
    alone = mrctools.score(SYSTEMS["best"], GOLD)
    assert (result[0]["metrics"], result[0]["intervals"], result[0]["seeds"]) == (
        alone.metrics,
        alone.intervals,
        2,
    )


def test_a_baseline_is_tested_against_each():
    systems = mrctools.leaderboard(SYSTEMS, GOLD, baseline="close", metrics="em").to_dict()["systems"]
    others = [system for system in systems if system["name"] != "close"]
    changes = [mrctools.compare(SYSTEMS["close"], SYSTEMS[s["name"]], GOLD).metrics["em"] for s in others]
    assert [s["against_baseline"]["difference"] for s in others] == [change.difference for change in changes]
    adjusted = multipletests([change.p for change in changes], method="holm")[1]
    assert [s["against_baseline"]["p"] for s in others] == pytest.approx(adjusted)
    assert [s["differs_from_baseline"] for s in systems] == [False, None, True, True]


@settings(max_examples=8)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_is_statsmodels(p_values):
    adjusted = holm(dict(enumerate(p_values)))
    assert [adjusted[i] for i in range(len(p_values))] == pytest.approx(
        multipletests(p_values, method="holm")[1]
    )


def test_ten_equal_systems_are_rarely_told_apart():
    items, predictions = graded(120, group_size=3)
    gold, dice, trials, false_marks = mrctools.load_gold(items), random.Random(0), 300, 0

    def system(ease):
        # A system is better or worse on a whole judgment, so its questions are not independent.
        luck = [dice.uniform(-0.25, 0.25) for _ in ease]
        return predictions({i for i in range(120) if dice.random() < ease[i // 3] + luck[i // 3]})

    for _ in range(trials):
        ease = [dice.uniform(0.3, 0.7) for _ in range(40)]
        board = mrctools.leaderboard({str(n): system(ease) for n in range(10)}, gold, metrics="f1")
        false_marks += not all(each.tied_with_best for each in board.systems)
    assert false_marks <= 0.06 * trials


def test_lower_is_better_where_the_metric_says_so():
    files = {name: EXAMPLES / f"pred_{name}.json" for name in "ab"}
    ranked = mrctools.leaderboard(files, EXAMPLES / "cail2020.json", metrics="false_answer_rate").systems
    assert ranked[0].metrics["false_answer_rate"] < ranked[1].metrics["false_answer_rate"]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["r/gpt-3.5.json.gz", "r/gpt-4.json.gz"], ["gpt-3.5", "gpt-4"]),
        (["r/a/x/pred.json", "r/b/x/pred.json"], ["a", "b"]),
        (["pred_bert_dev.jsonl", "pred_ernie_dev.csv"], ["bert", "ernie"]),
        (["pred_model_6.json", "pred_model_9.json"], ["model_6", "model_9"]),
        (["pred.json", "pred_2.json"], ["pred", "pred_2"]),
        (["a=1.json", "b.json", "a=2.json"], ["a", "b"]),
    ],
)
def test_names_are_what_differs(paths, names):
    assert list(systems_of(paths)) == names


def test_different_questions_are_never_ranked_in_silence(cli, save):
    full = PREDICTIONS(range(60))
    files = (
        save("full.json", full),
        save("sample.json", dict(list(full.items())[:30])),
        save("gold.json", GOLD),
    )
    assert "--only-predicted" in cli("leaderboard", *files, code=2).stderr
    assert "30 questions" in cli("leaderboard", *files, "--only-predicted").stdout
    assert (
        "different questions" in cli("leaderboard", *files, "--allow-missing", 30, "--format", "latex").stdout
    )
    save("sample.json", dict(list(full.items())[1:]))
    assert "Missing" in cli("leaderboard", *files).stdout
    assert "leaderboard" in cli("score", *files).stdout


def test_a_config_gives_systems_by_data_sets(cli):
    def table(style):
        return cli("leaderboard", "--config", EXAMPLES / "table.toml", "--format", style).stdout

    baseline, ours = csv.DictReader(io.StringIO(table("csv")))
    expected = mrctools.score(EXAMPLES / "pred_hotpotqa.json", EXAMPLES / "hotpotqa.json").metrics["f1"]
    assert (baseline["HotpotQA f1"], float(ours["HotpotQA f1"])) == ("", expected)
    assert "| - | - |" in table("markdown")
    assert r"\multicolumn{3}{c}{CAIL2020}" in table("latex")
    assert "examples" not in table("latex")
    document = json.loads(cli("leaderboard", "--config", EXAMPLES / "table.toml", "--json").stdout)
    assert [len(each["systems"]) for each in document["datasets"]] == [2, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[datasets.A]\ngold = "g"\n[systems.x]\nB = "p"', "no data set"),
        ('[datasets.A]\ngolds = "g"\n[systems.x]\nA = "p"', "golds"),
        ('[datasets.A]\ngold = "g"\n[systems.gpt-3.5]\nA = "p"', "in quotes"),
    ],
)
def test_a_faulty_config_names_its_fault(tmp_path, text, cause):
    (tmp_path / "table.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        mrctools.leaderboard(config=tmp_path / "table.toml")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(cli, tmp_path):
    hostile = r"[a]_&%#$\input{x}~^"
    files = [
        f"{hostile}={EXAMPLES / 'pred_a.json'}",
        f"*b={EXAMPLES / 'pred_b.json'}",
        EXAMPLES / "cail2020.json",
    ]
    tables = [
        cli("leaderboard", *arguments, "--format", "latex").stdout
        for arguments in (["--config", EXAMPLES / "table.toml"], [*files, "--baseline", hostile])
    ]
    assert all(r"\textbf{" in table and "Holm" in table and "gold:6b4bdead" in table for table in tables)
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([preamble, *tables, r"\end{document}"]), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:]


def test_the_joint_score_ranks_only_if_every_system_has_an_official_one():
    def ranked_by(gold, *cites):
        runs = [[Prediction("1", "张三", [Fact("T", 0)] if cite else None)] for cite in cites]
        result = mrctools.leaderboard(dict(zip("ab", runs, strict=True)), gold).to_dict()
        return result["ranked_by"], "sp_f1" in result["systems"][0]["standings"], result["signature"][-4:]

    annotated, derived = [listed(1, "张三")], cjrc(("张三借款。", asked("1", ("张三", 0))))
    assert ranked_by(annotated, True, True) == ("joint_f1", True, "ated")
    assert ranked_by(annotated, True, False) == ("f1", True, "ated")
    assert ranked_by(derived, True, True)[0] == "f1"
    systems = {"a": [Prediction("1", "张三", [])], "b": {"1": "张三"}}
    assert mrctools.leaderboard(systems, annotated, metrics=["f1", "sp_f1"]).boards[0].metrics == [
        "f1",
        "sp_f1",
    ]
    with pytest.raises(InputError, match="b has no sp_f1"):
        mrctools.leaderboard(systems, annotated, metrics="sp_f1")


def test_an_even_table_has_no_warning_and_states_its_level():
    result = mrctools.leaderboard(
        {"seed-0": SYSTEMS["weak"], "b": SYSTEMS["half"]}, GOLD, baseline="b"
    ).to_dict()
    assert (result["warnings"], result["test"]["confidence"]) == ([], 95)
    assert (
        "seeds of one"
        in mrctools.leaderboard(dict.fromkeys(["seed-0", "seed-1"], SYSTEMS["weak"]), GOLD).warnings[0]
    )


def test_two_groups_are_enough_for_a_test():
    gold, predictions = graded(2)
    assert (
        mrctools.leaderboard({"a": predictions({0, 1}), "b": predictions(())}, gold).to_dict()["systems"][1][
            "p_against_best"
        ]
        == 0.5
    )


def test_a_config_stands_alone_and_takes_a_baseline():
    assert mrctools.leaderboard(config=EXAMPLES / "table.toml", baseline="Ours").baseline == "Ours"
    with pytest.raises(InputError, match="alone"):
        mrctools.leaderboard(SYSTEMS, config=EXAMPLES / "table.toml")
