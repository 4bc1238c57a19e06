import json
from pathlib import Path

import pytest
from cases import EXAMPLES
from openpyxl import load_workbook

import mrctools

TABLE = EXAMPLES / "annotators.csv"


def test_the_disagreements_are_settled_in_excel_and_read_back(cli):
    cli("score", "--human", TABLE, "--disagreements", "settle.xlsx")
    book = load_workbook("settle.xlsx")
    assert [row[:4] for row in book.active.values] == [
        ("id", "question", "answer_of_答案1", "answer_of_答案2"),
        ("2", "约定何时归还？", "半年后", "约定半年后归还"),
        ("5", "邬某是否退还了赃物？", "unknown", "no"),
    ]
    book.active["E2"] = "半年后"
    book.save("settle.xlsx")
    records = mrctools.load([TABLE, "settle.xlsx"])
    answers = {record.id: [answer.text for answer in record.answers] for record in records}
    assert (len(answers), answers["2"], answers["5"]) == (5, ["半年后"], ["unknown", "no"])
    assert not any(record.slices for record in records)


def test_each_files_answer_is_shown_under_its_name(cli):
    for name, answer in (("王", "张三"), ("李", "张三借款")):
        Path(f"{name}.csv").write_text(f"id,context,question,answer\n1,张三借款。,谁？,{answer}\n", "utf-8")
    printed = cli("score", "--human", "王.csv", "李.csv", "--per-question", "rows.jsonl", "--json").stdout
    assert round(json.loads(printed)["metrics"]["f1"], 2) == 66.67
    row = json.loads(Path("rows.jsonl").read_text("utf-8"))
    assert (row["answer_of_王"], row["answer_of_李"], row["agreed"]) == ("张三", "张三借款", False)
    assert "prediction" not in row


def row(first, second=None):
    return {"id": "1", "context": "船停在白沙港。", "question": "停在哪里？", "answer1": first} | (
        {"answer2": second} if second else {}
    )


@pytest.mark.parametrize("converted", [None, "gold.jsonl", "gold.csv"])
def test_one_persons_list_is_not_several_annotators(tmp_path, converted):
    def gold(*answers):
        rows = [row(*answers)]
        return mrctools.convert(rows, tmp_path / converted).output if converted else rows

    with pytest.raises(mrctools.InputError, match="one person's answer"):
        mrctools.human(gold(["白沙港", "白沙"]))
    # A list that agrees with itself earns nothing against the other person.
    assert mrctools.human(gold(["白沙港", "白沙"], "船")).metrics["f1"] == 0
    assert mrctools.human(gold(["白沙港", "白沙"], "白沙")).metrics["em"] == 50
    same = mrctools.human(gold(["白沙港", "白沙"], ["白沙港", "白沙"]))
    assert (same.metrics["em"], same.disagreements()) == (100, [])


def test_aliases_are_not_annotators():
    answer = {"value": "Dunby", "aliases": ["Dunby Town"], "normalized_aliases": ["dunby", "dunby town"]}
    with pytest.raises(mrctools.InputError, match="aliases"):
        mrctools.human([{"question_id": "1", "question": "Where?", "answer": answer}])
