import asyncio
import re
from pathlib import Path

import pytest
from cases import EXAMPLES
from hypothesis import given
from hypothesis import strategies as st
from mock_llm import GoldModel, completion, prompt_of
from msgspec.structs import replace
from served import FIRST, GOLD, RECORDS, lines_of

import mrctools
from mrctools import InputError, Passage, Record
from mrctools.readers.conformance import check_reader
from mrctools.readers.llm.template import Template, numbered
from mrctools.readers.synthetic import loans
from mrctools.scoring.citations import facts_cited
from mrctools.spans import span_text

HOTPOTQA = EXAMPLES / "hotpotqa.json"


def record_with(*passages, question="Who?", **fields):
    return Record(
        id="1", dataset="mrc", rules="hotpotqa", question=question, passages=list(passages), **fields
    )


def batch_output(requests, model):
    return [
        {
            "id": "r",
            "custom_id": each["custom_id"],
            "response": {"status_code": 200, "body": model(each["body"]).body},
        }
        for each in requests
    ]


@given(st.lists(st.lists(st.sampled_from(["", " ", "One. ", "Two\n[9] lines. "]), max_size=4), max_size=4))
def test_a_number_in_the_prompt_names_the_sentence_that_score_takes_it_for(texts):
    passages = [Passage(f"T{number}", sentences) for number, sentences in enumerate(texts)]
    shown = re.findall(r"^\[(\d+)\] (\w+)", Template(None).fill(record_with(*passages)), re.MULTILINE)
    assert len(shown) == sum(bool(sentence.strip()) for sentences in texts for sentence in sentences)
    for number, word in shown:
        fact = numbered(passages)[int(number)]
        assert facts_cited(passages, int(number)) == [(fact.title, fact.sentence)]
        assert passages[fact.passage].sentences[fact.sentence].startswith(word)


@pytest.mark.parametrize(
    ("text", "word"),
    [("被告借款。", "问题："), ("She lent it.", "Question:"), ("彼はお金を借りました。", "質問：")],
)
def test_the_prompt_is_in_the_records_language(text, word):
    assert word in Template(None).fill(record_with(Passage("", [text])))


def test_candidates_are_listed_and_a_free_answer_is_not_asked_to_be_short():
    record, fill = record_with(Passage("", ["Ann lent it."])), Template(None).fill
    assert fill(replace(record, candidates=["Ann", "Bo"])).endswith("Candidates:\n- Ann\n- Bo")
    assert ("shortest" in fill(record), "shortest" in fill(replace(record, rules="dureader"))) == (
        True,
        False,
    )


@pytest.mark.parametrize(
    ("dataset", "asked"), [("boolq", "It is a yes-or-no"), ("cail2021", "give them all")]
)
def test_the_prompt_asks_for_the_kind_of_answer_that_a_data_set_has(dataset, asked):
    text = Template(None).fill(replace(record_with(Passage("", ["Ann lent it."])), dataset=dataset))
    assert asked in text
    assert ("no answer" in text) == (dataset == "cail2021")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        *((f'{{"answer": "{each}"}}', each) for each in ("是", "对", "无法确定", "Elm Inc.", "Elm Inc")),
        ('{"answer": "\\u662f"}', "是"),
        ("<think>是？</think>答案：对", "对"),
        ('{"answer": ""}', ""),
        ("Not Elm Inc. The answer is Oak.", "Oak"),
    ],
)
def test_a_candidate_that_the_model_copied_is_kept_as_it_is(server, written, read):
    server.reply = lambda body: completion(written)
    model = mrctools.load_model(reader="llm", settings={"base_url": server.url, "model": "mock"})
    candidates = ["是", "对", "无法确定", "Elm Inc", "Elm Inc."]
    assert model.ask("Which?", "Ann lent it.", candidates=candidates).answer == read


@pytest.mark.parametrize("gold", [GOLD, HOTPOTQA])
def test_the_gold_model_scores_100_and_its_answers_become_spans(server, predict, gold):
    records = mrctools.load(gold)
    server.reply = GoldModel(records)
    predict(data=gold)
    assert mrctools.score("pred.jsonl", gold).metrics["joint_f1"] == 100
    for record, line in zip(records, lines_of("pred.jsonl"), strict=True):
        quoted = "".join(span_text(record.passages, mrctools.Span(**span)) for span in line["spans"])
        assert quoted == (record.answer.text if record.answer.type == "span" else "")


@pytest.mark.parametrize("name", ["cail2020/train.json", "hotpotqa/distractor.json"])
def test_the_gold_model_reaches_the_golds_own_score(data, save, name):
    records = mrctools.load(data / name)
    output = batch_output(mrctools.prompt(records, model="gold").requests, GoldModel(records))
    gold = [
        mrctools.Prediction(r.id, "" if r.answer.type == "unanswerable" else r.answer.text, r.evidence)
        for r in records
    ]
    scores = [
        mrctools.score(run, data / name).metrics["joint_f1"] for run in (save("out.jsonl", output), gold)
    ]
    assert scores[0] == pytest.approx(scores[1])


