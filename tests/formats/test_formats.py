import json

import pytest
from cases import EXAMPLES, asked, cjrc, listed
from openpyxl import Workbook

import mrctools
from mrctools import InputError, Prediction
from mrctools.formats.submissions import write_predictions

MILL = "Ida built the mill. It stands in Brill."
SQUAD = {
    "version": "1.1",
    "data": [
        {"title": "Mill", "paragraphs": [{"context": MILL, "qas": [asked("1", ("Ida", 0), question="Who?")]}]}
    ],
}
PARTS = [{"text": "张三", "answer_start": 0}, {"text": "李四", "answer_start": 5}]
CAIL2021 = {
    "data": [
        {
            "caseid": "1",
            "paragraphs": [
                {
                    "context": "张三借款，李四担保。",
                    "qas": [{"id": 1, "question": "被告是谁？", "answers": [PARTS]}],
                }
            ],
        }
    ]
}
DUREADER = [
    {
        "question_id": 1,
        "question": "怎么起诉",
        "question_type": "DESCRIPTION",
        "documents": [{"title": "起诉", "paragraphs": ["先写诉状。", "再立案。"]}],
        "answers": ["写诉状后去立案"],
    }
]
BOOLQ = [{"question": "is it a mill", "passage": MILL, "idx": 1, "label": True}]
WIKIHOP = [
    {
        "id": "1",
        "query": "located_in mill",
        "supports": [MILL],
        "candidates": ["brill", "senn"],
        "answer": "brill",
    }
]
FORMATS = [
    ("squad", "squad", SQUAD, "Ida"),
    ("cjrc", "cjrc", cjrc(("张三借款。", asked("1", ("YES", -1)))), "yes"),
    ("cail2021", "cjrc", CAIL2021, "张三李四"),
    ("cail2020", "cail2020", [listed(1, "unknown", [])], ""),
    ("dureader", "dureader", DUREADER, "写诉状后 去立案"),
    ("boolq", "accuracy", BOOLQ, "yes"),
    ("qangaroo", "accuracy", WIKIHOP, "Brill"),
]


@pytest.mark.parametrize(("name", "rules", "data", "answer"), FORMATS)
def test_each_format_is_recognised_scored_and_written_back(tmp_path, name, rules, data, answer):
    records = mrctools.load(data)
    assert (records[0].dataset, records[0].rules) == (name, rules)
    write_predictions([Prediction("1", answer)], records, tmp_path / "pred.json", to=name)
    for gold in (data, records):
        result = mrctools.score(tmp_path / "pred.json", gold)
        assert result.metrics[result.headline] == pytest.approx(100)
    mrctools.convert(records, tmp_path / "back.json", to=name)
    text = (tmp_path / "back.json").read_text("utf-8")
    assert ([json.loads(text)] if name in ("dureader", "boolq") else json.loads(text)) == data


def test_hugging_face_layouts_give_the_same_questions():
    flat = {
        "id": "1",
        "title": "Mill",
        "context": MILL,
        "question": "Who?",
        "answers": {"text": ["Ida"], "answer_start": [0]},
    }
    columns = {
        "id": "1",
        "question": "Who?",
        "answer": "Ida",
        "context": {"title": ["T"], "sentences": [[MILL]]},
    }
    columns["supporting_facts"] = {"title": ["T"], "sent_id": [0]}
    for theirs, official in (
        ([flat], SQUAD),
        ([columns], [listed("1", "Ida", sentences=[MILL], question="Who?")]),
    ):
        (a,), (b,) = mrctools.load(theirs), mrctools.load(official)
        assert (a.passages, a.answers, a.evidence, a.group, a.rules) == (
            b.passages,
            b.answers,
            b.evidence,
            b.group,
            b.rules,
        )


def test_a_blind_cjrc_file_is_unlabelled_not_unanswerable():
    data = cjrc(("张三借款。", asked("1") | {"is_impossible": ""}), domain="")
    assert mrctools.load(data)[0].answers is None


def test_a_look_alike_without_ids_is_numbered_and_repeated_titles_resolve():
    item = {
        "question": "Who?",
        "answer": "b",
        "context": [["T", ["a"]], ["T", ["a", " b"]]],
        "supporting_facts": [["T", 1]],
    }
    result = mrctools.convert([item, item])
    assert [(record.id, record.evidence[0].passage) for record in result.records] == [("0", 1), ("1", 1)]
    assert "numbered" in result.warnings[0]


def test_a_table_keeps_ids_as_text_and_makes_slices_and_evidence():
    first, second, third, *_ = mrctools.load(EXAMPLES / "cases.csv")
    assert (first.id, first.rules, first.slices[0].name) == ("0001", "cail2020", "court")
    assert [record.answer.type for record in (first, second, third)] == ["span", "no", "unanswerable"]
    assert ([fact.sentence for fact in second.evidence], second.evidence_source) == ([2, 5], "annotated")
    answers = {"0001": "50000元", "0002": "否", "0003": ""}
    assert mrctools.score(answers, EXAMPLES / "cases.csv", only_predicted=True).metrics["em"] == 100


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_table_survives_a_spreadsheet(tmp_path, name):
    rows = [
        {"id": "0012", "context": "=1+1，张三借款。", "question": "-谁？", "answer": "张三", "法院": "@云溪"}
    ]
    mrctools.convert(rows, tmp_path / name)
    assert mrctools.load(tmp_path / name) == mrctools.load(rows)
    assert b",=1" not in (tmp_path / name).read_bytes()


def test_chinese_headers_below_a_title_and_a_merged_judgment(tmp_path):
    book = Workbook()
    for row in (
        ["一月标注"],
        ["编号", "判决书", "问题", "答案"],
        [12, "张三借款。", "谁？", "张三"],
        [13, None, "借了吗？", "是"],
    ):
        book.active.append(row)
    book.active["A3"].number_format = "0000"
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "cases.xlsx")
    records = mrctools.load(tmp_path / "cases.xlsx")
    assert [(r.id, r.passages[0].text, r.answer.type) for r in records] == [
        ("0012", "张三借款。", "span"),
        ("13", "张三借款。", "yes"),
    ]


def test_content_that_leaves_the_format_open_asks_for_it():
    items = [listed(1, "yes"), listed(2, "yes", question="Is it?")]
    with pytest.raises(InputError, match="--from"):
        mrctools.load(items)
    assert {record.rules for record in mrctools.load(items, format="cail2020")} == {"cail2020"}
