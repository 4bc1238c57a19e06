"""Budgets, offsets and labels under every extractor."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from mrctools import Answer, Fact, InputError, Passage, Record, Span
from mrctools.prepare.extract import extract, extract_records
from mrctools.prepare.extract.registry import EXTRACTORS
from mrctools.spans import derive_evidence, span_text
from mrctools.text.sentences import clauses
from mrctools.text.words import words

every_method = pytest.mark.parametrize("method", EXTRACTORS)
selective = pytest.mark.parametrize("method", ["bleu4", "tfidf", "ranked"])


def judgment(text, question, *parts):
    spans = [Span(0, text.index(part), text.index(part) + len(part)) for part in parts]
    record = Record(
        id="1",
        dataset="cjrc",
        rules="cjrc",
        group="g",
        question=question,
        passages=[Passage("", clauses(text))],
        answers=[Answer("span", "".join(parts), spans)] if parts else None,
    )
    derive_evidence(record, "offset")
    return record


def shorten(record, **settings):
    return extract_records([record], **settings)[0]


def kept(result, measure, method=None):
    row = next(
        row for row in result.to_dict()["survival"] if row["method"] == (method or result.chosen.method)
    )
    return row[measure]["kept"], row[measure]["total"]


LOAN = judgment("天气晴。张三借款五千元。", "张三借款多少元", "五千元")


@selective
def test_the_matching_clause_ranks_first_where_plain_bleu_is_zero(method):
    record = judgment("今日天晴。张三向李四借款五千元。", "张三借款多少元")
    assert shorten(record, method=method, max_length=12).passages[0].sentences == [
        "",
        "张三向李四借款五千元。",
    ]


@selective
def test_the_span_moves_and_the_sentence_number_does_not(method):
    assert LOAN.answer.spans == [Span(0, 8, 11)]
    short = shorten(LOAN, method=method, max_length=8)
    assert short.answer.spans == [Span(0, 4, 7)]
    assert short.evidence == [Fact("", 1, 0)]
    assert short.passages[0].sentences[1] == "张三借款五千元。"


@pytest.mark.parametrize("length", [4, 10])
def test_an_answer_cut_away_even_in_part_is_lost_and_still_counted(length):
    result = extract([LOAN], method="lead", max_length=length)
    assert result.records[0].answers == [Answer("span", "五千元", lost=True)]
    assert result.records[0].evidence == LOAN.evidence
    assert (result.lost, kept(result, "answers"), kept(result, "evidence")) == (1, (0, 1), (0, 1))
    again = extract(result.records)
    assert (again.shortened, kept(again, "answers")) == (0, (0, 1))


def test_a_lost_answer_is_not_moved_to_another_mention():
    record = judgment("张三到庭。被告张三借款。", "谁借款？", "张三借款")
    record.answers = [Answer("span", "张三", [Span(0, 7, 9)])]
    assert shorten(record, method="lead", max_length=5).answer.lost


def test_an_answer_is_lost_with_any_of_its_spans():
    record = judgment("甲借款。乙担保。", "谁？", "甲", "乙")
    assert shorten(record, method="lead", max_length=4).answers == [Answer("span", "甲乙", lost=True)]


def test_a_span_is_lost_with_a_clause_in_its_middle():
    record = judgment("借款，今日天气十分晴朗，还款。", "借款还款", "款，今日天气十分晴朗，还")
    short = shorten(record, method="bleu4", max_length=10)
    assert (short.passages[0].text, short.answer.lost) == ("借款，还款。", True)


@every_method
def test_a_clause_longer_than_the_budget_is_cut_and_not_dropped(method):
    record = judgment("张三借款五千元" * 9, "张三借款多少元")
    assert shorten(record, method=method, max_length=7).passages[0].text == "张三借款五千元"


@every_method
def test_the_default_leaves_room_for_the_question_in_512_tokens(method):
    record = judgment("张三借款五千元，" * 100, "张三借款多少元")
    assert 500 < len(shorten(record, method=method).passages[0].text) + len(record.question) + 3 <= 512


def test_a_fact_that_points_at_nothing_is_not_kept():
    record = replace(LOAN, evidence=[Fact("", 1, 0), Fact("", 902), Fact("别处", 0)])
    assert kept(extract([record]), "evidence_sentences") == (1, 3)
    assert kept(extract([record]), "evidence_passages") == (0, 1)


def test_what_cannot_be_measured_is_null():
    (row, _) = extract([LOAN.unlabelled()], max_length=8).to_dict()["survival"]
    assert row["answers"] == {"kept": 0, "total": 0, "percent": None}
    assert row["text"] == {"kept": 8, "total": 12, "percent": pytest.approx(200 / 3)}


def test_a_free_answer_is_measured_by_its_words():
    record = replace(LOAN, answers=[Answer("free", "天气 借款 利息")], evidence=None)
    result = extract([record], method="lead", max_length=4)
    assert (kept(result, "answer_words"), kept(result, "answers")) == ((1, 2), (0, 0))


def test_every_row_of_a_comparison_is_what_that_run_gives():
    texts = ["今日天晴，" * n + "张三借款五千元。" for n in (9, 40, 70, 130)]
    records = [replace(judgment(text, LOAN.question, "五千元"), id=text) for text in texts]
    rows = extract(records, compare=True).to_dict()["survival"]
    assert len(rows) == 4 * len(EXTRACTORS)
    for row in rows:
        alone = extract(records, method=row["method"], max_length=row["max_length"]).to_dict()["survival"][0]
        assert row == alone | {"max_passages": None}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "blue4"}, "Did you mean bleu4"),
        ({"unit": "chars"}, "Did you mean char"),
        ({"max_length": 0}, "--max-length is 0"),
        ({"max_length": 2.5}, "whole number"),
        ({"max_passages": 0}, "--max-passages is 0"),
        ({"jobs": 0}, "--jobs is 0"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        extract([LOAN], **settings)


PIECES = [
    "张三",
    "借款",
    "五千元",
    "，",
    "。",
    "5,000",
    "𠮷",
    " ",
    "\n",
    "loan",
    "can",
    "not",
    "n't",
    ".",
    "İ",
    "(",
]
texts = st.lists(st.sampled_from(PIECES), max_size=7).map("".join)


@st.composite
def records(draw):
    passages = []
    for sentences in draw(st.lists(st.lists(texts, max_size=6), max_size=4)):
        starts = draw(st.sets(st.integers(0, 6), max_size=3))
        passages.append(Passage(draw(texts), sentences, sorted(starts)))
    answers = []
    for number, passage in enumerate(passages):
        if passage.text:
            start = draw(st.integers(0, len(passage.text) - 1))
            end = draw(st.integers(start + 1, len(passage.text)))
            answers.append(Answer("span", passage.text[start:end], [Span(number, start, end)]))
    rules = draw(st.sampled_from(["cjrc", "hotpotqa"]))
    record = Record(
        id="1", dataset="t", rules=rules, question=draw(texts), passages=passages, answers=answers
    )
    derive_evidence(record, "offset")
    return record


@every_method
@settings(max_examples=120)
@given(records(), st.integers(1, 25), st.sampled_from(["char", "word"]), st.integers(1, 4))
def test_invariants(method, record, max_length, unit, max_passages):
    original = copy.deepcopy(record)
    budget = {"method": method, "max_length": max_length, "unit": unit, "max_passages": max_passages}
    short = shorten(record, **budget)

    assert record == original
    assert sum(bool(passage.text) for passage in short.passages) <= max_passages
    for old, new in zip(record.passages, short.passages, strict=True):
        assert len(new.text if unit == "char" else words(new.text, record.chinese)) <= max_length
        assert all(a.startswith(b) for a, b in zip(old.sentences, new.sentences, strict=True))
        assert (new.title, new.paragraphs) == (old.title, old.paragraphs)
    for old, new in zip(record.answers, short.answers, strict=True):
        assert (new.type, new.text, new.evidence) == (old.type, old.text, old.evidence)
        assert [span_text(short.passages, span) for span in new.spans] == ([] if new.lost else [old.text])
    assert replace(short, passages=record.passages, answers=record.answers, source_offsets=[]) == record
    assert shorten(record.unlabelled(), **budget).passages == short.passages
    assert shorten(short, **budget) == short


def test_the_default_leaves_room_for_a_title_that_the_reader_is_shown():
    record = judgment("借" * 600, "张三借款多少元")
    record.passages[0].title = "经审理查明，"
    assert len(shorten(record).passages[0].text) == 512 - 3 - len(record.question) - 6
