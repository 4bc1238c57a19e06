import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from web_questions import NO_ANSWER, marco_items, read_lines

import mrctools
from mrctools.scoring.msmarco import tokens
from mrctools.text.english import english


def by_column(items):
    return {name: {str(n): item[name] for n, item in enumerate(items)} for name in items[0]}


def as_hugging_face(item):
    passages = {name: [passage[name] for passage in item["passages"]] for name in item["passages"][0]}
    return item | {"passages": passages, "wellFormedAnswers": []}


def lines(*answers):
    return [{"query_id": number, "answers": texts} for number, texts in enumerate(answers)]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("v1.jsonl", marco_items()),
        ("v2.json", by_column(marco_items())),
        ("hub.jsonl", list(map(as_hugging_face, marco_items()))),
        ("references.jsonl", lines(["a"], [], [NO_ANSWER, "b"], [""])),
    ],
)
def test_each_layout_comes_back_as_the_same_value(save, tmp_path, name, value):
    mrctools.convert(save(name, value), tmp_path / "ours.jsonl")
    mrctools.convert(tmp_path / "ours.jsonl", back := tmp_path / f"back-{name}", to="msmarco")
    assert read_lines(back) == read_lines(tmp_path / name)


def test_the_layouts_give_the_same_questions(save):
    items = marco_items()
    layouts = [items, by_column(items), list(map(as_hugging_face, items))]
    read = [[(r.id, r.passages, r.answers) for r in mrctools.convert(each).records] for each in layouts]
    assert read[0] == read[1] == read[2]
    assert [answers[0].type for _, _, answers in read[0][:4]] == ["free", "free", "yes", "unanswerable"]


def test_questions_without_an_answer_count_for_answerability_alone():
    gold = lines(["a red mill."], ["the pier"], [NO_ANSWER], [NO_ANSWER], [])
    result = mrctools.score(lines(["A red  mill."], [NO_ANSWER], ["a mill"], [NO_ANSWER], ["x"]), gold)
    # The second space is a token for ROUGE-L, which makes the precision 4 in 5, and none for BLEU.
    assert result.metrics["rouge_l"] == pytest.approx(100 * 2.44 * 0.8 / (1 + 1.44 * 0.8) / 2)
    assert result.metrics["bleu_4"] == pytest.approx(100 * 2.718281828 ** (1 - 6 / 4))
    assert (result.count("rouge_l"), result.metrics["answerability_f1"]) == (2, pytest.approx(50))
    assert [row["errors"] for row in result.per_question()][1:] == ["type", "type", ""]


def test_no_answer_is_spelled_to_the_letter_only_in_the_official_layout():
    gold = lines(["a"], [NO_ANSWER])
    own = [{"id": 0, "answer": "a"}, {"id": 1, "answer": ""}]
    assert mrctools.score(own, gold).metrics["answerability_f1"] == pytest.approx(100)
    official = mrctools.score(lines(["a"], [""]), gold)
    assert official.metrics["answerability_f1"] == pytest.approx(200 / 3)
    assert "spelling costs it" in official.warnings[0]
    cleaned = mrctools.score(lines(["a"], ["Answer: no answer present"]), gold, clean=True)
    assert cleaned.metrics["answerability_f1"] == pytest.approx(100)


def test_no_answer_keeps_its_meaning_under_other_rules():
    both = lines(["a mill"], [NO_ANSWER])
    assert mrctools.score(both, both, rules="squad2").metrics["em"] == 100


def test_several_candidates_are_refused():
    with pytest.raises(mrctools.InputError, match="is a list"):
        mrctools.score(lines(["a", "b"]), lines(["a"]))


def test_an_answer_past_the_limit_is_refused():
    with pytest.raises(mrctools.InputError, match="without a space"):
        mrctools.score(lines(["!" * 10_001]), lines(["a"]))


def test_well_formed_answers_are_the_references_only_when_asked_for(save, tmp_path):
    gold = save("dev.jsonl", marco_items())
    run = lines(*([f"The mill opened in {1900 + number}."] for number in range(20)))
    assert "--from msmarco-nlg" in mrctools.score(run, gold).warnings[0]
    result = mrctools.score(run, gold, format="msmarco-nlg")
    assert (result.questions, result.metrics["rouge_l"]) == (5, pytest.approx(100))
    for to, again in [("msmarco", None), ("msmarco-nlg", "msmarco-nlg"), ("mrc", None)]:
        mrctools.convert(gold, tmp_path / "nlg.jsonl", format="msmarco-nlg", to=to)
        assert mrctools.score(run, tmp_path / "nlg.jsonl", format=again).signature == result.signature


PIECES = [
    *"().,:;'\"-/$’ \n",
    " ",
    " ",
    "the",
    "Mill",
    "a",
    "e.g",
    "n't",
    "can",
    "not",
    "5",
    "km",
    ":)",
    "x.org",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
@example("cannot see x: ): at 5km" + "." * 30)
def test_the_tokens_are_spacys(text):
    assert tokens(text) == ([token.text.strip().lower() for token in english().tokenizer(text)] or [""])


def test_the_sample_gets_the_official_scripts_scores(data, cli):
    files = (data / "msmarco" / f"{name}.jsonl.gz" for name in ("pred_first_sentence", "dev_references"))
    metrics = json.loads(cli("score", *files, "--json").stdout)["metrics"]
    official = {"rouge_l": 12.103877961127656, "bleu_1": 17.63668123284402, "bleu_4": 7.621564718374472}
    assert {name: metrics[name] for name in official} == pytest.approx(official, abs=1e-9, rel=0)
