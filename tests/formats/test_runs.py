import json

import pandas
import pytest
from cases import EXAMPLES, asked, cjrc, example, listed
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

import mrctools
from mrctools import InputError

GOLD = EXAMPLES / "cail2020.json"
ITEMS = example(GOLD.name)
WRONG = "完全错误"
ANSWERS = example("pred_a.json")["answer"]
F1 = mrctools.score(ANSWERS, GOLD).metrics["f1"]


def rows(make):
    """A row for each question, from its gold item and pred_a's answer."""
    return [make(item, ANSWERS[str(item["_id"])]) for item in ITEMS]


def context(item):
    return "".join(item["context"][0][1])


def prompt(item):
    return f"阅读：{context(item)}\n问题：{item['question']}\n答："


def batch_row(id, text, finish="stop"):
    body = {"model": "m", "choices": [{"message": {"content": text}, "finish_reason": finish}]}
    return {"id": "b", "custom_id": str(id), "response": {"status_code": 200, "body": body}, "error": None}


LAYOUTS = {
    "opencompass": dict(
        enumerate(
            rows(
                lambda i, a: {"origin_prompt": [{"prompt": prompt(i)}], "prediction": a, "gold": i["answer"]}
            )
        )
    ),
    "lm-eval": [
        {"doc_id": number} | row
        for number, row in enumerate(
            rows(
                lambda i, a: {
                    "doc": {"query": i["question"], "answer": i["answer"]},
                    "target": str([i["answer"]]),
                    "arguments": {"gen_args_0": {"arg_0": prompt(i), "arg_1": {"until": ["\n"]}}},
                    "resps": [[f"unfiltered {a}"]],
                    "filtered_resps": [a],
                    "filter": "none",
                    "metrics": ["em"],
                    "doc_hash": "0f",
                    "em": 7,
                }
            )
        )
    ],
    "flashrag": rows(
        lambda i, a: {
            "id": f"dev_{i['_id']}",
            "question": i["question"],
            "golden_answers": [i["answer"]],
            "output": {"pred_iter_0": WRONG, "pred": a, "metric_score": {"em": 0}},
        }
    ),
    "llama-factory": rows(lambda i, a: {"prompt": prompt(i), "predict": a, "label": i["answer"] + "\n"})[
        ::-1
    ],
    "openai-batch": rows(lambda i, a: batch_row(i["_id"], a)),
    "evaluate": rows(lambda i, a: {"id": i["_id"], "prediction_text": a, "no_answer_probability": 0}),
    "n-best": {
        id: [{"text": a, "probability": 0.7, "start_logit": 1.0}, {"text": WRONG, "probability": 0.3}]
        for id, a in ANSWERS.items()
    },
    "wrapped": {"model": "m", "run": {"results": rows(lambda i, a: {"id": i["_id"], "answer": a})}},
    "keyed": {id: {"answer": a, "latency": 0.4} for id, a in ANSWERS.items()},
    "pandas": json.loads(pandas.DataFrame(rows(lambda i, a: {"id": i["_id"], "answer": a})).to_json()),
    "harmless": rows(
        lambda i, a: (
            {"id": i["_id"], "answer": a, "model": "m", "score": 0.5, "usage": {"total_tokens": 9}}
            | {
                "q": i["question"],
                "text": context(i),
                "passages": i["context"],
                "created": "2031-01-02T03:04:05",
            }
        )
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_known_layout_needs_no_option(save, name):
    result = mrctools.score(save("run.json", LAYOUTS[name]), GOLD).to_dict()
    assert (result["metrics"]["f1"], result["missing"], result["failed"]) == (F1, 0, 0)
    by_text = name in ("opencompass", "lm-eval", "flashrag", "llama-factory")
    assert result["joined_by"] == ("question" if by_text else "id")
    assert any("by their text" in warning for warning in result["warnings"]) == by_text


def scores_nothing_or_is_refused(run):
    try:
        return mrctools.score(run, GOLD).metrics["f1"] == 0
    except InputError:
        return True


NAMES = (
    "prediction_text generated_text completion predict result gpt4 pred prediction label sp evidence error"
)
NESTS = [lambda v: v, lambda v: {"pred": v}, lambda v: [v], lambda v: [{"message": {"content": v}}]]


@settings(max_examples=300)
@given(
    st.sampled_from([*NAMES.split(), "confidence", "spans", "question", "type", "seed"])
    | st.text().map(lambda text: f"my {text} field"),
    st.sampled_from(["answer", "answers", "gold_answer"]),
    st.sampled_from(NESTS),
    st.sampled_from([0, 1, 29, 30]),
    st.sampled_from(["rows", "keyed", "wrapped", "columns"]),
)
def test_the_gold_beside_a_prediction_is_never_scored(name, gold, nest, nulls, shape):
    if (
        name in ("id", gold)
        or (name == "error" and nulls)
        or (name in ("sp", "evidence", "confidence", "spans", "question", "seed") and nulls >= 29)
    ):
        return
    run = [
        {"id": i["_id"], gold: [i["answer"]] if gold == "answers" else i["answer"]}
        | {name: None if number < nulls else nest(WRONG)}
        for number, i in enumerate(ITEMS)
    ]
    shaped = {
        "rows": run,
        "keyed": {str(row["id"]): row for row in run},
        "wrapped": {"results": run},
        "columns": {field: {str(row["id"]): row[field] for row in run} for field in (gold, name)},
    }
    assert scores_nothing_or_is_refused(shaped[shape])


def test_further_fields_are_listed_and_none_is_proposed(cli, save, tmp_path):
    run = rows(lambda i, a: {"id": i["_id"], "answer": i["answer"]})
    run[-1]["output"] = {"pred": WRONG}
    assert (
        f'output.pred ("{WRONG}")' in cli("gate", save("a.jsonl", run), GOLD, "--min", "f1=1", code=2).stderr
    )
    run = rows(lambda i, a: {"id": i["_id"], "gold_answers": [i["answer"]], "prediction": WRONG})
    for options in ([], ["--answer-field", "answers"]):
        message = cli("score", save("b.jsonl", run), GOLD, *options, code=2).stderr
        assert "Did you mean" not in message
        assert "--answer-field gold" not in message
    (tmp_path / "c.csv").write_text(
        "编号,问题,标准答案,模型结果\n1,蓝某向葛某借了多少钱？,50000元,完全错误\n", "utf-8"
    )
    assert "模型结果" in cli("score", "c.csv", GOLD, code=2).stderr
    assert mrctools.score(tmp_path / "c.csv", GOLD, answer_field="模型结果").metrics["f1"] == 0


def test_predictions_beside_the_rows_of_a_wrapper_are_noticed():
    run = {"data": rows(lambda i, a: {"id": i["_id"], "answer": i["answer"]}), "outputs": [WRONG] * 30}
    with pytest.raises(InputError, match="outputs"):
        mrctools.score(run, GOLD)


def test_copied_facts_are_not_predicted_evidence(cli, save):
    facts = example("pred_a.json")["sp"]
    run = rows(
        lambda i, a: (
            {"id": i["_id"], "supporting_facts": i["supporting_facts"], "prediction": a}
            | {"pred_sp": facts[str(i["_id"])]}
        )
    )
    assert mrctools.score(run, GOLD, answer_field="prediction").metrics["sp_f1"] is None
    cli("gate", save("run.json", run), GOLD, "--answer-field", "prediction", "--min", "joint_f1=1", code=2)
    assert (
        mrctools.score(run, GOLD, answer_field="prediction", evidence_field="pred_sp").metrics["sp_f1"] == 80
    )
    with pytest.raises(InputError, match="look copied"):
        mrctools.score(
            rows(lambda i, a: {"id": i["_id"], "answer": a, "supporting_facts": i["supporting_facts"]}), GOLD
        )


TWO = [listed(1, "张三", [("T", 1), ("U", 0)])]
TWO[0]["context"] = [["T", ["经查，张三借款。", "张三借款，"]], ["U", ["李四担保。", "结案。"]]]


@pytest.mark.parametrize(
    ("evidence", "f1"),
    [
        ([1, 2], 100),
        ("1，2", 100),
        (["张三 借款", "“李四担保”"], 100),
        ("张三借款，\n李四担保。", 100),
        ('[["T", 1], ["U", 0]]', 100),
        ({"title": ["T", "U"], "sent_id": [1, 0]}, 100),
        ([1, 2, 4, 9], 200 / 3),
        (["张三借款", "李四担保", "编造的句子"], 80),
        (2, 200 / 3),
        ([], 0),
    ],
)
def test_evidence_may_be_facts_numbers_or_quotes(evidence, f1):
    run = [{"id": 1, "answer": "张三", "evidence": evidence}]
    assert mrctools.score(run, TWO).metrics["sp_f1"] == pytest.approx(f1)


def test_a_sheets_evidence_is_read(tmp_path):
    (tmp_path / "run.csv").write_text('ID,Answer,Evidence\n1,张三,"1,2"\n', "gbk")
    assert mrctools.score(tmp_path / "run.csv", TWO).metrics["joint_em"] == 100


@pytest.mark.parametrize(
    ("evidence", "warns"), [([["T", 2]], True), ([4], True), ([["T", 1]], False), ([0, 4], False)]
)
def test_facts_counted_from_one_get_a_warning(evidence, warns):
    warnings = mrctools.score([{"id": 1, "answer": "张三", "evidence": evidence}], TWO).warnings
    assert ("counted from 1" in " ".join(warnings)) == warns


UNANSWERABLE = [listed(1, "unknown", []), listed(2, "unknown", [])]


@pytest.mark.parametrize(
    ("run", "options"),
    [
        ({"1": None, "2": ""}, {}),
        ({"answer": {"1": None, "2": "unknown"}, "sp": {"1": [], "2": []}}, {}),
        ([{"id": 1, "answer": "", "error": {"code": 429}}, {"id": 2, "answer": "", "error": None}], {}),
        ([{"id": 1, "error": "timeout"}, {"id": 2, "out": {"text": ""}}], {"answer_field": "out.text"}),
        ([mrctools.Prediction("1", None, []), mrctools.Prediction("2", "", [])], {}),
        ([batch_row(1, "unknown", "length"), batch_row(2, "unknown")], {}),
        ([batch_row(1, ""), batch_row(2, '{"answer": "", "evidence": []}')], {}),
        ([{"custom_id": "1", "response": None, "error": {"code": "x"}}, batch_row(2, "unknown")], {}),
        ({"1": "<think>unknown", "2": "<think>x</think>未提及"}, {"clean": True}),
        ({"1": "x</think>\n", "2": ""}, {"clean": True}),
    ],
)
def test_a_failure_scores_nothing_and_stays_in_the_denominator(run, options):
    result = mrctools.score(run, UNANSWERABLE, only_predicted=True, **options).to_dict()
    assert (result["questions"], result["failed"], result["missing"]) == (2, 1, 0)
    assert (result["metrics"]["em"], result["metrics"]["false_answer_rate"]) == (50, 50)
    assert result["metrics"]["sp_em"] in (None, 0, 50)
    assert not mrctools.gate(run, UNANSWERABLE, min={"em": 1}, **options)
    assert mrctools.gate(run, UNANSWERABLE, min={"em": 1}, allow_missing=1, **options)


def test_unfinished_reasoning_is_scored_as_written_without_clean():
    result = mrctools.score({"1": "<think>张三"}, [listed(1, "张三")])
    assert (result.failed, round(result.metrics["f1"], 1)) == (0, 44.4)
    assert "ended inside the model's reasoning" in " ".join(result.warnings)


def test_candidates_are_not_joined_into_one_answer():
    run = [{"id": 1, "answer": ["1921", "in 1921", "Dunby"]}]
    gold = [listed(1, "1921", question="When?")]
    with pytest.raises(InputError, match=r"answer\.0"):
        mrctools.score(run, gold)
    assert mrctools.score(run, gold, answer_field="answer.0").metrics["em"] == 100


@pytest.mark.parametrize(("value", "shown_as"), [(0.02, "0%"), (48312, 'yyyy"年"m"月"d"日"')])
def test_a_cell_that_shows_other_text_is_refused(tmp_path, value, shown_as):
    book = Workbook()
    book.active.append(["id", "answer"])
    book.active.append([1, value])
    book.active["B2"].number_format = shown_as
    book.save(tmp_path / "run.xlsx")
    with pytest.raises(InputError, match="B2"):
        mrctools.score(tmp_path / "run.xlsx", GOLD)


def shifted(run):
    return [row | {"id": row["id"] % 30 + 1} for row in run]


@pytest.mark.parametrize(
    "run",
    [
        shifted(rows(lambda i, a: {"id": i["_id"], "question": i["question"], "pred": a})),
        shifted(rows(lambda i, a: {"id": i["_id"], "asked": i["question"], "pred": a})),
        shifted(rows(lambda i, a: {"id": i["_id"], "truth": i["answer"], "pred": a})),
        rows(lambda i, a: {"id": i["_id"], "question": "别的问题？", "pred": a}),
        rows(lambda i, a: {"id": i["_id"], "pred": a, "answers": [WRONG], "all_classes": None}),
    ],
)
def test_a_join_that_the_run_contradicts_is_refused(run):
    with pytest.raises(InputError, match="does not belong"):
        mrctools.score(run, GOLD, answer_field="pred")


def test_a_question_asked_of_two_judgments_needs_its_context():
    gold = cjrc(("张三借款。", asked("a", ("张三", 0))), ("李四借款。", asked("b", ("李四", 0))))
    run = [{"question": "谁 借款?", "out": "李四"}]
    with pytest.raises(InputError, match="matches several"):
        mrctools.score(run, gold, answer_field="out")
    result = mrctools.score([run[0] | {"text": "李四借款。"}], gold, answer_field="out")
    assert [row["em"] for row in result.per_question()] == [0, 100]
    with pytest.raises(InputError, match="both answer"):
        mrctools.score([run[0] | {"text": "李四借款。"}] * 2, gold, answer_field="out")
    with pytest.raises(InputError, match="matches none"):
        mrctools.score([{"question": "何时？", "out": "李四"}], gold, answer_field="out")


def test_a_run_that_holds_its_gold_needs_no_other(cli, save):
    def longbench(name, *pairs):
        return save(name, [{"pred": p, "answers": a, "all_classes": None, "length": 9} for p, a in pairs])

    run = longbench(
        "a.jsonl", (" the mill", ["barn", "Mill"]), ("", ["Ida"]), ("unknown", ["Brill"]), ("x", ["x"])
    )
    options = ["--gold-field", "answers", "--rules", "squad"]
    result = json.loads(cli("score", run, *options, "--json").stdout)
    assert (result["metrics"]["em"], result["failed"], result["unofficial"][:2]) == (
        50,
        1,
        ["prec", "recall"],
    )
    assert "--rules" in cli("score", run, *options[:2], code=2).stderr
    assert "--gold-field" in cli("score", run, GOLD, code=2).stderr
    assert "cannot be both" in cli("score", run, *options, "--answer-field", "answers", code=2).stderr
    other = longbench("b.jsonl", ("Ida", ["Ida"]))
    assert "does not belong" in cli("compare", "-a", run, "-b", other, *options, code=2).stderr


def test_likelihoods_are_not_answers():
    row = LAYOUTS["lm-eval"][0] | {"arguments": {"gen_args_0": {"arg_0": "x", "arg_1": " yes"}}}
    with pytest.raises(InputError, match="likelihoods"):
        mrctools.score([row], GOLD)


def test_a_batch_reply_gives_its_citations():
    for reply in ('{"answer": "张三", "evidence": [1, 2]}', "答案：张三\n证据：[1][2]"):
        assert mrctools.score([batch_row(1, reply)], TWO).metrics["joint_em"] == 100


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 2)
    | st.floats()
    | st.sampled_from(["", "1", "张三", "谁借款？", "[1]"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                [
                    "1",
                    "2",
                    "id",
                    "answer",
                    "sp",
                    "evidence",
                    "question",
                    "error",
                    "output",
                    "pred",
                    "golden_answers",
                    "custom_id",
                    "response",
                    "text",
                    "probability",
                    "origin_prompt",
                    "prediction",
                    "doc_id",
                    "doc",
                    "filtered_resps",
                    "predict",
                    "label",
                    "confidence",
                ]
            ),
            inner,
            max_size=5,
        )
    ),
    max_leaves=12,
)


