import json
import shutil

import pytest
from web_questions import TOWNS, read_lines, write_trivia

import mrctools


def edited(path, change):
    whole = json.loads(path.read_text())
    change(whole)
    path.write_text(json.dumps(whole))
    return path


def texts(data):
    return [[passage.text for passage in record.passages] for record in mrctools.convert(data).records]


def test_wikipedia_is_scored_by_question_and_the_web_by_document(tmp_path):
    by_question = mrctools.load(write_trivia(tmp_path, "Wikipedia"))
    by_document = mrctools.load(write_trivia(tmp_path, "Web"))
    assert (by_question[0].id, len(by_question[0].passages)) == ("t_0", 2)
    assert [record.id for record in by_document[:2]] == ["t_0--Dunby.txt", "t_0--0/0_1.txt"]
    assert by_document[0].group == by_document[1].group != by_document[2].group
    # `Ier` is no whole word of the text.
    assert [(a.text, len(a.spans)) for a in by_document[1].answers] == [
        ("Dunby", 1),
        ("The Dunby-on-Sea", 0),
        ("Ier", 0),
    ]


@pytest.mark.parametrize(
    ("answer", "em", "f1"),
    [
        ("dunby_on’sea", 100, 100),
        ("Dunbyon Sea", 0, 40),
        ("“Dunby”", 0, 0),
        ("an old port", 100, 100),
        ("Kel", 0, 0),
    ],
)
def test_punctuation_is_a_space_and_only_the_scorers_aliases_count(tmp_path, answer, em, f1):
    def change(whole):
        del whole["Data"][1:]
        whole["Data"][0]["Answer"] |= {"HumanAnswers": ["Old Port"], "Aliases": ["Kel"]}

    gold = edited(write_trivia(tmp_path, "Wikipedia"), change)
    mrctools.convert(gold, tmp_path / "rows.jsonl", to="triviaqa")
    for each in (gold, tmp_path / "rows.jsonl"):
        metrics = mrctools.score({"t_0": answer}, each).metrics
        assert (metrics["em"], metrics["f1"]) == pytest.approx((em, f1))


@pytest.mark.parametrize("domain", ["Wikipedia", "Web"])
def test_a_round_trip_is_exact_beside_the_evidence_and_keeps_the_text_elsewhere(tmp_path, domain):
    gold = write_trivia(tmp_path / "archive", domain)
    mrctools.convert(gold, ours := tmp_path / "ours.jsonl")
    mrctools.convert(ours, back := gold.with_name("back.json"), to="triviaqa")
    assert json.loads(back.read_text()) == json.loads(gold.read_text())
    for name in ("away.json", "rows.jsonl"):
        mrctools.convert(ours, tmp_path / name, to="triviaqa")
        assert texts(tmp_path / name) == texts(gold)
    mrctools.convert(tmp_path / "rows.jsonl", tmp_path / "again.jsonl", to="triviaqa")
    assert read_lines(tmp_path / "again.jsonl") == read_lines(tmp_path / "rows.jsonl")


def test_a_verified_file_counts_only_what_is_verified(tmp_path):
    def change(whole):
        whole["VerifiedEval"] = True
        for number, item in enumerate(whole["Data"]):
            item["QuestionPartOfVerifiedEval"] = number < 3
            item["EntityPages"][0]["DocPartOfVerifiedEval"] = True
            item["SearchResults"][0]["DocPartOfVerifiedEval"] = number == 0

    gold = edited(write_trivia(tmp_path, "Web"), change)
    mrctools.convert(gold, tmp_path / "rows.jsonl", to="triviaqa")
    mrctools.convert(gold, tmp_path / "back.json", to="triviaqa")
    assert json.loads((tmp_path / "back.json").read_text()) == json.loads(gold.read_text())
    for each in (gold, tmp_path / "rows.jsonl"):
        assert mrctools.score({"t_0--Dunby.txt": "Dunby"}, each).metrics["em"] == 25


def test_hugging_faces_two_rows_of_a_question_are_one_question(tmp_path):
    mrctools.convert(write_trivia(tmp_path, "Web"), tmp_path / "rows.jsonl", to="triviaqa")
    rows = [
        row | {"question_id": row["question_id"].partition("--")[0]}
        for row in read_lines(tmp_path / "rows.jsonl")
    ]
    assert texts(rows[::2] + rows[1::2]) == texts(write_trivia(tmp_path, "Wikipedia"))
    with pytest.raises(mrctools.InputError, match="duplicate id"):
        mrctools.load([rows[0], rows[1] | {"question": "Another?"}])


@pytest.mark.parametrize(
    "name", ["../../secret.txt", "..\\..\\secret.txt", "ABSOLUTE", "link.txt", "../web/0/0_1.txt"]
)
def test_a_file_name_cannot_leave_the_evidence_folder(tmp_path, cli, name):
    gold, secret = write_trivia(tmp_path, "Wikipedia"), tmp_path / "secret.txt"
    secret.write_text("private")
    (tmp_path / "evidence/wikipedia/link.txt").symlink_to(secret)
    page = {"Filename": name.replace("ABSOLUTE", str(secret))}
    edited(gold, lambda whole: whole["Data"][0]["EntityPages"][0].update(page))
    assert "is outside" in cli("convert", gold, "-o", "out.jsonl", code=2).stderr


def test_missing_evidence_is_reported_and_changes_no_score(tmp_path):
    gold, run = write_trivia(tmp_path, "Wikipedia"), {f"t_{n}": town for n, town in enumerate(TOWNS[:9])}
    intervals = mrctools.score(run, gold).intervals
    (tmp_path / "evidence/wikipedia/Dunby.txt").unlink()
    assert [(f.code, f.severity) for f in mrctools.check(gold).findings] == [
        ("evidence-file-missing", "error")
    ]
    shutil.rmtree(tmp_path / "evidence")
    assert "read without their text" in mrctools.convert(gold).warnings[0]
    assert mrctools.score(run, gold).intervals == intervals


def test_domains_that_are_scored_differently_do_not_share_an_official_file(tmp_path):
    both = [write_trivia(tmp_path, domain) for domain in ("Wikipedia", "Web")]
    with pytest.raises(mrctools.InputError, match="another Domain"):
        mrctools.convert(both, tmp_path / "both.json", to="triviaqa")


def test_the_official_sample(data):
    result = mrctools.score(data / "triviaqa/pred_sample.json", data / "triviaqa/sample.json")
    assert (result.metrics["em"], result.metrics["f1"], result.missing) == (50, 50, 1)


def test_no_output_replaces_an_evidence_file(cli, save, tmp_path):
    gold, pred = write_trivia(tmp_path, "Wikipedia"), save("pred.json", {"t_0": "Dunby"})
    page = tmp_path / "evidence/wikipedia/Dunby.txt"
    before = page.read_bytes()
    for command in (
        ("convert", gold, "-o"),
        ("convert", gold, "--to", "squad", "-o"),
        ("extract", gold, "--method", "lead", "-o"),
        ("gate", pred, gold, "--min", "f1=1", "--summary"),
    ):
        assert "is an input" in cli(*command, page, code=2).stderr
    assert page.read_bytes() == before


def test_a_splits_manifest_changes_with_an_evidence_file(tmp_path):
    gold = write_trivia(tmp_path, "Web")
    before = mrctools.split(gold).manifest()["inputs"]
    assert mrctools.split(gold).manifest()["inputs"] == before
    (tmp_path / "evidence/web/0/0_1.txt").write_text("Another text.")
    assert mrctools.split(gold).manifest()["inputs"] != before
