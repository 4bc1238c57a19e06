import csv
import io
import json

import pytest
from cases import EXAMPLES, asked, cjrc, example, graded, listed
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import mrctools
from mrctools import Fact, InputError, Prediction
from mrctools.text.replies import parse_reply

PRED, GOLD = EXAMPLES / "pred_a.json", EXAMPLES / "cail2020.json"


def test_credit_for_a_wrong_number_stays_official_and_is_counted():
    gold = [listed(1, "1.5万元"), listed(2, "1200元"), listed(3, "1.5万元"), listed(4, "张三")]
    result = mrctools.score({"1": "15万元", "2": "2100元", "3": "15000元", "4": "张三"}, gold)
    assert [row["f1"] for row in result.per_question()][:2] == [100, 100]
    assert (result.wrong_numbers, result.count("number_em")) == (2, 3)
    assert result.metrics["number_em"] == pytest.approx(100 / 3)


def test_chinese_gold_never_gets_word_rules():
    squad = {
        "data": [{"title": "t", "paragraphs": [{"context": "张三借款", "qas": [asked("1", ("张三", 0))]}]}]
    }
    table = [{"id": "1", "context": "张三借款", "question": "谁？", "answer": "张三"}]
    for gold in (squad, table, [listed("1", "张三", type="bridge", level="hard")]):
        assert mrctools.score({"1": "张"}, gold).metrics["f1"] == pytest.approx(200 / 3)
    assert "not its own official score" in mrctools.score({"1": "张"}, squad).warnings[0]


@pytest.mark.parametrize(("answer", "em", "answered"), [("", 100, 0), ("unknown", 100, 0), ("张三", 0, 100)])
def test_no_references_means_unanswerable(answer, em, answered):
    metrics = mrctools.score({"1": answer}, cjrc(("张三借款。", asked("1")))).metrics
    assert (metrics["em"], metrics["f1"], metrics["false_answer_rate"]) == (em, em, answered)


def test_an_official_layout_is_scored_to_the_letter_also_after_conversion():
    gold = [listed(1, "unknown", []), listed(2, "yes")]
    answers = {"1": "", "2": "YES"}
    for form in (gold, mrctools.load(gold)):
        assert mrctools.score(answers, form).metrics["em"] == 100
        literal = mrctools.score({"answer": answers}, form)
        assert literal.metrics["em"] == 50
        assert "spelling costs it 1 answer" in literal.warnings[0]


def test_a_span_that_reads_unknown_is_not_taken_for_no_answer():
    result = mrctools.score({"1": "unknown"}, [listed(1, "unknown soldier", question="Who?")])
    assert result.metrics["f1"] == pytest.approx(200 / 3)


def test_integer_and_text_ids_match_and_may_not_both_be_there():
    assert mrctools.score({"1": "张三"}, [listed(1, "张三")]).metrics["em"] == 100
    with pytest.raises(InputError, match="duplicate id '1'"):
        mrctools.score({"1": "张三"}, [listed(1, "张三"), listed("1", "李四")])


def test_a_fact_that_points_nowhere_counts_before_and_after_conversion():
    gold = [listed(1, "x", [("T", 0), ("T", 902)], ["x"], "Who?")]
    for form in (gold, mrctools.convert(gold).records):
        metrics = mrctools.score({"answer": {"1": "x"}, "sp": {"1": [["T", 0]]}}, form).metrics
        assert (metrics["sp_em"], metrics["sp_f1"]) == (0, pytest.approx(200 / 3))


def test_mismatched_files_are_errors(cli, save, tmp_path):
    (tmp_path / "twice.json").write_text('{"answer": {"1": "a", "1": "b"}, "sp": {}}')
    blind = save(
        "blind.json", [{k: item[k] for k in ("_id", "question", "context")} for item in example(GOLD.name)]
    )
    for pred, gold, cause in [
        ("twice.json", GOLD, "'1' is there twice"),
        (save("other.json", {"x": "a"}), GOLD, "no id in common"),
        (GOLD, PRED, "swapped"),
        (PRED, PRED, "looks like predictions"),
        (PRED, blind, "is not labelled"),
    ]:
        result = cli("score", pred, gold, code=2)
        assert cause in result.stderr
        assert not result.stdout