@settings(max_examples=600)
@given(
    JSON, st.sampled_from([None, "answer", "output.pred", "1.0", "."]), st.sampled_from([None, "label", "sp"])
)
def test_any_json_gives_a_score_or_a_message(value, answer, other):
    if isinstance(value, str) or (isinstance(value, list) and any(isinstance(each, str) for each in value)):
        return
    for options in ({"gold": TWO, "evidence_field": other}, {"gold_field": other, "rules": "cjrc"}):
        try:
            outcome = mrctools.score(value, answer_field=answer, **options).to_dict()["questions"]
        except InputError as error:
            outcome = str(error)
        assert outcome


OWN_GOLD = {"gold_field": "g", "answer_field": "p", "rules": "cjrc"}


def test_a_failed_row_without_its_gold_stays_in_the_denominator():
    failing = [{"id": 1, "g": "x", "p": "x"}, {"id": 2, "error": "429"}]
    whole = [failing[0], {"id": 2, "g": "y", "p": "y"}]
    result = mrctools.score(failing, **OWN_GOLD)
    assert (result.metrics["f1"], result.failed) == (50, 1)
    assert mrctools.compare(failing, whole, **OWN_GOLD).metrics["f1"].difference == 50


def test_runs_without_ids_may_have_their_questions_in_another_order():
    run = [{"question": "谁？", "g": "甲", "p": "甲"}, {"question": "何时？", "g": "乙", "p": "丙"}]
    assert mrctools.compare(run, run[::-1], **OWN_GOLD).metrics["f1"].difference == 0


