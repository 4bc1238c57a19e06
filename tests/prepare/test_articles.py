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


def whole(data):
    return mrctools.convert(data, whole_article=True).records


def test_other_paragraphs_of_an_article_are_still_a_leak():
    def other(count):
        paragraphs = [paragraph(f"x{n}", f"A fair is held on day {n} of May.", "May") for n in range(count)]
        elsewhere = {"title": "Orley", "paragraphs": [paragraph("y", "Orley is inland.", "inland")]}
        return {"data": [{"title": "Dunby", "paragraphs": paragraphs}, elsewhere]}

    for dev in (other(1), whole(other(1)), whole(other(2))):
        assert [finding.code for finding in mrctools.check([whole(SQUAD), dev]).findings] == ["same-document"]


def test_a_paragraph_of_an_article_is_a_leak_under_any_title():
    copy = paragraph("x", "It has a pier. The pier opened in 1921.", "pier")
    assert not mrctools.check([whole(SQUAD), {"data": [{"title": "", "paragraphs": [copy]}]}]).passed


def test_flat_rows_keep_their_titles(tmp_path):
    mrctools.convert(SQUAD, rows := tmp_path / "rows.jsonl", to="squad")
    mrctools.convert(rows, output := tmp_path / "whole.json", to="squad", whole_article=True)
    assert [article["title"] for article in json.loads(output.read_text())["data"]] == ["Dunby", "Kelford"]
