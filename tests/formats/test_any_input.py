"""Any input gives a result or an `InputError`, in time that grows with its length."""

import copy
import json
import time
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from web_questions import marco_items

import mrctools
from mrctools.files import Content
from mrctools.formats.printed import unprinted
from mrctools.formats.runs.paths import ABSENT, value_at
from mrctools.text.numbers import numbers_agree, numbers_in, replaced_number
from mrctools.text.replies import parse_reply

ROW = {"id": "0", "context": "甲借给乙5元。", "question": "多少？", "answer": "5元"}
TRIVIA = {
    "QuestionId": "0",
    "Question": "Who?",
    "Answer": {"Value": "Al", "Aliases": ["Al"], "NormalizedAliases": ["al"], "HumanAnswers": ["Bo"]},
    "EntityPages": [{"Filename": "a.txt", "Title": "A", "mrctools_text": "Al lent it."}],
    "SearchResults": [{"Filename": "b.txt", "Rank": 1}],
}
TRIVIA_ROW = {
    "question_id": "0",
    "question": "Who?",
    "answer": {"value": "Al", "aliases": ["Al"], "normalized_aliases": ["al"]},
    "entity_pages": {"filename": ["a.txt"], "title": ["A"], "wiki_context": ["Al lent it."]},
}
MARCO = marco_items()[0]
DATA = [
    ("msmarco", [MARCO]),
    ("msmarco", {name: {"0": value} for name, value in MARCO.items()}),
    ("msmarco", [MARCO | {"passages": {"passage_text": ["In 1900."], "is_selected": [1]}}]),
    ("triviaqa", {"Data": [TRIVIA], "Domain": "Web", "VerifiedEval": False}),
    ("triviaqa", {"Data": [TRIVIA], "Domain": "Wikipedia"}),
    ("triviaqa", [TRIVIA_ROW, TRIVIA_ROW]),
    ("table", [ROW | {"answer": {"text": ["5元"], "answer_start": [4]}, "evidence": ["甲"]}]),
]
REPLY = {"message": {"content": '{"answer": "5元", "evidence": [0]}'}, "finish_reason": "stop"}
RUNS = [
    [{"id": "0", "answer": "5元", "evidence": [["", 0]], "confidence": 0.5, "retrieved": ["a"]}],
    [{"query_id": 0, "answers": ["5元"], "query": "多少？"}],
    [{"doc_id": 0, "filtered_resps": ["5元"], "filter": name, "doc": {"q": "多少？"}} for name in "ab"],
    [{"custom_id": "0", "response": {"status_code": 200, "body": {"choices": [REPLY]}}, "error": None}],
    [{"id": "0", "golden_answers": ["5元"], "output": {"pred": "5元", "retrieval_result": [{"title": "a"}]}}],
    [{"prompt": "多少？", "predict": "5元", "label": "5元"}],
    {"0": [{"text": "5元", "probability": 0.5}]},
    {"answer": {"0": "5元"}, "sp": {"0": [["", 0]]}},
]
ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    "",
    "x",
    "[]",
    "\0",
    [],
    [None],
    [[]],
    [1],
    ["x", "y"],
    {},
    {"x": 1},
    [{}],
]


def slots(value):
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from slots(value[key])


def damaged(value, draw):
    """With one or two values, at any depth, replaced or removed."""
    value = json.loads(json.dumps(value))
    for _ in range(draw(st.integers(1, 2))):
        if places := list(slots(value)):
            holder, key = places[draw(st.integers(0, len(places) - 1))]
            if draw(st.integers(0, 5)):
                holder[key] = copy.deepcopy(draw(st.sampled_from(ODD)))
            else:
                del holder[key]
    return Content("damaged.json", json.dumps(value).encode())


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=10).map("".join)


@settings(max_examples=100)
@given(st.sampled_from(DATA), st.data())
def test_damaged_data(tmp_path, case, data):
    format, value = case[0], damaged(case[1], data.draw)
    with suppress(mrctools.InputError):
        records = mrctools.convert(value).records
        for name in ("back.json", "back.jsonl"):
            mrctools.convert(records, tmp_path / name, to=format)
        assert mrctools.score({records[0].id: "al"}, value).to_dict()["questions"] <= len(records)


@settings(max_examples=300)
@given(st.sampled_from(RUNS), st.data(), st.booleans())
def test_damaged_runs(run, data, clean):
    with suppress(mrctools.InputError):
        assert mrctools.score(damaged(run, data.draw), [ROW], clean=clean).to_dict()["questions"] == 1


@given(texts(*".-01a²٣", "9" * 20))
def test_a_path_leads_to_a_value_or_to_none(path):
    value = {"a": [{"0": 1, "a.a": None}, 2], "": 3}
    assert value_at(value, path) in [ABSENT, None, *(holder[key] for holder, key in slots(value))]


@settings(max_examples=300)
@given(texts(*"10.,万十零点一五x张 元%年", "分之", "2.5", "million"))
@example("1万2.5零3.5")
def test_a_text_agrees_with_its_own_numbers(text):
    assert numbers_agree([text], text) == bool(numbers_in(text))
    assert replaced_number([text], text) is None


@settings(max_examples=300)
@given(
    texts(
        *"{}[]'\"\n *1-。a\\", "<think>", "</think>", "\\boxed{", '"answer":', "答案：", "证据：", "\\ud800"
    )
)
def test_a_cleaned_reply_can_be_written(text):
    answer = parse_reply(text).answer
    assert answer is None or len(answer.encode()) <= 4 * len(text)


@given(st.lists(st.text(max_size=5), max_size=4))
def test_a_printed_list_is_read_back(items):
    numpy = f"[{' '.join(map(repr, items))}]"
    scalars = f"[{', '.join(f'np.str_({item!r})' for item in items)}]"
    assert [unprinted(text) for text in (json.dumps(items), repr(items), numpy, scalars)] == [items] * 4


@pytest.mark.parametrize("text", ["['a''b']", "['a' ... 'z']", "['\\ud800']", "[f()]", "{1, 2}", "['a]"])
def test_what_is_not_surely_a_list_stays_text(text):
    assert unprinted(text) is text


N = 20_000
LONG = {
    "numbers": lambda: replaced_number(["1元," * N], "2年," * N),
    "reply": lambda: parse_reply('\\boxed{答案：{"answer":' * N),
    "open quotes": lambda: unprinted("['" + "\\'" * 5 * N + "]"),
    "a field a row": lambda: mrctools.score([{"id": n, "answer": "", f"f{n}": "x"} for n in range(N)], [ROW]),
    "a column an id": lambda: mrctools.score(
        {"answer": dict.fromkeys(map(str, range(N)), "")} | {f"f{n}": {str(n): "x"} for n in range(N)}, [ROW]
    ),
    "columns": lambda: mrctools.convert([ROW | {f"f{n}": "x" for n in range(2 * N)}]),
    "returns": lambda: mrctools.convert([ROW | {"context": "甲" + "\r" * 10 * N + "5元"}]),
    "quotes": lambda: mrctools.convert([ROW | {"context": "甲，" * N, "evidence": "甲|" * N}]),
}


@pytest.mark.parametrize("name", LONG)
def test_long_repetitive_input_takes_no_quadratic_time(name):
    """Each takes a fraction of a second, and would take ten seconds or more."""
    started = time.process_time()
    with suppress(mrctools.InputError):
        LONG[name]()
    assert time.process_time() - started < 4