@pytest.mark.parametrize(
    "cell",
    [
        "['甲' '乙']",
        "['甲'\n '乙']",
        '["甲", "乙"]',
        "{'text': array(['甲', '乙'], dtype=object), 'n': array([1, 2])}",
    ],
)
def test_references_that_were_printed_are_read(cell):
    assert mrctools.score([{"g": cell, "p": "乙"}], **OWN_GOLD | {"rules": "squad"}).metrics["em"] == 100


@pytest.mark.parametrize("word", ["是", "没有", "True", "Unanswerable"])
def test_cleaning_never_costs_an_exact_answer(word):
    assert mrctools.score([{"g": word, "p": f"{word}。"}], clean=True, **OWN_GOLD).metrics["em"] == 100


@pytest.mark.parametrize(
    ("row", "field"),
    [
        (batch_row(1, "unknown", "length"), "response.body.choices.0.message.content"),
        ({"id": 1, "answer": "", "finish_reason": "length"}, None),
        ({"id": 1, "out": {"text": "", "error": "429"}}, "out.text"),
    ],
)
def test_a_failure_is_seen_under_any_path(row, field):
    assert mrctools.score([row], UNANSWERABLE, answer_field=field).failed == 1


def test_a_second_try_replaces_a_failure():
    run = [{"id": 1, "answer": None, "error": "429"}, {"id": 1, "answer": "张三"}]
    assert mrctools.score(run, TWO).metrics["em"] == 100


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,answer,\n1,张三,李四", "no name"),
        ("id,answer\n1,\"['张三', '李四']\"", "is a list"),
        ("id,answer,confidence\n1,张三,85", "from 0 to 1"),
        ("id,answer,retrieved\n1,张三,T and U", "list of their titles"),
    ],
)
def test_a_sheet_hides_nothing(tmp_path, text, cause):
    (tmp_path / "run.csv").write_text(text, "utf-8")
    with pytest.raises(InputError, match=cause):
        mrctools.score(tmp_path / "run.csv", TWO)
    (tmp_path / "run.csv").write_text(",id,answer,retrieved\n0,1.0,张三,['T']", "utf-8")
    assert mrctools.score(tmp_path / "run.csv", TWO).metrics["passage_recall"] == 50


