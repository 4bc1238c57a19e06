import json

import pytest
from cases import EXAMPLES

import mrctools
from mrctools.spans import span_text


def paragraph(id, context, answer):
    answers = [{"text": answer, "answer_start": context.index(answer)}] * 2
    return {"context": context, "qas": [{"id": id, "question": f"What of {id}?", "answers": answers}]}


SQUAD = {
    "data": [
        {
            "title": "Dunby",
            "paragraphs": [
                paragraph("a", "The mill opened in 1921.", "1921"),
                paragraph("b", "It has a pier. The pier opened in 1921.", "1921"),
            ],
        },
        {"title": "Kelford", "paragraphs": [paragraph("c", "Kelford has no mill.", "Kelford")]},
    ]
}


def test_each_question_gets_its_article_and_keeps_its_own_mention():
    first, second, third = mrctools.convert(SQUAD, whole_article=True).records
    assert [p.title for p in second.passages] == ["Dunby (1)", "Dunby (2)"]
    assert (first.passages, first.group) == (second.passages, second.group)
    assert third.group != first.group
    [span] = second.answer.spans
    assert (span.passage, span_text(second.passages, span)) == (1, "1921")
    assert second.evidence == second.answers[1].evidence == [mrctools.Fact("Dunby (2)", 1, 1)]


def test_in_squads_shape_the_article_is_one_context(cli, save, tmp_path):
    cli("convert", save("dev.json", SQUAD), "--whole-article", "--to", "squad", "-o", "whole.json")
    article = json.loads((tmp_path / "whole.json").read_text())["data"][0]
    [whole] = article["paragraphs"]
    assert (article["title"], whole["qas"][1]["answers"][0]["answer_start"]) == ("Dunby", 59)
    assert whole["context"][59:] == "1921."
    run = {"a": "1921", "b": "in 1921", "c": "x"}
    assert mrctools.score(run, tmp_path / "whole.json").metrics == mrctools.score(run, SQUAD).metrics


@pytest.mark.parametrize("name", ["hotpotqa.json", "cjrc.json"])
def test_data_without_articles_is_refused(name):
    with pytest.raises(mrctools.InputError, match="article with a title"):
        mrctools.convert(EXAMPLES / name, whole_article=True)
