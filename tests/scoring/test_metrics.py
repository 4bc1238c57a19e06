import json
from math import exp

import pytest
from cases import asked, cjrc, listed
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU

import mrctools
from mrctools import Prediction
from mrctools.scoring import cmrc


def row(gold, answer, question="多少？", **fields):
    [only] = mrctools.score({"1": answer}, [listed(1, gold, question=question, **fields)]).per_question()
    return only


@pytest.mark.parametrize(
    ("gold", "answer", "agree", "changed"),
    [
        ("114天", "张x3住院114天", True, ""),
        ("张x3住院114天", "114天", True, ""),
        ("吕3借款2013元", "2013元", True, ""),
        ("2013年5月", "李x42013年5月", True, ""),
        ("40万", "4 0 万", True, ""),
        ("1200.50元", "1200 . 50 元", True, ""),
        ("15000元", "一万五", True, ""),
        ("12000元", "1万2", True, ""),
        ("10005元", "一万零五元", True, ""),
        ("5%", "百分之五", True, ""),
        ("5000元", "2031年借款5000元", True, ""),
        ("690元,9702元", "9702元和690元", True, ""),
        ("1.5‰", "1.5%", False, "1.5‰ -> 1.5%"),
        ("万分之五", "千分之五", False, "万分之五 -> 千分之五"),
        ("3月5日", "5月3日", False, "3月 -> 5月"),
        ("1200元", "2100元", False, "1200元 -> 2100元"),
        ("2031年3月5日", "3月5日借款7元", False, ""),
        ("借款5000元", "借款", False, ""),
    ],
)
def test_only_a_replaced_number_is_flagged(gold, answer, agree, changed):
    scored = row(gold, answer)
    assert (scored["number_em"], scored["changed_number"]) == (100 * agree, changed)
    assert ("number" in scored["errors"]) == bool(changed)


@pytest.mark.parametrize(
    ("gold", "answer", "contains"),
    [
        ("5000元", "利息共计5000元", True),
        ("5000元", "利息共计５,０００元。", True),
        ("5000元", "15000元", False),
        ("5万元", "1.5万元", False),
        ("15万元", "1.5万元", False),
        ("五千元", "一万五千元", False),
        ("5000", "5000万", False),
        ("5000元", "2万5000元", False),
        ("5%", "5‰", False),
        ("no", "It is not known", False),
        ("no", "No, he did not.", True),
        ("yes", "是的，他还了。", True),
        ("no", "是的，他还了。", False),
        ("unknown", "The cause is unknown", False),
        ("unknown", "", True),
        ("the U.S.", "US", True),
        ("Ida", "Idaho", False),
    ],
)
def test_contains_needs_a_whole_reference(gold, answer, contains):
    assert row(gold, answer)["contains"] == 100 * contains


def test_contains_needs_every_span():
    spans = [{"text": "张三", "answer_start": 0}, {"text": "李四", "answer_start": 5}]
    gold = cjrc(("张三借款，李四担保。", {"id": "1", "question": "谁？", "answers": [spans]}))
    for form in (gold, mrctools.load(gold)):
        scores = [mrctools.score({"1": answer}, form) for answer in ("李四和张三", "张三")]
        assert [score.metrics["contains"] for score in scores] == [100, 0]
        assert [next(score.per_question())["errors"] for score in scores] == ["verbose", "partial"]
    assert scores[0].answer_length == {"predictions": 5, "references": 4}


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ("5000元", ""),
        ("根据判决书，应为5000元", "verbose"),
        ("借款5000元", "boundary"),
        ("5000", "boundary"),
        ("张三", "answer"),
        ("yes", "type"),
        (None, "failed"),
    ],
)
def test_kinds_of_error(answer, kind):
    assert row("5000元", answer, sentences=["张三借款5000元。"])["errors"] == kind


def hop(id, *titles):
    item = listed(id, "Ida", [("A", 0), ("B & C", 0)], question=f"Who is {id}?")
    return item | {"context": [[title, [f"Text {id} of {title}."]] for title in titles]}