def test_a_chat_log_is_joined_and_checked_by_its_prompts():
    run = rows(lambda i, a: {"id": i["_id"], "messages": [{"role": "user", "content": prompt(i)}], "p": a})
    with pytest.raises(InputError, match="does not belong"):
        mrctools.score(shifted(run), GOLD, answer_field="p")
    own_ids = [row | {"id": f"chat-{row['id']}"} for row in run]
    keyed = {str(row["id"]): {"id": f"chat-{row['id']}", "p": row["p"]} for row in run}
    for form in (run, own_ids, keyed):
        assert mrctools.score(form, GOLD, answer_field="p").metrics["f1"] == F1


def test_a_batch_reply_is_read_as_predict_reads_it():
    gold = [
        {"id": "1", "query": "q", "supports": ["s"], "candidates": ["Acme Inc.", "是"], "answer": "Acme Inc."}
    ]
    gold.append(gold[0] | {"id": "2", "answer": "是"})
    parts = [{"type": "thinking", "text": "x"}, {"type": "text", "text": '{"answer": "是", "evidence": []}'}]
    run = [batch_row(1, '{"answer": "Acme Inc.", "evidence": [0.0]}'), batch_row(2, parts)]
    assert [mrctools.score(run, gold, clean=clean).metrics["em"] for clean in (False, True)] == [100, 100]
    assert mrctools.score([batch_row(1, "Acme Inc.", "abort")], gold).failed == 1
    clause = [batch_row(1, '{"answer": "借款，", "evidence": [0]}')]
    assert mrctools.score(clause, [listed(1, "借款，")], clean=True).metrics["em"] == 100


