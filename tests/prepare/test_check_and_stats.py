import json

import pytest
from cases import EXAMPLES, asked, cjrc, listed

import mrctools


@pytest.mark.parametrize(
    ("data", "code", "severity"),
    [
        (cjrc(("被告张三。", asked("1", ("张三", 3)))), "wrong-offset", "error"),
        (cjrc(("被告张三。", asked("1", ("李四", 2)))), "answer-not-in-text", "error"),
        ([listed(1, "张三", [("T", 1), ("T", 9)])], "fact-points-nowhere", "error"),
        ([listed(1, "yes"), listed("1", "no")], "duplicate-id", "error"),
        (cjrc(("张三", asked("1", ("张三", 0), ("", -1)))), "references-disagree", "warning"),
        (cjrc(("张三", asked("1", ("张三", 0)) | {"is_impossible": "true"})), "impossible-flag", "warning"),
        ([listed(1, "yes", [("T", 9)], question="Is it?")], "fact-points-nowhere", "warning"),
        ([listed(1, "yes", [("T", 0), ("T", 0)])], "repeated-fact", "warning"),
        ([listed(1, "张三")], "answer-outside-evidence", "warning"),
    ],
)
def test_each_fault_has_a_code_a_count_and_an_example(cli, save, data, code, severity):
    result = cli("check", save("data.json", data), "--json", code=int(severity == "error"))
    (finding,) = json.loads(result.stdout)["findings"]
    assert (finding["code"], finding["severity"], finding["count"], finding["examples"]) == (
        code,
        severity,
        1,
        ["1"],
    )


@pytest.mark.parametrize("name", ["cjrc.json", "cail2020.json", "hotpotqa.json", "cases.csv"])
def test_the_examples_are_clean(name):
    assert mrctools.check(EXAMPLES / name).findings == []


def test_stats_counts_each_document_once(cli, save):
    data = cjrc(("张三借款。", asked("1", ("张三", 0)), asked("2", ("YES", -1))), ("款" * 595, asked("3")))
    (file,) = json.loads(cli("stats", save("data.json", data), "--json").stdout)["files"]
    assert (file["documents"], file["questions"], file["share_past_512"]) == (2, 3, 50)
    assert file["answer_types"] == {"span": 1, "unanswerable": 1, "yes": 1}
    assert file["lengths"]["context_characters"]["mean"] == 300
    assert file["lengths"]["question_words"]["max"] == 3
    assert "█" in cli("stats", "data.json").stdout
    assert r"mean context characters & 300.00 \\" in cli("stats", "data.json", "--format", "latex").stdout