def test_every_gold_passage_counts_also_one_never_retrieved():
    gold = [hop(1, "A", "B & C", "D"), hop(2, "A", "D"), hop(3, "D"), hop(4)]
    for form in (gold, mrctools.convert(gold).records):
        result = mrctools.score({"1": "Ida", "2": "Ida", "3": "x", "4": "x"}, form)
        assert (result.metrics["passage_recall"], result.metrics["all_passages"]) == (37.5, 25)
        by_passages = {name: round(s.metrics["em"]) for name, s in result.slices["gold_passages"].items()}
        assert by_passages == {"all_there": 100, "some_absent": 33}
    assert (
        mrctools.score({"1": "x"}, mrctools.extract(gold[:1], max_passages=1).records).metrics["all_passages"]
        == 0
    )
    for single in ([listed(1, "张三")], [hop(1)]):
        assert mrctools.score({"1": "x"}, single).metrics["passage_recall"] is None


def test_the_passages_that_a_run_retrieved_count_before_the_records():
    def flashrag(id, *titles):
        output = {"pred": "Ida", "retrieval_result": [{"contents": f'"{title}"\ntext'} for title in titles]}
        return {"id": str(id), "golden_answers": ["Ida"], "output": output}

    result = mrctools.score([flashrag(1, "A"), flashrag(2, "B &amp; C", "A")], [hop(1, "A", "B & C"), hop(2)])
    assert [each["passage_recall"] for each in result.per_question()] == [50, 100]
    named = mrctools.score([flashrag(1, "A")], [hop(1, "A", "B & C")], answer_field="output.pred")
    assert named.metrics["passage_recall"] == 50


def test_confidence_is_scored_whatever_the_order():
    gold = [listed(i, "张三") for i in range(10)]
    sure = [0.95] * 4 + [0.55] * 2 + [0.15] * 3
    right = [1, 1, 1, 1, 1, 0, 0, 0, 1]
    run = [Prediction(str(i), "张三" if right[i] else "李四", confidence=sure[i]) for i in range(9)]
    for items in (gold, gold[::-1]):
        assert mrctools.score(run, items).to_dict()["calibration"] == pytest.approx(
            {"metric": "f1", "questions": 10, "surest_half": 90, "surest_four_fifths": 100 * (5 + 2 / 3) / 8}
            | {"calibration_error": 100 * (0.2 + 0.1 + 0.55) / 10}
        )
    partly = mrctools.score([*run, Prediction("9", "张三")], gold)
    assert partly.calibration is None
    assert "only some" in " ".join(partly.warnings)


@pytest.mark.parametrize(
    ("question", "slices"),
    [
        ("谁最先到庭？", "who asked other"),
        ("借款是否超过5000元？", "yes_no other asked"),
        ("何时还款？", "when other other"),
        ("事故发生在哪里？", "where other other"),
        ("为什么借了多少？", "why other other"),
        ("How many mills stood there before?", "how_much asked other"),
        ("Which mill, where Ida lives, is taller?", "other other asked"),
    ],
)
def test_the_rule_slices(question, slices):
    found = mrctools.score({"1": "x"}, [listed(1, "x", sentences=["款" * 513], question=question)]).slices
    names = ("asks", "event_order", "number_comparison", "context_length", "evidence_sentences")
    assert [value for name in names for value in found[name]] == [*slices.split(), "513-1024", "1"]


def test_the_default_table_leaves_the_rule_slices_to_by(cli, save):
    files = (
        save("p.json", {"1": "张三"}),
        save("g.json", [listed(1, "张三"), listed(2, "yes", question="是否？")]),
    )
    assert "asks=" not in cli("score", *files).stdout
    assert "asks=who" in cli("score", *files, "--by", "asks").stdout
    assert "asks=yes_no" in cli("compare", "-a", files[0], "-b", files[0], files[1], "--by", "asks").stdout
    assert "Did you mean asks" in cli("score", *files, "--by", "ask", "--json", code=2).stderr
    verdict = cli("gate", *files, "--min", "asks=who:f1=99", "--allow-missing", 1, "--json").stdout
    assert json.loads(verdict)["conditions"][0]["questions"] == 1


PAIRS = [
    (["先写诉状再去法院立案", "写诉状后立案"], "先写诉状再立案"),
    (["向法院申请强制执行"], "可以向法院申请执行判决"),
    (["十五日内提起上诉"], "十五日内上诉"),
    (["双方协商解决或者起诉"], "双方协商解决"),
]


def dureader(pairs):
    documents = [[{"title": "", "paragraphs": [f"第{i}篇。"]}] for i in range(len(pairs))]
    gold = [
        {"question_id": i, "question": "如何", "documents": documents[i], "answers": references}
        for i, (references, _) in enumerate(pairs)
    ]
    return mrctools.score({str(i): answer for i, (_, answer) in enumerate(pairs)}, gold)