def test_facts_and_citations_may_stand_in_one_run():
    gold = [*TWO, TWO[0] | {"_id": 2}, {"_id": 3, "question": "谁？", "answer": "张三"}]
    run = [
        {"id": 1, "answer": "张三", "evidence": [["T", 1], ["U", 0]]},
        {"id": 2, "answer": "张三", "evidence": [1, 2]},
    ]
    assert mrctools.score(run, gold).metrics["sp_em"] == 100


def test_a_number_past_the_end_never_hits_a_sentence():
    gold = cjrc(("张三借款。", asked("1", ("张三", 0))))
    assert mrctools.score([{"id": 1, "answer": "张三", "evidence": [7, 8]}], gold).metrics["sp_f1"] == 0


@pytest.mark.parametrize(
    ("first", "second"), [([0], [4]), ([["T", 0]], [["T", 2]]), ([["T", 1]], [["T", 1], ["T", 2]])]
)
def test_one_zero_shows_that_a_run_counts_from_zero(first, second):
    run = [{"id": id, "answer": "张三", "evidence": cited} for id, cited in ((1, first), (2, second))]
    warnings = " ".join(mrctools.score(run, [*TWO, TWO[0] | {"_id": 2}]).warnings)
    assert ("counted from 1" in warnings) == (first == [["T", 1]])


def test_one_of_lm_evals_filters_is_chosen_by_name():
    gold = [{"context": "甲借给乙5元。", "question": "多少？", "answer": "5元"}]
    run = [
        {"doc_id": 0, "filter": name, "filtered_resps": [answer]}
        for name, answer in [("strict-match", "[invalid]"), ("flexible", "5元")]
    ]
    for field in (None, "filter.loose", "filtered_resps.0"):
        with pytest.raises(
            mrctools.InputError, match=r"filter\.strict-match or --answer-field filter\.flexible"
        ):
            mrctools.score(run, gold, answer_field=field)
    fields = ("filter.strict-match", "filter.flexible")
    assert [mrctools.score(run, gold, answer_field=each).metrics["em"] for each in fields] == [0, 100]