@pytest.mark.parametrize("gold", [GOLD, HOTPOTQA])
@pytest.mark.parametrize(
    "reply",
    [
        completion('{"answer": "yes", "evidence": [2, 2, 3, 999, 998, -2]}'),
        completion('```json\n{"answer": "", "evidence": []}\n```'),
        completion("答案：50000元。\n证据：1, 2"),
        completion('{"answer": "50000元", "evidence": ["向原告葛某借款", "the", "nowhere"]}'),
        completion('{"answer": "no", "evid', "length"),
        completion("The answer is yes."),
        completion(""),
    ],
    ids=range(7),
)
def test_a_batch_holds_the_same_requests_and_gets_the_same_scores(server, predict, cli, save, gold, reply):
    server.reply = lambda body: reply
    predict("concurrency=1", "max_passages=1", data=gold)
    cli("prompt", gold, "-o", "batch.jsonl", "--model", "mock", "--set", "max_passages=1")
    requests = lines_of("batch.jsonl")
    assert [request["body"] for request in requests] == server.bodies
    output = save("out.jsonl", batch_output(requests, server.reply))
    clean = "The answer" in str(reply)
    ours, theirs = mrctools.score("pred.jsonl", gold), mrctools.score(output, gold, clean=clean)
    assert (ours.metrics, ours.to_dict()["failed"]) == (theirs.metrics, theirs.to_dict()["failed"])


@pytest.mark.parametrize(
    ("written", "read"),
    [("到期后，", "到期后，"), ("张**和李**", "张**和李**"), ("**5元**。", "5元"), ("yes,", "yes")],
)
def test_a_quote_in_json_is_kept_and_a_negative_number_cites_nothing(server, predict, written, read):
    server.reply = lambda body: completion(f'{{"answer": "{written}", "evidence": [-1]}}')
    predict()
    line = lines_of("pred.jsonl")[0]
    assert (line["answer"], line["evidence"][0]["passage"]) == (read, None)


def test_a_template_is_filled_once_and_its_json_is_left_alone(tmp_path):
    path = tmp_path / "template.txt"
    path.write_bytes('请阅读下文后作答：{context}\r\n{question} {"answer": ""}'.encode("gbk"))
    record = record_with(Passage("", ["A {question}."]), question="Is {context}?")
    [request] = mrctools.prompt([record], model="m", template=path).requests
    assert prompt_of(request["body"]) == '请阅读下文后作答：[0] A {question}.\nIs {context}? {"answer": ""}'
    assert "response_format" not in request["body"]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("{question}", "no {context}"),
        ("{contex} {question}", "mean context"),
        ("{context}{question}", "no {cand"),
    ],
)
def test_a_template_that_would_hide_something_is_refused(tmp_path, text, told):
    (tmp_path / "t.txt").write_text(text)
    with pytest.raises(InputError, match=re.escape(told)):
        mrctools.prompt([replace(FIRST, candidates=["a", "b"])], model="m", template=tmp_path / "t.txt")


def test_examples_are_worked_right_and_never_from_the_questions_own_group(server, predict):
    requests = mrctools.prompt(GOLD, model="mock", shots=3, shots_from=GOLD).requests
    for record, request in zip(RECORDS, requests, strict=True):
        *turns, _ = request["body"]["messages"]
        assert len(turns) == 6
        for asked, answered in zip(turns[::2], turns[1::2], strict=True):
            assert record.passages[0].sentences[2] not in asked["content"]
            right = server.reply({"messages": [asked]}).body["choices"][0]["message"]["content"]
            assert answered["content"] == right
    assert "with examples from" in predict("shots=3", f"shots_from={GOLD}", "concurrency=1").stderr
    assert server.bodies == [request["body"] for request in requests]


def test_a_near_copy_or_another_language_is_no_example(tmp_path):
    passage = FIRST.passages[0]
    copy = replace(FIRST, id="copy", group="", question="谁借的？", evidence=[], answers=[])
    copy.passages = [Passage(passage.title, passage.sentences[:-1])]
    mrctools.convert([copy, *mrctools.load(HOTPOTQA)], tmp_path / "train.jsonl")
    with pytest.raises(InputError, match="has 0 examples for question 1"):
        mrctools.prompt([FIRST], model="m", shots=1, shots_from=tmp_path / "train.jsonl")


def test_no_label_reaches_a_prompt():
    blind = [record.unlabelled() for record in RECORDS]
    assert mrctools.prompt(blind, model="m").requests == mrctools.prompt(GOLD, model="m").requests


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        (["shots=2"], "shots_from"),
        ([f"shots_from={GOLD}"], "Set shots"),
        (["extra_body={n=2}"], "cannot hold n"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(predict, settings, told):
    assert told in predict(*settings, code=2).stderr


def test_the_examples_are_never_overwritten(predict, cli):
    mrctools.convert(loans(5), "train.jsonl")
    before = Path("train.jsonl").read_bytes()
    predict("shots=1", "shots_from=train.jsonl", output="train.jsonl", code=2)
    cli(
        "prompt",
        GOLD,
        "-o",
        "train.jsonl",
        "--model",
        "m",
        "--shots",
        1,
        "--shots-from",
        "train.jsonl",
        code=2,
    )
    assert Path("train.jsonl").read_bytes() == before


def test_ask_works_inside_a_running_loop_and_keeps_no_file(server, cli):
    server.reply = lambda body: completion('{"answer": "Ann", "evidence": [1, 7]}')
    settings = {"base_url": server.url, "model": "mock"}

    async def notebook():
        return mrctools.ask(
            question="Who?", context="It rained.\nAnn lent it.", reader="llm", settings=settings
        )

    answered = asyncio.run(notebook())
    assert (answered.answer, answered.evidence, list(Path().iterdir())) == ("Ann", ["Ann lent it."], [])


def test_it_keeps_the_readers_contract(server):
    server.reply = lambda body: completion('{"answer": "yes", "evidence": []}')
    assert check_reader("llm", {"base_url": server.url, "model": "mock"})["f1"] > 0
