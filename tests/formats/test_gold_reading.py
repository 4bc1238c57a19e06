import json

import pytest
from cases import EXAMPLES, asked, cjrc, listed
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import mrctools
from mrctools import Answer, Fact, InputError, Passage, Record, Span
from mrctools.formats.base import question_of
from mrctools.formats.corpus import Corpus
from mrctools.formats.registry import FORMATS


def squad(context, *qas):
    return {"data": [{"title": "t", "paragraphs": [{"context": context, "qas": list(qas)}]}]}


@pytest.mark.parametrize("question", ["loan_amount", "How much?"])
@pytest.mark.parametrize(
    ("context", "gold", "answer", "language"),
    [
        ("被告欠人民币五千元。", "人民币五千元", "五千元", "zh"),
        ("ひこくはごせんえんだけかりた。", "ごせんえんだ", "ごせん", "ja"),
    ],
)
def test_the_passage_decides_the_language(question, context, gold, answer, language):
    for data in (
        squad(context, asked("1", (gold, context.index(gold)), question=question)),
        [listed("1", gold, sentences=[context], question=question)],
        [{"id": "1", "context": context, "question": question, "answer": gold}],
    ):
        [record] = mrctools.load(data)
        assert record.language == language
        for form in (data, [record]):
            assert mrctools.score({"1": answer}, form).metrics["f1"] == pytest.approx(200 / 3)


def test_a_chinese_passage_has_clauses_in_any_shape():
    text = "张三借款，李四担保。"
    boolq = [{"idx": 1, "question": "loan?", "passage": text, "label": True}]
    wikihop = [{"id": "1", "query": "borrower", "supports": [text], "candidates": ["a"], "answer": "a"}]
    for data in (boolq, wikihop):
        [record] = mrctools.load(data)
        assert (record.chinese, record.passages[0].sentences) == (True, ["张三借款，", "李四担保。"])
    english = listed(1, "Li", sentences=["Li Bai (李白) wrote many poems by the river."], question="谁？")
    assert [(r.language, r.rules) for r in mrctools.load([english])] == [("en", "hotpotqa")]


def test_passages_under_another_name_are_not_dropped():
    item = {"_id": "1", "question": "Who?", "answer": "Ida", "paragraphs": [{"title": "T", "text": "Ida."}]}
    for job in (mrctools.load, lambda gold: mrctools.score({"1": "Ida"}, gold)):
        with pytest.raises(InputError, match="paragraphs"):
            job([item])


CMRC = [
    {
        "context_id": "DEV_0",
        "context_text": "该桥长147米，由云溪镇(Yunxi Town)修建。",
        "qas": [
            {"query_text": "多长？", "query_id": "DEV_0_QUERY_0", "answers": [147, "147米"]},
            {"query_text": "谁修建？", "query_id": "DEV_0_QUERY_1", "answers": ["云溪镇(Yunxi Town)"]},
        ],
        "title": "桥",
    }
]
LAWBENCH = [
    {
        "instruction": "请回答。",
        "question": "段落:张三借1,200元,李四担保。问题:谁借多少？",
        "answer": "回答:张三,1,200元",
    }
]


def test_cmrc_has_its_own_rules_in_both_layouts():
    qas = [asked(q["query_id"], *((str(a), -1) for a in q["answers"])) for q in CMRC[0]["qas"]]
    for data in (CMRC, squad(CMRC[0]["context_text"], *qas)):
        result = mrctools.score({"DEV_0_QUERY_0": "147。", "DEV_0_QUERY_1": "镇溪云(yunxi"}, data)
        # The longest shared run is `(` and `yunxi`: 2 of 5 predicted tokens, and of 7 expected.
        assert [row["f1"] for row in result.per_question()] == pytest.approx([100, 100 / 3])
        assert (result.rules, "f1" in result.gold.unofficial) == ("cmrc2018", False)


@pytest.mark.parametrize(("name", "data"), [("cmrc2018", CMRC), ("lawbench", LAWBENCH)])
def test_the_new_formats_come_back_as_they_were(tmp_path, name, data):
    mrctools.convert(mrctools.load(data), tmp_path / "back.json", to=name)
    assert json.loads((tmp_path / "back.json").read_bytes()) == data


def test_lawbench_has_positions_and_answers_in_pieces():
    [record] = mrctools.load(LAWBENCH)
    assert (record.id, record.question, record.answer.text) == ("0", "谁借多少？", "张三,1,200元")
    for answer, kind in (("张三借了1200元", "verbose"), ("张三借了200元", "partial number")):
        assert [row["errors"] for row in mrctools.score({"0": answer}, LAWBENCH).per_question()] == [kind]
    with pytest.raises(InputError, match="only task 2-5"):
        mrctools.load([LAWBENCH[0] | {"question": "事实:张三借款。"}])


