"""Which mention `label` chooses, and what it leaves alone."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import mrctools
from mrctools import Answer, Fact, InputError, Passage, Record, Span, label
from mrctools.prepare.label import Method
from mrctools.spans import span_text

TWICE = "张三到庭。张三借款。"


def cjrc(context, question, *references):
    answers = [{"text": text, "answer_start": start} for text, start in references]
    asked = {"id": "1", "question": question, "is_impossible": "false", "answers": answers}
    paragraph = {"casename": "借款纠纷", "context": context, "qas": [asked]}
    return {"data": [{"caseid": "1", "domain": "civil", "paragraphs": [paragraph]}]}


def cail2020(answer, facts, sentences=("张三到庭。", "张三借款。")):
    cited = [[sentences[0], number] for number in facts]
    context = [[sentences[0], list(sentences)]]
    return [
        {"_id": 1, "context": context, "question": "谁借款？", "answer": answer, "supporting_facts": cited}
    ]


def labelled(data, **settings):
    (record,) = label(data, **settings).records
    return record


def sentences_of(evidence):
    return [fact.sentence for fact in evidence]


def test_convert_follows_the_offset_and_label_the_question():
    data = cjrc(TWICE, "谁借款？", ("张三", 0))
    (converted,) = mrctools.load(data)
    assert (sentences_of(converted.evidence), converted.evidence_source) == ([0], "offset")
    assert labelled(data, method="offset") == converted
    moved = labelled(data)
    assert (sentences_of(moved.evidence), moved.evidence_source) == ([1], "question")
    assert moved.answer.spans == [Span(0, 5, 7)]


def test_the_first_mention_stays_when_it_is_the_best():
    result = label(cjrc("张三借款。张三到庭。", "谁借款？", ("张三", 0)))
    assert (result.derived, result.moved, sentences_of(result.records[0].evidence)) == (1, 0, [0])


def test_an_offset_past_the_first_mention_is_kept():
    assert labelled(cjrc("张三借款。张三到庭。", "谁借款？", ("张三", 5))).answer.spans == [Span(0, 5, 7)]


def test_a_piece_of_a_longer_number_is_not_a_mention():
    record = labelled(cjrc("张三借款15000元。李四还5000元。", "张三借款多少？", ("5000元", 5)))
    assert sentences_of(record.evidence) == [1]


def test_a_reference_goes_where_an_unambiguous_one_is():
    text = "张三借款。被告张三到庭。"
    record = labelled(cjrc(text, "谁借款？", ("张三", 0), ("被告张三", 5)))
    assert [sentences_of(answer.evidence) for answer in record.answers] == [[1], [1]]


def test_the_spans_of_one_answer_never_share_a_mention():
    (record,) = mrctools.load(cjrc(TWICE, "谁借款？", ("张三", 0)))
    spans = [Span(0, 0, 2), Span(0, 5, 7)]
    record.answers = [Answer("span", "张三张三", spans)]
    assert labelled([record]).answer.spans == spans


def test_a_mention_can_move_to_another_passage():
    context = [
        ["Gull Rock", ["Gull Rock is a reef off Dunmarrow."]],
        ["Orla Venn", ["Orla Venn was born in Dunmarrow."]],
    ]
    context += [["Tin Kettle", ["Tin Kettle is a tune."]]]
    asked = {"_id": "a", "context": context, "question": "Where was Orla Venn born?", "answer": "Dunmarrow"}
    assert labelled([asked]).evidence == [Fact("Orla Venn", 0, 1)]


@pytest.mark.parametrize(
    ("text", "evidence", "count"), [("YES", None, "not_known"), ("", [], "unanswerable")]
)
def test_yes_has_unknown_evidence_and_no_answer_has_none(text, evidence, count):
    result = label(cjrc(TWICE, "是否借款？", (text, -1)))
    assert (result.records[0].evidence, getattr(result, count)) == (evidence, 1)


def test_annotated_evidence_is_replaced_only_when_asked():
    data = cail2020("张三", [0])
    result = label(data)
    assert (result.records, result.kept) == (mrctools.load(data), 1)
    assert "--replace-annotated" in result.warnings[0]
    afresh = labelled(data, replace_annotated=True)
    assert (sentences_of(afresh.evidence), afresh.evidence_source) == ([1], "question")
    assert labelled(cail2020("yes", [0]), replace_annotated=True).evidence is None


@pytest.mark.parametrize("method", ["offset", "question"])
def test_replaced_facts_leave_no_trace(method):
    first, second = (labelled(cail2020("张三", [n]), method=method, replace_annotated=True) for n in (0, 1))
    assert (first.answers, first.evidence) == (second.answers, second.evidence)


def test_an_answer_lost_to_extraction_keeps_its_evidence():
    short = mrctools.extract(cjrc(TWICE, "做什么？", ("借款", 7)), method="lead", max_length=5).records
    result = label(short)
    assert (result.records, result.kept) == (short, 1)


def test_a_method_from_another_layer_can_be_passed_in():
    def guess(records):
        for record in list(records):
            yield replace(record, evidence=[Fact("", 1, 0)], evidence_source="guess", evidence_confidence=0.9)

    method = Method("guess", guess)
    result = label(cjrc(TWICE, "是否借款？", ("YES", -1)), method=method)
    assert (result.method, result.derived, result.records[0].evidence_confidence) == ("guess", 1, 0.9)
    assert labelled(cail2020("yes", [0]), method=method).evidence_source == "annotated"


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="Did you mean question"):
        label(cjrc(TWICE, "谁？", ("张三", 0)), method="questoin")


def test_the_command_writes_the_moved_offset_in_the_source_format(cli, save, tmp_path):
    source = save("in.json", cjrc(TWICE, "谁借款？", ("张三", 0)))
    report = json.loads(cli("label", source, "-o", "out.json", "--to", "cjrc", "--json").stdout)
    assert (report["questions"], report["derived"], report["moved"]) == (1, 1, 1)
    assert json.loads((tmp_path / "out.json").read_bytes()) == cjrc(TWICE, "谁借款？", ("张三", 5))
    assert "with the span moved" in cli("label", source, "-o", "out.jsonl").stdout


def test_a_file_without_answers_is_refused_and_leaves_no_output(cli, save, tmp_path):
    source = save("blind.json", [{"_id": 1, "context": [["甲", ["甲"]]], "question": "谁？"}])
    assert "has no answers" in cli("label", source, "-o", "out.jsonl", code=2).stderr
    assert list(tmp_path.iterdir()) == [source]


texts = st.lists(st.sampled_from(["张三", "借款", "5", "a", "İ", "𠮷", "。", " "]), max_size=4).map("".join)


@st.composite
def records(draw):
    passages = draw(st.lists(st.builds(Passage, texts, st.lists(texts, max_size=5)), max_size=3))
    answers = []
    for number, passage in enumerate(passages * 2):
        if passage.text:
            start = draw(st.integers(0, len(passage.text) - 1))
            part = passage.text[start : start + draw(st.integers(1, 3))]
            answers.append(Answer("span", part, [Span(number % len(passages), start, start + len(part))]))
    rules = draw(st.sampled_from(["cjrc", "hotpotqa"]))
    return Record(
        id="1",
        dataset=rules,
        rules=rules,
        group="g",
        question=draw(texts),
        passages=passages,
        answers=answers,
    )


@given(records())
def test_invariants(record):
    original = copy.deepcopy(record)
    new = labelled([record])
    assert record == original
    assert new.passages == record.passages
    for before, after in zip(record.answers, new.answers, strict=True):
        assert [span_text(new.passages, span) for span in after.spans] == [before.text]
    if record.answers:
        cited = "".join(new.passages[fact.passage].sentences[fact.sentence] for fact in new.evidence)
        assert new.answer.text in cited
    assert labelled([replace(new, answers=new.answers[:1])], method="offset").evidence == new.evidence


def test_the_chosen_clause_is_annotated_for_70_percent_of_unseen_answers(data):
    test = mrctools.split(data / "cail2020/train.json").parts["test"].records
    spans = [r for r in test if r.answer.type == "span"]
    repeated = [r for r in spans if sum(r.answer.text in clause for clause in r.passages[0].sentences) > 1]
    derived = label(repeated, replace_annotated=True).records
    right = [set(new.evidence) <= set(old.evidence) for old, new in zip(repeated, derived, strict=True)]
    assert sum(right) >= 0.7 * len(right) > 0
