import json
from collections import Counter

import pytest

import mrctools


@pytest.mark.parametrize("number", range(12))
def test_scores_match_the_official_scripts(data, tmp_path, number):
    case = json.loads((data / "expected.json").read_text("utf-8"))[number]
    mrctools.convert(data / case["gold"], tmp_path / "gold.jsonl")
    results = [
        mrctools.score(data / case["pred"], gold) for gold in (data / case["gold"], tmp_path / "gold.jsonl")
    ]
    for result in results:
        assert result.rules == case["rules"]
        assert {metric: result.metrics[metric] for metric in case["metrics"]} == pytest.approx(
            case["metrics"], abs=1e-9, rel=0
        )
    assert (results[0].signature, results[0].groups) == (results[1].signature, results[1].groups)


def test_cjrcs_human_score_is_the_published_one(data):
    result = mrctools.human(data / "cjrc/dev.json")
    rows = [result, *result.slices["domain"].values()]
    assert [(round(r.metrics["em"], 1), round(r.metrics["f1"], 1)) for r in rows] == [
        (76.8, 92.2),
        (82.2, 93.6),
        (71.4, 90.8),
    ]


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("cjrc/dev.json", "cjrc"),
        ("cjrc/train_sample.json", "cjrc"),
        ("cail2020/train.json", "cail2020"),
        ("cail2021/train_small.json", "cail2021"),
        ("hotpotqa/distractor.json", "hotpotqa"),
        ("qangaroo/wikihop_dev.json", "qangaroo"),
    ],
)
def test_an_official_file_comes_back_as_the_same_value(data, tmp_path, name, format):
    mrctools.convert(data / name, tmp_path / "ours.jsonl")
    mrctools.convert(tmp_path / "ours.jsonl", tmp_path / "back.json", to=format)
    assert json.loads((tmp_path / "back.json").read_bytes()) == json.loads((data / name).read_bytes())


@pytest.mark.parametrize(
    ("name", "twins"), [("cjrc/dev.json", 14), ("cail2020/train.json", 330), ("hotpotqa/distractor.json", 0)]
)
def test_splits_are_even_balanced_and_free_of_leaks(data, name, twins):
    result = mrctools.split(data / name)
    parts = list(result.parts.values())
    total = sum(part.make_up.questions for part in parts)
    types = sum((part.make_up.answer_types for part in parts), Counter())
    assert result.near_duplicates == twins
    assert [part.make_up.questions / total for part in parts] == pytest.approx([0.6, 0.2, 0.2], abs=0.002)
    for part in parts:
        for kind, count in types.items():
            assert part.make_up.answer_types[kind] / part.make_up.questions == pytest.approx(
                count / total, abs=0.01
            )
    assert mrctools.check([part.records for part in parts]).passed


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("cjrc/dev.json", {"references-disagree": 251, "impossible-flag": 169}),
        ("cail2020/train.json", {"repeated-fact": 29, "answer-outside-evidence": 38}),
        ("hotpotqa/fullwiki.json", {"fact-points-nowhere": 485}),
    ],
)
def test_check_finds_the_known_quirks_and_passes(data, name, counts):
    result = mrctools.check(data / name)
    assert {finding.code: finding.count for finding in result.findings}.items() >= counts.items()
    assert result.passed


@pytest.mark.parametrize("number", range(9))
def test_runs_match_their_published_scores(data, cli, number):
    case = json.loads((data / "expected_runs.json").read_text("utf-8"))[number]
    files = [data / name for name in (case["pred"], case["gold"]) if name]
    result = json.loads(cli("score", *files, *case.get("options", ()), "--json").stdout)
    assert result["rules"] == case["rules"]
    assert {m: result["metrics"][m] for m in case["metrics"]} == pytest.approx(
        case["metrics"], abs=1e-9, rel=0
    )


def test_a_run_that_ends_inside_its_reasoning_has_failed(data):
    result = mrctools.score(
        data / "runs/longbench_cut_off.jsonl", gold_field="answers", rules="squad", clean=True
    )
    assert (result.failed, result.metrics["f1"]) == (200, 0)
