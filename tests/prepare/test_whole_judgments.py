"""Long judgments through `extract`, `split` and `predict`."""

import json
import random

import pytest
from cases import ROOT, listed
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import mrctools
from mrctools import Answer, InputError, Passage, Record, Span
from mrctools.prepare.extract import extract_records
from mrctools.prepare.extract.offsets import source_spans
from mrctools.readers.synthetic import loans
from mrctools.spans import span_text
from mrctools.text.sentences import sentences_by_line

HEAD = "青禾县人民法院\n民事判决书\n原告：岑某，住青禾县柳岸镇。\n被告：邬某，住青禾县石桥村。\n"
BODY = [f"被告的第{n}份证据是复印件，原告的意见是不予认可。\n" for n in range(200)]
TAIL = "本院认为，借贷关系成立。\n案件受理费320元，由被告负担。\n审判员：蒲某\n书记员：甄某"
JUDGMENT = HEAD + "".join(BODY) + TAIL
ASKED = {
    "被告的住处是哪里？": "石桥村",
    "原告是谁？": "岑某",
    "案件的受理费是多少？": "320元",
    "书记员是谁？": "甄某",
}


def on_the_judgment(in_paragraphs):
    sentences = sentences_by_line(JUDGMENT, True)
    starts = [0, *(n + 1 for n, sentence in enumerate(sentences) if sentence.endswith("\n"))]
    passages = [Passage("", sentences, starts if in_paragraphs else [])]
    return [
        Record(
            id=question,
            dataset="own",
            rules="cjrc",
            question=question,
            passages=passages,
            answers=[Answer("span", text, [Span(0, at := JUDGMENT.index(text), at + len(text))])],
        )
        for question, text in ASKED.items()
    ]


@pytest.mark.parametrize("in_paragraphs", [False, True])
def test_bleu4_and_the_default_keep_what_truncation_keeps_and_more(in_paragraphs):
    records = on_the_judgment(in_paragraphs)
    lost = {method: mrctools.extract(records, method=method).lost for method in ("lead", "bleu4")}
    default = mrctools.extract(records)
    assert (lost, default.chosen.method, default.lost) == ({"lead": 2, "bleu4": 0}, "ranked", 0)


def test_ranked_keeps_88_percent_of_the_answers_in_real_text(data, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from long_judgments import lengthened

    long = list(lengthened(mrctools.split(data / "cjrc/dev.json").parts["test"].records))
    assert mrctools.extract(long, jobs=1).to_dict()["survival"][0]["answers"]["percent"] >= 88


@given(st.sampled_from(["lead", "ranked"]), st.lists(st.integers(1, 200), min_size=1, max_size=2), st.data())
def test_a_span_leads_back_to_the_original_after_any_cuts(method, lengths, data):
    original = short = on_the_judgment(False)[2]
    for length in lengths:
        (short,) = extract_records([short], method=method, max_length=length)
    text = short.passages[0].text
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    found = source_spans(short, [Span(0, start, end)])
    assert "".join(span_text(original.passages, span) for span in found) == text[start:end]
    if not short.answer.lost:
        assert source_spans(short, short.answer.spans) == original.answer.spans


def test_offsets_that_do_not_fit_the_sentences_are_refused():
    with pytest.raises(InputError, match="source_offsets"):
        mrctools.load([replace(on_the_judgment(False)[0], source_offsets=[[0]])])


def test_predict_points_into_its_input_and_into_the_original(cli, tmp_path):
    records = loans(60)
    mrctools.train(records[:40], records[40:], tmp_path / "model", reader="lexical", allow_overlap=True)
    filler = ["今日天晴，", "并无他事。"] * 400
    long = [
        replace(record.unlabelled(), passages=[Passage("", filler + record.passages[0].sentences + filler)])
        for record in records[40:]
    ]
    mrctools.convert(long, tmp_path / "long.jsonl")
    # The second budget still leaves more than the reader is used to, so `predict` cuts again.
    for name, length in (("long", None), ("short", 100), ("half", 3000)):
        if length:
            cli("extract", "long.jsonl", "-o", f"{name}.jsonl", "--max-length", length)
        cli("predict", "model", f"{name}.jsonl", "-o", "pred.jsonl")
        lines = map(json.loads, (tmp_path / "pred.jsonl").read_text("utf-8").splitlines())
        rows = [
            row for row in zip(lines, mrctools.load(f"{name}.jsonl"), long, strict=True) if row[0]["spans"]
        ]
        assert rows
        for line, given_record, original in rows:
            assert ("source_spans" in line) == bool(length)
            for spans, record in (
                (line["spans"], given_record),
                (line.get("source_spans", line["spans"]), original),
            ):
                assert "".join(span_text(record.passages, Span(**span)) for span in spans) == line["answer"]


def clauses(seed):
    chance = random.Random(seed)
    return ["".join(chance.choices([chr(0x4E00 + n) for n in range(500)], k=9)) + "，" for _ in range(40)]


def asking(id, sentences, number):
    return listed(id, "yes", sentences=sentences, question=sentences[number] + "对吗？")


def groups_in(data):
    groups = {}
    for part in mrctools.split(data).parts.values():
        for record in part.records:
            groups.setdefault(record.group, set()).add(record.id)
    return sorted(map(sorted, groups.values()))


@pytest.mark.parametrize(
    ("name", "to"), [("a.jsonl", None), ("a.parquet", None), ("a.json", "cjrc"), ("a.csv", None)]
)
def test_case_54_extract_and_then_split_keeps_the_same_groups(tmp_path, name, to):
    items = [
        asking("whole", clauses(0), 39),
        asking("again", clauses(0), 20),
        asking("excerpt", clauses(0)[:30], 0),
    ]
    items += [asking("tiny", clauses(0)[10:14], 0), *(asking(str(n), clauses(n), 0) for n in range(1, 4))]
    mrctools.extract(items, tmp_path / name, to=to, max_length=40)
    assert (
        groups_in(tmp_path / name)
        == groups_in(items)
        == [["1"], ["2"], ["3"], ["again", "excerpt", "tiny", "whole"]]
    )


def test_check_knows_a_judgment_that_was_shortened_in_two_files():
    copies = [asking("a", clauses(0), 0), asking("b", [c.replace("，", " ") for c in clauses(0)], 39)]
    assert not mrctools.check([mrctools.extract([copy], max_length=40).records for copy in copies]).passed


def test_gold_passages_that_were_never_retrieved_count_as_not_kept(data):
    result = mrctools.extract(
        data / "hotpotqa/fullwiki.json", method="lead", max_passages=10, max_length=10**6
    )
    items = mrctools.convert(data / "hotpotqa/fullwiki.json").records
    present = sum({fact.title for fact in r.evidence} <= {p.title for p in r.passages} for r in items)
    share = result.to_dict()["survival"][0]["evidence_passages"]
    assert (share["kept"], share["total"]) == (present, len(items))