def test_predictions_made_for_other_passages_are_noticed():
    gold = cjrc(*((f"张三借款{i}元。", asked(str(i), ("张三", 0))) for i in range(5)))
    assert "not in their passages" in mrctools.score(dict.fromkeys("01234", "王五"), gold).warnings[0]
    assert not mrctools.score(dict.fromkeys("01234", "借款"), gold).warnings


def test_an_empty_slice_has_null_scores():
    result = mrctools.score({"1": "张三"}, cjrc(("张三", asked("1", ("张三", 0))))).to_dict()
    assert result["slices"]["domain"]["criminal"]["questions"] == 0
    assert set(result["slices"]["domain"]["criminal"]["metrics"].values()) == {None}


def test_cjrc_evidence_pairs_each_reference_with_its_own_and_leaves_out_the_unknown():
    context = "张三到庭。李四借款。"
    gold = cjrc(
        (
            context,
            asked("1", ("张三", 0), ("李四", 5), ("李四", 5)),
            asked("2", ("YES", -1)),
            asked("3", ("", -1)),
        )
    )
    predictions = [
        Prediction("1", "李四", [Fact("any title", 0)]),
        Prediction("2", "yes", []),
        Prediction("3", "", []),
    ]
    for form in (gold, mrctools.load(gold)):
        result = mrctools.score(predictions, form)
        assert [row["sp_f1"] for row in result.per_question()] == [pytest.approx(200 / 3), None, 100]
        assert [row["joint_f1"] for row in result.per_question()] == [0, None, 100]
        assert result.count("joint_f1") == 2
        assert {"prec", "sp_f1", "joint_f1"} <= set(result.to_dict()["unofficial"])
        assert mrctools.score({"1": "李四"}, form).metrics["sp_f1"] is None
    assert result.signature == mrctools.score(predictions, gold).signature


def test_pooled_gold_is_scored_by_each_records_rules():
    gold = mrctools.load([[listed("z", "张三")], [listed("e", "张三", question="Who?")]])
    result = mrctools.score({"z": "张", "e": "张"}, gold)
    assert result.rules == "mixed"
    assert {name: round(s.metrics["f1"]) for name, s in result.slices["dataset"].items()} == {
        "cail2020": 67,
        "hotpotqa": 0,
    }


def test_ids_from_before_pooling_are_refused(save):
    pooled = mrctools.convert(
        [save("a.json", [listed(1, "张三")]), save("b.json", [listed(1, "李四")])]
    ).records
    with pytest.raises(InputError, match=r"original file \(a\)"):
        mrctools.score({"1": "张三"}, pooled)


def test_missing_and_extra_predictions_are_counted_and_a_sample_can_be_scored():
    gold, _ = graded(4)
    answers = {"0": "张三", "9": "张三"}
    whole = mrctools.score(answers, gold).to_dict()
    assert (whole["metrics"]["em"], whole["missing"], whole["extra"]) == (25, 3, 1)
    sample = mrctools.score(answers, gold, only_predicted=True)
    assert (sample.metrics["em"], sample.questions) == (100, 1)
    assert sample.signature.endswith("|only-predicted")


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("是。", "yes"),
        ("答案：无法回答", ""),
        ("<think>答案：否</think>\n答案: 1.5万元。", "1.5万元"),
        ("Answer: No.", "no"),
        ("是张三", "是张三"),
    ],
)
def test_cleaning_rules(raw, clean):
    assert parse_reply(raw).answer == clean


def test_a_language_models_own_lines_are_read_and_cleaned(cli, save):
    gold = save("gold.json", [listed(1, "yes"), listed(2, "unknown", []), listed(3, "张三")])
    lines = [{"key": i, "output": text} for i, text in enumerate(["是", "无法回答。", "答案：张三。"], 1)]
    fields = ["--id-field", "key", "--answer-field", "output"]
    result = json.loads(cli("score", save("llm.jsonl", lines), gold, *fields, "--clean", "--json").stdout)
    assert (result["raw_metrics"]["em"], result["metrics"]["em"]) == (0, 100)
    assert result["signature"].endswith("|clean")


@given(st.permutations(example(GOLD.name)), st.booleans())
def test_scores_depend_neither_on_order_nor_on_conversion(items, converted):
    result, expected = (
        mrctools.score(PRED, mrctools.load(items) if converted else items),
        mrctools.score(PRED, GOLD),
    )
    assert (result.metrics, result.signature) == (expected.metrics, expected.signature)
    assert result.interval("joint_f1") == pytest.approx(expected.interval("joint_f1"))


