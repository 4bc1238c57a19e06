"""Splitting data that has grown, and splitting into a folder that is in use."""

import json
import random

import pytest
from cases import EXAMPLES, ROOT, listed
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

import mrctools
from mrctools import InputError


def text(seed):
    return "".join(random.Random(seed).choices([chr(0x4E00 + n) for n in range(500)], k=100))


def items(numbers, shift=0):
    return [listed(n + shift, "yes", sentences=[text(n)]) for n in numbers]


def parts_of(result):
    return {r.passages[0].text: name for name, part in result.parts.items() for r in part.records}


@given(
    st.integers(3, 30),
    st.integers(0, 30),
    st.sampled_from(["6:2:2", "8:2"]),
    st.sampled_from(["mrc", "cjrc", "table"]),
)
def test_keep_leaves_every_member_in_place_whatever_its_id(tmp_path_factory, old, new, ratio, to):
    folder = tmp_path_factory.mktemp("earlier")
    mrctools.split(items(range(old)), folder, ratio=ratio, to=to)
    before = parts_of(mrctools.split(items(range(old)), ratio=ratio))
    result = mrctools.split(items(range(old + new), shift=1), keep=folder, seed=5)
    assert parts_of(result).items() >= before.items()
    assert (result.kept.stayed, result.kept.new, result.kept.moves) == (old, new, [])
    for name, weight in result.settings["ratio"].items():
        share = weight / sum(result.settings["ratio"].values())
        assert result.parts[name].make_up.questions == pytest.approx(share * (old + new), abs=1.5)


def test_keep_repairs_anyones_split_by_moving_towards_train(cli, save):
    excerpt = listed("excerpt", "yes", sentences=[text(0)[:75]])
    files = [
        save("theirs/train.json", items(range(6))),
        save("theirs/dev.json", [*items([6, 7]), excerpt]),
        save("theirs/test.json", [*items([8, 9]), *items([7], shift=100)]),
    ]
    assert "split --keep" in cli("check", *files, code=1).stdout
    shown = cli("split", *files, "--keep", "theirs", "-o", "ours").stdout
    assert "excerpt" in shown.partition("Moved")[2]
    kept = json.loads(cli("split", *files, "--keep", "theirs", "-o", "ours", "--json").stdout)["kept"]
    assert kept["moves"] == [
        {"id": "excerpt", "from": "dev", "to": "train"},
        {"id": "107", "from": "test", "to": "dev"},
    ]
    cli("check", "ours/train.jsonl", "ours/dev.jsonl", "ours/test.jsonl")


def test_a_new_text_that_ties_two_parts_moves_the_later_one(tmp_path):
    mrctools.split(items(range(10)), tmp_path)
    first = {part: context for context, part in parts_of(mrctools.split(items(range(10)))).items()}
    both = listed("appeal", "yes", sentences=[first["train"] + first["test"]])
    result = mrctools.split([*items(range(10)), both], tmp_path, keep=tmp_path)
    assert [(move.source, move.target) for move in result.kept.moves] == [("test", "train")]


def test_a_corrected_judgment_is_not_new(tmp_path):
    mrctools.split(items(range(20)), tmp_path)
    before = parts_of(mrctools.split(items(range(20))))
    result = mrctools.split(
        [listed(n, "yes", sentences=[text(n) + "完"]) for n in range(20)], keep=tmp_path, seed=1
    )
    assert {context[:-1]: part for context, part in parts_of(result).items()} == before
    assert "lacks 20 questions" in result.warnings[0]


def test_keep_takes_a_split_of_the_first_release():
    released = ROOT / "tests/released/0.1.0"
    result = mrctools.split(released / "cail2020.json", keep=released / "splits", seed=3)
    for name, part in result.parts.items():
        earlier = mrctools.load(released / f"splits/{name}.jsonl")
        assert [record.id for record in part.records] == [record.id for record in earlier]


def test_keep_needs_a_split_and_a_share_for_each_of_its_parts(tmp_path):
    with pytest.raises(InputError, match="holds no split"):
        mrctools.split(items(range(9)), keep=tmp_path)
    mrctools.split(items(range(9)), tmp_path)
    with pytest.raises(InputError, match="has a dev part"):
        mrctools.split(items(range(9)), keep=tmp_path, ratio="8:2")


@pytest.mark.parametrize("name", ["cjrc/dev.json", "cail2020/train.json"])
def test_five_percent_more_data_moves_few_questions_and_none_from_train_to_test(data, name):
    records = mrctools.convert(data / name).records
    before, after = (
        {record.id: name for name, part in mrctools.split(some).parts.items() for record in part.records}
        for some in (records[: len(records) * 20 // 21], records)
    )
    moves = [(part, after[id]) for id, part in before.items() if part != after[id]]
    assert len(moves) < 0.02 * len(before)
    assert ("train", "test") not in moves


def test_case_55_a_part_that_was_edited_is_not_replaced(cli, tmp_path):
    cli("split", EXAMPLES / "cjrc.json", "-o", "parts")
    test = tmp_path / "parts/test.jsonl"
    test.write_bytes(edited := test.read_bytes().partition(b"\n")[2])
    assert "was edited since" in cli("split", EXAMPLES / "cjrc.json", "-o", "parts", code=2).stderr
    assert test.read_bytes() == edited


def test_case_55_two_splits_never_write_at_once(cli, tmp_path):
    cli("split", EXAMPLES / "cjrc.json", "-o", "parts")
    before = (tmp_path / "parts/test.jsonl").read_bytes()
    with FileLock(tmp_path / "parts/.mrctools.lock"):
        assert (
            "another split" in cli("split", EXAMPLES / "cjrc.json", "-o", "parts", "--seed", 1, code=2).stderr
        )
    assert (tmp_path / "parts/test.jsonl").read_bytes() == before