def test_placeholders_are_no_labels():
    fakes = [f"FAKE_ANSWER_{number}" for number in (1, 2, 3)]
    flat = {
        "id": "1",
        "context": "桥。",
        "question": "何？",
        "answers": {"text": fakes, "answer_start": [-1] * 3},
    }
    original = [CMRC[0] | {"qas": [CMRC[0]["qas"][0] | {"answers": fakes}]}]
    for data in (squad("桥。", asked("1", (fakes[0], -1))), [flat], original):
        assert mrctools.load(data)[0].answers is None
        with pytest.raises(InputError, match="not labelled"):
            mrctools.score({"1": "桥"}, data)


@pytest.mark.parametrize(
    ("context", "text", "given", "start"),
    [
        ("被告欠款15000元。利息为5000元。", "5000元", 0, 14),
        ("行\r\n" * 9 + "王某出借。王某起诉。", "王某", 23, 32),
        ("行\n" * 9 + "王某出借。王某起诉。", "王某", 27, 18),
        ("𠮷" * 4 + "王某出借。王某起诉。", "王某", 8, 4),
    ],
)
def test_a_wrong_offset_goes_where_it_was_meant(context, text, given, start):
    assert (
        mrctools.convert(cjrc((context, asked("1", (text, given))))).records[0].answer.spans[0].start == start
    )


def test_borrowed_rules_are_marked_and_explained():
    wiki = [listed("1", "Ida", question="Who?", evidences=[["Ida", "built", "mill"]])]
    cuad = squad(
        "Ida pays.", asked("1", ("Ida", 0), question="Highlight the parts (if any) of this contract")
    )
    run = [{"id": "1", "answer": "Ida", "evidence": [["T", 0]]}]
    for data, marked, official, why in (
        (wiki, "joint_f1", "sp_f1", "reasoning paths"),
        (cuad, "f1", "", "clause"),
    ):
        for form in (data, mrctools.load(data)):
            reasons = mrctools.score(run, form).to_dict()["unofficial_reasons"]
            assert why in reasons[marked]
            assert official not in reasons
    assert "f1" in mrctools.score(run, wiki, rules="cjrc").to_dict()["unofficial"]


def test_a_users_slice_never_displaces_a_built_in_one():
    rows = [
        {
            "id": "1",
            "context": "张三借款。",
            "question": "谁？",
            "answer": "张三",
            "answer_type": "人名",
            "asks": "a",
        }
    ]
    slices = mrctools.score({"1": "张三"}, rows).slices
    assert [list(slices[name]) for name in ("answer_type", "own_answer_type", "asks", "own_asks")] == [
        ["span"],
        ["人名"],
        ["who"],
        ["a"],
    ]


TEXTS = [["张三借款，", "李四担保。"], [" 张三借款，李四担保。"], ["王五到庭。"], [""]]


@st.composite
def records(draw):
    made = []
    for number in range(draw(st.integers(1, 5))):
        texts = draw(st.lists(st.sampled_from(TEXTS), min_size=1, max_size=3))
        passages = [Passage(f"题{draw(st.integers(0, 2))}", list(sentences)) for sentences in texts]
        opening = passages[0].text.strip()[:2]
        start = passages[0].text.find(opening)
        answers = [Answer("yes", "yes"), Answer("no", "no"), Answer("unanswerable", "")]
        answers += [Answer("span", opening, [Span(0, start, start + 2)])] * bool(opening)
        made.append(
            Record(
                id=str(number),
                dataset="mine",
                rules="cail2020",
                question=f"问{number}？",
                passages=passages,
                candidates=["yes", "no"],
                answers=draw(st.lists(st.sampled_from(answers), min_size=1, max_size=3)),
                evidence=draw(st.sampled_from([None, [], [Fact(passages[0].title, 0, 0)], [Fact("无", 7)]])),
                group=draw(st.sampled_from(["", "", "g"])),
            )
        )
    return made


@pytest.mark.parametrize("name", FORMATS)
@given(records())
def test_the_quick_and_the_full_way_of_reading_agree(tmp_path_factory, name, made):
    if name == "boolq":
        made = [replace(record, answers=[Answer("yes", "yes")]) for record in made]
    path = tmp_path_factory.getbasetemp() / f"both-ways{FORMATS[name].suffix}"
    mrctools.convert(made, path, to=name)

    def essentials(question):
        fields = (
            "id references main type facts reference_facts group text slices pieces absent_passages origin"
        )
        return [getattr(question, field) for field in fields.split()], question.context_text()

    def outcome(read):
        try:
            return list(map(essentials, read(Corpus(path, format=name))))
        except InputError as error:
            return str(error)

    def quick(corpus):
        questions, finish = corpus.questions(derived=True)
        finish()
        return questions

    assert outcome(quick) == outcome(lambda corpus: map(question_of, corpus.records()))


def test_passages_in_another_order_share_a_group_before_and_after_conversion():
    items = json.loads((EXAMPLES / "hotpotqa.json").read_bytes())
    items += [item | {"_id": f"{item['_id']}'", "context": item["context"][::-1]} for item in items]
    run = {item["_id"]: item["answer"] if number % 3 else "x" for number, item in enumerate(items)}
    source, converted = (mrctools.score(run, gold) for gold in (items, mrctools.load(items)))
    assert source.groups == converted.groups <= len(items) // 2
    assert source.intervals == converted.intervals