def test_prediction_objects_are_checked_as_a_file_would_be():
    gold = [listed(1, "张三")]
    assert mrctools.score([Prediction(1, "张三", [("T", 0)])], gold).metrics["joint_em"] == 100
    for predictions in (
        [Prediction("1", "a"), Prediction("1", "b")],
        [Prediction("1", "a", [Fact("T", "0")])],
    ):
        with pytest.raises(InputError, match="id '1'"):
            mrctools.score(predictions, gold)


def test_loaded_gold_outlasts_its_file(save):
    gold = mrctools.load_gold(save("gold.json", example(GOLD.name)))
    save("gold.json", [])
    assert mrctools.score(PRED, gold).metrics == mrctools.score(PRED, GOLD).metrics


def test_loaded_gold_can_be_scored_many_times():
    gold = mrctools.load_gold(EXAMPLES / "cjrc.json")
    with_evidence = [Prediction("1_1", "50000元", [Fact("", 2)])]
    for predictions in ({"1_1": "50000元"}, with_evidence, {"1_1": "50000元"}):
        assert (
            mrctools.score(predictions, gold).to_dict()
            == mrctools.score(predictions, EXAMPLES / "cjrc.json").to_dict()
        )


def test_every_table_form_carries_the_score_and_keeps_text_as_text(cli, save):
    rows = [
        {"id": str(i), "context": f"张三{i}", "question": "谁？", "answer": "张三", "court": c}
        for i, c in enumerate(["a|b_&", "c"])
    ]
    files = save("=p.json", {"0": "张三", "1": "1"}), save("gold.jsonl", rows)
    assert r"court=a\|b\_\&" in cli("score", *files, "--format", "markdown").stdout
    latex = cli("score", *files, "--format", "latex").stdout
    assert r"court=a\textbar{}b\_\&" in latex
    assert r"\toprule" in latex
    table = list(csv.DictReader(io.StringIO(cli("score", *files, "--format", "csv").stdout)))
    assert {row["slice"]: row["f1"] for row in table}.items() >= {"all": "50.0", "court=c": "0.0"}.items()


def test_per_question_scores_are_written(cli, tmp_path):
    cli("score", PRED, GOLD, "--per-question", "rows.csv")
    cli("score", PRED, GOLD, "--per-question", "rows.jsonl")
    with open(tmp_path / "rows.csv", encoding="utf-8-sig") as file:
        f1 = [float(row["f1"]) for row in csv.DictReader(file)]
    assert f1 == [
        json.loads(line)["f1"] for line in (tmp_path / "rows.jsonl").read_text("utf-8").splitlines()
    ]
    assert sum(f1) / len(f1) == pytest.approx(mrctools.score(PRED, GOLD).metrics["f1"])


def test_a_report_never_overwrites_an_input(cli, save):
    pred = save("pred.json", example(PRED.name))
    assert "is also an input" in cli("score", pred, GOLD, "--html", pred, code=2).stderr


ROW = {"编号": "1", "判决书": "张三借款。", "问题": "谁？", "答案": "张三"}


@pytest.mark.parametrize(
    "row",
    [
        ROW,
        ROW | {"模型答案": "借款"},
        {"id": "1", "answer": "张三", "prediction": "借款"},
        {"编号": "1", "答案": "张三", "回答": "借款"},
    ],
)
def test_a_gold_column_is_never_taken_for_the_prediction(row):
    with pytest.raises(InputError, match="--answer-field"):
        mrctools.score([row], [ROW])
    assert mrctools.score([row | {"mine": "借款"}], [ROW], answer_field="mine").metrics["f1"] == 0


def test_of_two_answer_columns_the_gold_one_must_be_plain():
    assert mrctools.score({"1": "借款"}, [ROW | {"标准答案": "借款"}]).metrics["em"] == 100
    with pytest.raises(InputError, match="Name the gold one"):
        mrctools.score({"1": "借款"}, [ROW | {"回答": "借款"}])


@pytest.mark.parametrize(
    ("predictions", "hint"),
    [
        ({"1": "是。"}, "would count with --clean"),
        ([Prediction("1", "yes", [Fact("", 0)])], "none of the gold's titles"),
        ([[Prediction("1", "yes", [Fact("T", 0)])], [Prediction("1", "no")]], "holds no evidence"),
    ],
)
def test_likely_slips_are_pointed_out(predictions, hint):
    assert hint in " ".join(mrctools.score(predictions, [listed(1, "yes")]).warnings)


