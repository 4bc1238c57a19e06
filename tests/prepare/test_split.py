import hashlib
import json
import random
from itertools import combinations

import numpy as np
import pytest
from cases import EXAMPLES, asked, cjrc, listed
from hypothesis import given
from hypothesis import strategies as st

import mrctools
from mrctools import InputError


def judgment(seed, length=400):
    return "".join(random.Random(seed).choices("原告被借款元年月日合同利息支付法院认为证据", k=length))


def members(result):
    return {name: {record.id for record in part.records} for name, part in result.parts.items()}


@given(st.randoms(use_true_random=False), st.integers(0, 9))
def test_a_judgment_filed_twice_stays_in_one_part_in_any_order(shuffler, seed):
    judgments = [(judgment(n), asked(f"{n}a"), asked(f"{n}b", ("YES", -1))) for n in range(4)]
    judgments += [(f"{name}{judgment(9)}", asked(name)) for name in ("张三", "李四")]
    expected = members(mrctools.split(cjrc(*judgments), seed=seed))
    shuffler.shuffle(judgments)
    assert members(mrctools.split(cjrc(*judgments), seed=seed)) == expected
    assert [len(ids) for ids in expected.values()] == [6, 2, 2]
    assert any({"张三", "李四"} <= ids for ids in expected.values())


@given(st.lists(st.integers(0, 12), min_size=1, max_size=40), st.sampled_from(["6:2:2", "0.9:0.1", "1:0:1"]))
def test_a_split_is_a_partition_with_no_shared_context(contexts, ratio):
    items = [listed(i, "yes", sentences=[judgment(n, 30)]) for i, n in enumerate([20, 21, 22, *contexts])]
    parts = [part.records for part in mrctools.split(items, ratio=ratio).parts.values()]
    assert all(parts)
    assert sorted(int(record.id) for part in parts for record in part) == list(range(len(items)))
    for first, second in combinations(parts, 2):
        assert {r.passages[0].text for r in first}.isdisjoint(r.passages[0].text for r in second)


def test_questions_that_share_only_some_passages_are_not_twins():
    shared = [[f"T{n}", [judgment(n)]] for n in range(9)]
    items = [
        listed(i, "yes", question=f"Is it {i}?") | {"context": [*shared, ["own", [str(i)]]]} for i in range(5)
    ]
    assert [len(ids) for ids in members(mrctools.split(items)).values()] == [3, 1, 1]


def test_the_members_for_a_seed_are_fixed():
    parts = members(mrctools.split(EXAMPLES / "cjrc.json"))
    assert {id.split("_")[0] for id in parts["test"]} == {"3", "4"}
    assert members(mrctools.split(EXAMPLES / "cjrc.json", seed=1)) != parts


def test_a_users_own_field_keeps_questions_together():
    items = [listed(i, "yes", court=f"court {i % 3}") for i in range(12)]
    parts = members(mrctools.split(items, group_by="court"))
    assert all(len({int(id) % 3 for id in ids}) == 1 for ids in parts.values())
    with pytest.raises(InputError, match="Did you mean court"):
        mrctools.split(items, group_by="courts")