def test_corpus_bleu_is_sacrebleus_and_its_interval_the_jackknifes():
    def bleu(pairs):
        references = [[texts[min(i, len(texts) - 1)] for texts, _ in pairs] for i in range(2)]
        return (
            BLEU(tokenize="char", smooth_method="none").corpus_score([a for _, a in pairs], references).score
        )

    result = dureader(PAIRS)
    assert result.metrics["bleu_4"] == pytest.approx(bleu(PAIRS))
    without = [bleu(PAIRS[:i] + PAIRS[i + 1 :]) for i in range(4)]
    error = (3 / 4 * sum((each - sum(without) / 4) ** 2 for each in without)) ** 0.5
    assert result.to_dict()["interval"]["half_widths"]["bleu_4"] == pytest.approx(3.182446305 * error)
    # Of two references that are equally close in length, the shorter counts, so there is no penalty.
    assert dureader([(["甲乙丙丁", "甲乙丙丁戊己"], "甲乙丙丁戊")]).metrics["bleu_4"] == pytest.approx(100)
    assert dureader([(["甲乙丙丁戊"], "甲乙丙丁")]).metrics["bleu_4"] == pytest.approx(100 * exp(-1 / 4))


@settings(max_examples=500)
@given(st.text("as1 .,'\"()<«»‘—%?\n…", max_size=8))
def test_cmrcs_words_are_nltks(text):
    from nltk.tokenize import word_tokenize

    assert cmrc.tokens(text) == word_tokenize(text, preserve_line=True)


@given(*[st.lists(st.sampled_from(["甲", "乙", "ab"]), max_size=7)] * 2)
def test_the_longest_run_is_the_longest(a, b):
    runs = [{tuple(side[i:j]) for i in range(8) for j in range(i, 9)} for side in (a, b)]
    assert cmrc.longest_run(a, b) == max(map(len, runs[0] & runs[1]))


def test_cmrc_gives_two_empty_answers_em_alone():
    gold = cjrc(("《 》。", asked("DEV_0_QUERY_0", ("《 》", 0))))
    metrics = mrctools.score({"DEV_0_QUERY_0": "《 》"}, gold, rules="cmrc2018").metrics
    assert (metrics["em"], metrics["f1"]) == (100, 0)


def test_bleus_brevity_uses_the_closest_reference_not_the_shortest():
    assert dureader([(["甲", "甲乙丙丁戊己"], "甲乙丙丁戊")]).metrics["bleu_4"] == pytest.approx(
        100 * exp(-1 / 5)
    )


def test_full_confidence_falls_into_the_last_bin():
    run = [Prediction("1", "李四", confidence=1.0), Prediction("2", "张三", confidence=0.9)]
    assert mrctools.score(
        run, [listed(1, "张三"), listed(2, "张三")]
    ).calibration.calibration_error == pytest.approx(45)


def test_passage_recall_is_given_when_all_are_there_and_when_none_is():
    assert mrctools.score({"1": "x"}, [hop(1, "A", "B & C")]).metrics["passage_recall"] == 100
    assert mrctools.score({"1": "x"}, [hop(1, "D")]).metrics["passage_recall"] == 0
    derived = [hop(1, "A", "B & C") | {"evidence_source": "offset"}]
    assert (
        mrctools.score([{"id": 1, "answer": "x", "retrieved": ["A"]}], derived).metrics["passage_recall"]
        is None
    )


def test_any_reference_in_pieces_may_be_contained():
    spans = [{"text": "张三", "answer_start": 0}, {"text": "李四", "answer_start": 5}]
    whole = {"text": "担保", "answer_start": 7}
    gold = cjrc(("张三借款，李四担保。", {"id": "1", "question": "谁？", "answers": [whole, spans]}))
    assert mrctools.score({"1": "李四和张三"}, gold).metrics["contains"] == 100
    assert row("5000元", "共计2万5000元")["contains"] == 0


def test_one_question_with_several_gold_passages_or_an_absent_one_is_enough():
    single = hop(2, "A") | {"supporting_facts": [["A", 0]]}
    lacking = hop(3, "D") | {"supporting_facts": [["A", 0]]}
    for gold, recall in (
        ([hop(1, "A", "B & C"), single], 100),
        ([single, lacking], 50),
        ([hop(1), hop(2, "D")], 0),
    ):
        assert mrctools.score({"2": "x"}, gold).metrics["passage_recall"] == recall
