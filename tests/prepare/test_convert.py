import json

import datasets
import jsonschema
import pandas as pd
import pytest
from cases import EXAMPLES, asked, cjrc, listed
from hypothesis import given
from hypothesis import strategies as st

import mrctools
from mrctools import Fact, InputError, Span
from mrctools.text.sentences import clauses

TEXT = st.text('张三𠮷５ a,，。"\\\r\n\u2028&;', min_size=1, max_size=20)
EXTRA = st.dictionaries(
    st.sampled_from(["note", "备注"]), st.none() | st.integers(0, 9) | TEXT | st.lists(TEXT, max_size=2)
)


def only(data):
    (record,) = mrctools.convert(data).records
    return record


@pytest.mark.parametrize(
    ("context", "text", "given", "start"),
    [
        ("被告张三。", "张三", 3, 2),
        ("𠮷某借款5000元。", "5000元", 5, 4),
        ("张三说，李四见张三", "张三", 6, 7),
    ],
)
def test_a_wrong_offset_moves_to_the_nearest_occurrence(context, text, given, start):
    result = mrctools.convert(cjrc((context, asked("1", (text, given)))))
    assert result.records[0].answer.spans == [Span(0, start, start + len(text))]
    assert result.moved_offsets == 1
    assert "moved" in result.warnings[0]


@pytest.mark.parametrize(("given", "start"), [("3", 3), (3.0, 3), (None, 0)])
def test_offsets_are_read_as_tools_write_them(given, start):
    assert only(cjrc(("张三见张三", asked("1", ("张三", given))))).answer.spans[0].start == start


def test_a_fact_is_never_matched_loosely():
    item = listed(1, "yes", [("Ed Wood", 0)], question="Is it?") | {
        "context": [["Ed Wood (film)", ["A film."]]]
    }
    assert only([item]).evidence == [Fact("Ed Wood", 0, None)]


def test_a_span_is_located_inside_the_evidence():
    assert only([listed(1, "张三", [("T", 1)], ["张三到庭。", "张三借款。"])]).answer.spans == [Span(0, 5, 7)]


def test_thousands_separators_do_not_cut_a_clause():
    assert clauses("被告欠款62,432.70元,已还3，000元。") == ["被告欠款62,432.70元,", "已还3，000元。"]


def test_evidence_follows_the_offset_and_is_not_invented_for_yes_and_no():
    data = cjrc(("张三到庭。张三借款。", asked("1", ("张三", 0)), asked("2", ("YES", -1)), asked("3")))
    found = [(record.evidence, record.evidence_source) for record in mrctools.load(data)]
    assert found == [([Fact("", 0, 0)], "offset"), (None, None), ([], "offset")]


def round_trip(folder, value, format):
    mrctools.convert(value, folder / "ours.jsonl")
    mrctools.convert(folder / "ours.jsonl", folder / "back.json", to=format)
    return json.loads((folder / "back.json").read_bytes())


@given(TEXT, TEXT, EXTRA)
def test_cjrc_comes_back_with_every_field(tmp_path_factory, before, answer, extra):
    data = cjrc((before + answer, asked("7_2", (answer, len(before)), ("NO", -1)) | extra, asked(3))) | extra
    data["data"][0] |= extra
    assert round_trip(tmp_path_factory.getbasetemp(), data, "cjrc") == data


@given(
    st.lists(TEXT, min_size=1, max_size=3),
    TEXT,
    EXTRA,
    st.sampled_from([("cail2020", "谁？"), ("hotpotqa", "Who?")]),
)
def test_context_lists_come_back_with_every_field(tmp_path_factory, sentences, answer, extra, kind):
    facts = [("T", 0), ("T", 0), ("U", 7)]
    data = [listed(1, answer, facts, [kind[1] * 200, *sentences], kind[1], **extra)]
    assert round_trip(tmp_path_factory.getbasetemp(), data, kind[0]) == data


def test_writing_another_format_says_what_it_cannot_hold(cli, tmp_path):
    result = cli("convert", EXAMPLES / "cjrc.json", "--to", "cail2020", "-o", "out.json")
    assert "more than one reference" in result.stderr
    assert "The rules change from cjrc" in result.stderr
    items = json.loads((tmp_path / "out.json").read_bytes())
    assert [item["answer"] for item in items[:3]] == ["50000元", "no", "unknown"]
    assert items[0]["supporting_facts"] == [[items[0]["context"][0][0], 2]]


def test_pooled_files_with_the_same_ids_lose_nothing(save):
    paths = [
        save("a.json", [listed(1, "张三")]),
        save("x/b.json", [listed(1, "李四")]),
        save("y/b.json", [listed(1, "王五")]),
    ]
    records = mrctools.convert(paths).records
    assert len({record.id for record in records}) == 3
    assert records[0].id == "a/1"
    assert [record.source_id for record in records] == ["1"] * 3


def test_datasets_and_pandas_read_a_file_that_starts_with_10_mb_of_no_labels(save, tmp_path):
    blind = [{"_id": f"b{i}", "question": "Who?", "context": [["T", ["word " * 2200]]]} for i in range(1000)]
    path = tmp_path / "pooled.jsonl"
    mrctools.convert([save("blind.json", blind), EXAMPLES / "cjrc.json"], path)
    loaded = datasets.Dataset.from_json(str(path), features=mrctools.features(), cache_dir=str(tmp_path))
    frame = pd.read_json(path, lines=True, dtype=False)
    assert loaded[1019]["id"] == frame["id"][1019] == "7_2"
    assert mrctools.load(loaded) == mrctools.load(frame) == mrctools.load(path)


def test_records_pass_through_parquet_datasets_and_frames(tmp_path):
    records = mrctools.load([EXAMPLES / "cjrc.json", EXAMPLES / "hotpotqa.json"])
    mrctools.convert(records, tmp_path / "out.parquet")
    for form in (tmp_path / "out.parquet", mrctools.to_dataset(records), mrctools.to_frame(records)):
        assert mrctools.load(form) == records


def test_records_follow_the_json_schema_and_a_newer_version_is_refused(tmp_path):
    mrctools.convert(EXAMPLES / "cjrc.json", tmp_path / "out.jsonl")
    record = json.loads((tmp_path / "out.jsonl").read_text("utf-8").splitlines()[0])
    jsonschema.validate(record, mrctools.json_schema())
    with pytest.raises(InputError, match="version 3"):
        mrctools.load([record | {"version": 3, "new_field": 1}])