def test_the_manifest_holds_hashes_and_counts_and_the_output_passes_check(cli, tmp_path):
    cli("split", EXAMPLES / "cjrc.json", "-o", "parts", "--to", "cjrc")
    manifest = json.loads((tmp_path / "parts/manifest.json").read_text("utf-8"))
    assert (
        manifest["inputs"][0]["sha256"] == hashlib.sha256((EXAMPLES / "cjrc.json").read_bytes()).hexdigest()
    )
    paths = [tmp_path / "parts" / part["file"] for part in manifest["parts"].values()]
    for path, part in zip(paths, manifest["parts"].values(), strict=True):
        assert part["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
        assert part["questions"] == len(mrctools.load(path))
    assert "No context is shared" in cli("check", *paths).stdout


def test_a_new_split_leaves_no_part_of_the_earlier_one(cli, tmp_path):
    cli("split", EXAMPLES / "cjrc.json", "-o", "parts")
    cli("split", EXAMPLES / "cjrc.json", "-o", "parts", "--ratio", "8:2")
    assert sorted(path.name for path in (tmp_path / "parts").iterdir()) == [
        "manifest.json",
        "test.jsonl",
        "train.jsonl",
    ]
    assert "is also an input" in cli("split", "parts/train.jsonl", "-o", "parts", code=2).stderr


@pytest.mark.parametrize("ratio", ["6", "6:2:1:1", "a:b", "1:0:0", "-1:2:2", "nan:1"])
def test_a_ratio_that_does_not_divide_is_refused(ratio):
    with pytest.raises(InputError, match="does not divide"):
        mrctools.split(EXAMPLES / "cjrc.json", ratio=ratio)


def test_too_few_groups_are_refused():
    with pytest.raises(InputError, match="1 group"):
        mrctools.split(cjrc(("张三", asked("1", ("张三", 0)), asked("2"), asked("3"))))


def test_check_finds_shared_and_nearly_shared_contexts(cli, save):
    train = save("train.json", [listed(n, "yes", sentences=[judgment(n)]) for n in range(3)])
    test = save(
        "test.json",
        cjrc(
            (judgment(0), asked("a", ("NO", -1))), ("某" + judgment(1), asked("b")), (judgment(7), asked("c"))
        ),
    )
    findings = json.loads(cli("check", train, test, "--json", code=1).stdout)["findings"]
    assert [(f["code"], f["examples"]) for f in findings] == [
        ("shared-context", ["a"]),
        ("near-duplicate", ["b"]),
    ]


def test_other_punctuation_and_line_breaks_do_not_hide_a_twin():
    pieces = [judgment(n, 9) for n in range(30)]
    copies = [[listed(1, "yes", sentences=[mark.join(pieces)])] for mark in ("，", ",\n")]
    assert [finding.code for finding in mrctools.check(copies).findings] == ["near-duplicate"]


@pytest.mark.parametrize(
    ("to", "name"), [("cjrc", "a.json"), ("cail2020", "a.json"), ("dureader", "a.json"), ("table", "a.csv")]
)
def test_groups_survive_extraction_into_any_format(tmp_path, to, name):
    mrctools.extract(
        EXAMPLES / "cjrc.json", tmp_path / name, to=to, method="ranked", max_length=20, unit="char"
    )
    groups = [
        [r.group for r in mrctools.convert(path).records]
        for path in (tmp_path / name, EXAMPLES / "cjrc.json")
    ]
    assert groups[0] == groups[1]
    assert mrctools.score({"1_1": "x"}, tmp_path / name).groups == 10


def test_a_users_own_file_is_not_overwritten(cli, save):
    save("own/train.jsonl", [{"mine": 1}])
    assert "would be lost" in cli("split", EXAMPLES / "cjrc.json", "-o", "own", code=2).stderr


def test_a_kept_group_does_not_hide_a_shared_text():
    kept = [listed(n, "yes", sentences=[judgment(n)], mrctools_group="kept") for n in range(2)]
    others = [listed(f"own{n}", "yes", sentences=[judgment(n)]) for n in range(1, 5)]
    groups = {r.id: r.group for part in mrctools.split(kept + others).parts.values() for r in part.records}
    assert groups["0"] == groups["1"] == groups["own1"]


def test_a_seed_is_any_whole_number_and_nothing_else(tmp_path):
    data = EXAMPLES / "cjrc.json"
    plain = mrctools.split(data, tmp_path / "plain", seed=3)
    assert mrctools.split(data, tmp_path / "numpy", seed=np.int64(3)).manifest() == plain.manifest()
    for seed in (3.0, None):
        with pytest.raises(InputError, match="whole number"):
            mrctools.split(data, seed=seed)


@pytest.mark.parametrize("name", ["-", "file.txt"])
def test_the_output_must_be_a_folder(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file.txt").write_text("kept")
    with pytest.raises(InputError, match="is not a folder"):
        mrctools.split(EXAMPLES / "cjrc.json", name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]
