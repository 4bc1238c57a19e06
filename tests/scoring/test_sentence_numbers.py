import pytest

import mrctools
from mrctools import Fact, InputError, Prediction

CONTEXT = "民事判决书\n张三借款，李四担保。\n审判长 王某\n书记员 赵某"
TABLE = [{"id": "1", "context": CONTEXT, "question": "谁担保？", "answer": "李四", "evidence": "李四担保"}]
OLD, NEW = ([Prediction("1", "李四", [fact])] for fact in (Fact("", 1), Fact("\n", 2)))


def test_each_numbering_scores_against_its_own_and_is_refused_against_the_other(tmp_path):
    mrctools.convert(TABLE, tmp_path / "lists.json", to="cail2020")
    old_records, new_records = mrctools.load(TABLE, format="table-v1"), mrctools.load(TABLE)
    for gold in (TABLE, new_records, tmp_path / "lists.json"):
        assert mrctools.score(NEW, gold).metrics["sp_f1"] == 100
        with pytest.raises(InputError, match="--from table-v1"):
            mrctools.score(OLD, gold)
    assert mrctools.score(OLD, TABLE, format="table-v1").metrics["sp_f1"] == 100
    assert mrctools.score(OLD, old_records).metrics["sp_f1"] == 100
    with pytest.raises(InputError, match="Score against the table itself"):
        mrctools.score(NEW, old_records)


@pytest.mark.parametrize("evidence", [[2], ["李四担保"]])
def test_bare_numbers_and_quotes_follow_the_lines(evidence):
    assert (
        mrctools.score([{"id": "1", "answer": "李四", "evidence": evidence}], TABLE).metrics["sp_f1"] == 100
    )


def test_a_baseline_saved_with_the_old_numbers_still_gates_the_answers():
    saved = mrctools.score(OLD, TABLE, format="table-v1").to_dict() | {"version": 1}
    assert mrctools.gate(NEW, TABLE, baseline=saved, max_drop={"f1": 0})
    assert not mrctools.gate({"1": "王某"}, TABLE, baseline=saved, max_drop={"f1": 0})
    with pytest.raises(InputError, match="line break"):
        mrctools.gate(NEW, TABLE, baseline=saved, max_drop={"sp_f1": 0})
    with pytest.raises(InputError, match="other gold"):
        mrctools.gate(NEW, [TABLE[0] | {"answer": "张三"}], baseline=saved, max_drop={"f1": 0})
