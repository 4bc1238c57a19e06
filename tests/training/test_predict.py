import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import mrctools
from mrctools.readers.synthetic import loans
from mrctools.training.sampling import sample_by_group

RECORDS = loans(30)


def test_a_reader_that_needs_no_training_predicts_with_no_folder(install, task, cli):
    install("untrained = plugins:Untrained")
    cli("predict", "dev.jsonl", "-o", "pred.json", "--reader", "untrained", "--set", "answer=no")
    assert mrctools.score("pred.json", "dev.jsonl").slices["answer_type"]["no"].metrics["em"] == 100
    refusal = cli("train", "train.jsonl", "--dev", "dev.jsonl", "-o", "m", "--reader", "untrained", code=2)
    assert "needs no training" in refusal.stderr


def test_a_reader_may_take_all_the_questions_at_once(install, task):
    install("whole = plugins:AllAtOnce")
    assert mrctools.predict(data=loans(600), output="p.json", reader="whole").warnings == ["600 for p.json"]


def test_a_reader_may_learn_with_no_save_and_load(install, task):
    install("majority = plugins:Majority")
    mrctools.train("train.jsonl", "dev.jsonl", "model", reader="majority")
    assert {each.answer for each in mrctools.predict("model", "dev.jsonl").predictions} == {"no"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dev.jsonl"], "Give MODEL_DIR and one INPUT"),
        (["model", "dev.jsonl", "--reader", "lexical"], "Give MODEL_DIR and one INPUT"),
        (["dev.jsonl", "--reader", "lexical"], "must be trained first"),
        (["dev.jsonl", "--reader", "lexical", "--sample", 0], "Give 1 or more"),
    ],
)
def test_it_takes_exactly_one_of_a_folder_and_a_reader(task, cli, arguments, message):
    assert message in cli("predict", *arguments, "-o", "pred.json", code=2).stderr


def test_a_folder_cannot_choose_a_reader_that_needs_no_training(install, task, cli):
    install("untrained = plugins:Untrained")
    mrctools.train("train.jsonl", "dev.jsonl", "model", reader="lexical")
    path = Path("model/manifest.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"reader": "untrained", "settings": {}}))
    assert "has no models" in cli("predict", "model", "dev.jsonl", "-o", "pred.json", code=2).stderr


@given(st.lists(st.integers(0, 9), min_size=1, max_size=30), st.integers(1, 35), st.integers(0, 9))
def test_a_sample_is_whole_groups_whatever_the_order_and_grows_by_adding(groups, count, seed):
    records = [
        replace(RECORDS[group], id=str(number), group=str(group)) for number, group in enumerate(groups)
    ]
    sample = sample_by_group(records, count, seed)
    assert len(sample) == min(count, len(records))
    whole, drawn = Counter(groups), Counter(groups[int(record.id)] for record in sample)
    assert sum(drawn[group] < whole[group] for group in drawn) <= 1
    assert sample_by_group(records[::-1], count, seed) == sample[::-1]
    assert {each.id for each in sample} <= {each.id for each in sample_by_group(records, count + 3, seed)}


def test_a_sample_is_not_confined_to_one_article(data):
    sample = sample_by_group(mrctools.load(data / "squad" / "dev_v1.json"), 200, 0)
    assert len({record.passages[0].title for record in sample}) > 15


def test_the_seed_draws_the_sample(install, task, cli):
    install("untrained = plugins:Untrained")
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        cli(
            "predict",
            "dev.jsonl",
            "-o",
            f"{name}.json",
            "--reader",
            "untrained",
            "--sample",
            5,
            "--seed",
            seed,
        )
    a, b, c = (Path(f"{name}.json").read_text() for name in "abc")
    assert a == b != c
    assert a.count("\n") == 5
