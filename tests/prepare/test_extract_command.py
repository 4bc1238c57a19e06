"""`extract` on files: the command, scoring its output, and the real data sets."""

import json
import subprocess
import sys

import pytest

import mrctools
from mrctools import Fact, Prediction
from mrctools.prepare.extract.registry import EXTRACTORS
from mrctools.scoring.metrics import PASSAGES

CLAUSES = ["经审理查明，", "今日天晴，", "李四到庭，", "双方相识多年，", "别无争议。", "张三借款五千元。"]
QUESTIONS = [
    ("张三借款多少元？", "五千元", [5]),
    ("张三向谁借款？", "李四", [2, 5]),
    ("张三是否借款？", "yes", [5]),
]


@pytest.fixture
def cases(save):
    context = [[CLAUSES[0], CLAUSES]]
    items = [
        {"_id": n, "context": context, "question": question, "answer": answer}
        | {"supporting_facts": [[CLAUSES[0], number] for number in facts]}
        for n, (question, answer, facts) in enumerate(QUESTIONS)
    ]
    return save("cases.json", items)


def test_the_command_reports_survival_beside_lead(cli, cases):
    arguments = ("extract", cases, "-o", "short.jsonl", "--method", "bleu4", "--max-length", 8)
    report = json.loads(cli(*arguments, "--json").stdout)
    assert (report["method"], report["unit"], report["shortened"], report["lost"]) == ("bleu4", "char", 3, 1)
    assert [(row["method"], row["answers"]["percent"]) for row in report["survival"]] == [
        ("bleu4", 50),
        ("lead", 0),
    ]
    assert [record.answer.lost for record in mrctools.load("short.jsonl")] == [False, True, False]
    assert "cuts away 1 answer" in cli(*arguments).stdout


def test_only_a_comparison_needs_no_output(cli, cases):
    assert "-o" in cli("extract", cases, code=2).stderr
    table = cli("extract", cases, "--compare").stdout
    assert all(table.count(f" {method} ") >= 4 for method in EXTRACTORS)


def test_the_input_is_not_overwritten(cli, cases):
    before = cases.read_bytes()
    cli("extract", cases, "-o", cases, code=2)
    assert cases.read_bytes() == before


def test_a_format_that_cannot_mark_lost_answers_is_named(cli, cases):
    result = cli("extract", cases, "-o", "short.json", "--to", "cail2020", "--max-length", 8)
    assert "cannot mark a lost answer" in result.stderr


def test_several_processes_write_the_same_bytes(cli, cases, tmp_path):
    for jobs in (1, 2):
        cli("extract", cases, "-o", f"{jobs}.jsonl", "--method", "ranked", "--max-length", 14, "--jobs", jobs)
    assert (tmp_path / "1.jsonl").read_bytes() == (tmp_path / "2.jsonl").read_bytes()


@pytest.mark.parametrize("command", ["extract", "stats"])
def test_a_forked_process_gives_the_same_bytes(cases, command):
    """In a process of its own, since one that has threads is never forked."""

    def printed(characters):
        program = f"from mrctools.prepare import batches; batches._CHARACTERS_WORTH_A_FORK = {characters}"
        options = ["-o", "-", "--max-length=14"] * (command == "extract")
        arguments = ["-c", f"{program}; from mrctools.cli import run; run()", command, str(cases), *options]
        done = subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return done.stdout, done.stderr

    assert printed(0) == printed(10**9)


def test_the_order_holds_across_chunks(cases, monkeypatch):
    whole = mrctools.extract(cases, max_length=8)
    monkeypatch.setattr("mrctools.prepare.batches._RECORDS_IN_A_CHUNK", 2)
    in_chunks = mrctools.extract(cases, max_length=8)
    assert (in_chunks.records, in_chunks.to_dict()) == (whole.records, whole.to_dict())


def predictions_on(records):
    """What a reader might say: each record's longest remaining sentence."""
    predictions = []
    for record in records:
        places = [
            (s, Fact(p.title, i, n)) for n, p in enumerate(record.passages) for i, s in enumerate(p.sentences)
        ]
        sentence, fact = max(places, key=lambda place: len(place[0]))
        predictions.append(Prediction(record.id, sentence, [fact]))
    return predictions


def assert_scores_alike(source, short, **settings):
    mrctools.extract(source, short, jobs=1, **settings)
    predictions = predictions_on(mrctools.load(short))
    original, extracted = (mrctools.score(predictions, gold).to_dict() for gold in (source, short))
    assert original["metrics"]["joint_f1"] > 0
    # Only the share of gold passages that the records hold may change.
    for key in ("metrics", "intervals"):
        assert extracted[key] | dict.fromkeys(PASSAGES) == original[key] | dict.fromkeys(PASSAGES)


@pytest.mark.parametrize("layout", ["cail2020", "cjrc"])
def test_predictions_score_the_same_against_either_gold(cases, tmp_path, layout):
    mrctools.convert(cases, tmp_path / "gold.json", to=layout)
    assert_scores_alike(tmp_path / "gold.json", tmp_path / "short.jsonl", max_length=8)


@pytest.mark.parametrize("name", ["cjrc/dev.json", "cail2020/train.json", "hotpotqa/distractor.json"])
def test_real_predictions_score_the_same_against_either_gold(data, tmp_path, name):
    settings = {"method": "lead", "max_length": 256, "unit": "char", "max_passages": 4}
    assert_scores_alike(data / name, tmp_path / "short.jsonl", **settings)


@pytest.mark.parametrize(
    ("name", "budget", "measure", "floor"),
    [
        ("cjrc/dev.json", {"max_length": 256}, "answers", 92),
        ("cail2020/train.json", {"max_length": 256}, "evidence", 85),
        ("hotpotqa/distractor.json", {"max_passages": 4}, "evidence_passages", 92),
    ],
)
def test_ranked_keeps_the_most_and_bleu4_more_than_lead_on_unseen_questions(
    data, name, budget, measure, floor
):
    test = mrctools.split(data / name).parts["test"].records
    kept = {
        row["method"]: row[measure]["percent"]
        for method in ("bleu4", "ranked")
        for row in mrctools.extract(test, method=method, jobs=1, **budget).to_dict()["survival"]
    }
    assert kept["lead"] < kept["bleu4"] < kept["ranked"]
    assert kept["ranked"] >= floor