def test_missing_failed_and_evidence_are_counted_apart():
    gold = [listed(i, "张三") for i in range(5)]
    run = [
        Prediction("0", "张三", [Fact("T", 0)]),
        Prediction("1", "张三"),
        Prediction("2", None, [Fact("T", 0)]),
    ]
    result = mrctools.score(run, gold).to_dict()
    assert [result[key] for key in ("missing", "failed", "missing_evidence")] == [2, 1, 1]
    assert (result["metrics"]["em"], result["metrics"]["sp_em"]) == (40, 20)


def test_evidence_is_null_where_the_gold_has_none():
    gold = [{"_id": "1", "question": "Who?", "answer": "Ida"}]
    result = mrctools.score([Prediction("1", "Ida", [Fact("T", 0)])], gold).to_dict()
    assert (result["metrics"]["sp_f1"], result["evidence_source"]) == (None, "none")


def test_one_untitled_passage_is_cited_by_number_alone():
    row = {
        "id": "1",
        "context": "Ida came. She left.",
        "question": "Who?",
        "answer": "Ida",
        "evidence": "She left.",
    }
    scores = [
        mrctools.score([Prediction("1", "Ida", [Fact("any", n)])], [row]).metrics["sp_f1"] for n in (0, 1)
    ]
    assert scores == [0, 100]


def test_two_empty_sets_of_derived_evidence_score_in_full_under_any_rules():
    [record] = mrctools.load([{"id": "1", "context": "Ida came.", "question": "Why?", "answer": "unknown"}])
    run = [Prediction("1", "", [])]
    assert mrctools.score(run, [record]).metrics["sp_f1"] == 100
    assert mrctools.score(run, [replace(record, evidence_source="annotated")]).metrics["sp_f1"] == 0


def test_seeds_are_averaged_and_a_metric_that_one_lacks_is_null():
    gold, predictions = graded(4)
    cited = [Prediction(id, answer, [Fact("T", 0)]) for id, answer in predictions({0}).items()]
    metrics = mrctools.score(
        [cited, [Prediction(*pair) for pair in predictions({0, 1}).items()]], gold
    ).metrics
    assert (metrics["em"], metrics["sp_em"]) == (37.5, None)


def test_a_closed_answer_of_the_wrong_type_is_respelled_as_itself():
    gold = cjrc(("张三借款。", asked("1", ("YES", -1)), asked("2", ("YES", -1)), asked("3", ("张三", 0))))
    run = {"1": "No", "2": "unknown", "3": "是"}
    assert [row["prediction"] for row in mrctools.score(run, gold).per_question()] == ["no", "", "是"]
    assert [row["em"] for row in mrctools.score(run, gold, clean=True).per_question()] == [0, 0, 0]


def test_under_other_rules_only_the_official_spelling_of_no_answer_follows_the_gold():
    gold = [listed(1, "unknown", []), listed(2, "unknown", [])]
    result = mrctools.score({"answer": {"1": "unknown", "2": "noanswer"}}, gold, rules="cjrc")
    assert [row["em"] for row in result.per_question()] == [100, 0]


def test_an_answer_that_normalises_to_nothing_is_no_false_answer():
    assert mrctools.score({"1": "the"}, [listed(1, "unknown", [])]).metrics["false_answer_rate"] == 0


def test_without_cleaning_a_spelling_is_not_taken_for_the_references_words():
    gold = [{"id": "1", "query": "q", "supports": ["s"], "candidates": ["Acme Inc."], "answer": "Acme Inc."}]
    assert [
        mrctools.score({"1": "Acme Inc"}, gold, clean=clean).metrics["em"] for clean in (False, True)
    ] == [0, 100]
    # Only a candidate is restored: a span is scored as cleaning leaves it.
    assert mrctools.score({"1": "借款。"}, [listed(1, "借款。")], clean=True).metrics["em"] == 0


def test_annotated_facts_of_titled_passages_are_compared_by_title_too():
    run = [Prediction("1", "Ida", [])]
    assert mrctools.score(run, [listed(1, "Ida", [], question="Who?")]).metrics["sp_f1"] == 0
    names = mrctools.score([{"id": 1, "answer": "x"}], [listed(1, "x")]).names
    assert "accuracy" not in names
    assert "contains" in names
