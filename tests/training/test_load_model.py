import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from tiny import LIGHT
from two_hops import workplaces

import mrctools
from mrctools import InputError
from mrctools.cli import main
from mrctools.readers.synthetic import loans
from mrctools.training.question import record_of

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "models"
QUESTION = "赵某借款多少元？"
TEXT = "民事判决书\r\n\r\n双方到庭，赵某借款5000元，其后没有还款。"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("lexical") / "model"
    mrctools.train(loans(200), loans(50, seed=1), path, reader="lexical", settings={"c": 10})
    return path


def test_a_model_is_loaded_once_and_answers_as_predict_does(folder, tmp_path):
    model = mrctools.load_model(shutil.copytree(folder, tmp_path / "copy"))
    shutil.rmtree(tmp_path / "copy")
    records = loans(10, seed=2)
    expected = mrctools.predict(folder, records).predictions
    assert model.predict(records).predictions == expected
    asked = [model.ask(record.question, record.passages[0].text) for record in records]
    assert [(each.answer, each.confidence) for each in asked] == [(p.answer, p.confidence) for p in expected]


def test_threads_get_the_answers_that_one_thread_gets(quick, task):
    mrctools.train("train.jsonl", "dev.jsonl", "model", preset="gpu", settings=quick | LIGHT)
    model, records = mrctools.load_model("model"), loans(40, seed=2)

    def ask(record):
        return model.ask(record.question, record.passages[0].text)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, records)) == list(map(ask, records))


@pytest.mark.parametrize("path", sorted(RELEASED.iterdir()), ids=lambda path: path.name)
def test_every_trained_reader_gives_a_confidence_that_suits_its_dev_score(path, encoder, tmp_path):
    old = mrctools.load_model(path)
    task = workplaces if path.name == "scr" else loans
    assert {each.confidence for each in old.predict(task(5)).predictions} == {None}
    settings = {
        key: getattr(old.reader.settings, key) for key in mrctools.list_readers(path.name).readers[0].settings
    }
    settings |= {"encoder": encoder} if "encoder" in settings else {}
    settings |= {"epochs": 1} if "epochs" in settings else {}
    dev = task(100, seed=1)
    mrctools.train(task(40), dev, tmp_path / "model", reader=path.name, settings=settings)
    predictions = mrctools.predict(tmp_path / "model", dev).predictions
    metrics = mrctools.score(predictions, dev).metrics
    expected = metrics["accuracy" if path.name == "scr" else "f1"] / 100
    assert fmean(each.confidence for each in predictions) == pytest.approx(expected, abs=0.03)
    assert len({each.confidence for each in predictions}) > 1


def test_a_changed_setting_or_a_new_language_takes_the_confidence_away(folder):
    assert mrctools.ask(folder, "How much?", "Ann lent Bob fifty dollars.").confidence is None
    assert mrctools.ask(folder, QUESTION, TEXT, settings={"max_answer_words": 20}).confidence is not None
    changed = mrctools.ask(folder, QUESTION, TEXT, settings={"max_answer_words": 1})
    assert changed.confidence is None
    assert "another max_answer_words" in changed.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_ask_prints_the_answer_and_marks_it_in_the_text(folder, cli, encoding):
    Path("case.txt").write_bytes(TEXT.encode(encoding))
    printed = cli("ask", folder, QUESTION, "--context", "case.txt").stdout.splitlines()
    assert printed[0] == "Answer: 5000元"
    assert printed[3:7] == ["  民事判决书", "  双方到庭，", "> 赵某借款【5000元】，", "  其后没有还款。"]
    asked = json.loads(cli("ask", folder, QUESTION, "--context", "case.txt", "--json").stdout)
    assert (asked["answer"], asked["evidence"]) == ("5000元", ["赵某借款5000元，"])
    assert printed[1] == f"Confidence: {asked['confidence']:.2f}"
    [span] = asked["spans"]
    assert TEXT[span["start"] : span["end"]] == "5000元"


def test_ask_reads_standard_input_and_passes_no_control_character(folder):
    text = TEXT.replace("双方", "\x1b]0;双方")
    result = CliRunner().invoke(
        main, ["ask", str(folder), QUESTION, "--context", "-"], input=text, color=True
    )
    assert "【5000元】" in result.stdout
    assert "\x1b]" not in result.stdout


def test_ask_takes_several_passages_and_candidates():
    [record] = workplaces(1)
    texts = [passage.text for passage in record.passages]
    model = mrctools.load_model(RELEASED / "scr")
    asked, [expected] = (
        model.ask(record.question, texts, candidates=record.candidates),
        model.predict([record]).predictions,
    )
    assert asked.answer == expected.answer
    assert asked.evidence == [texts[fact.passage] for fact in expected.evidence]


def test_ask_takes_a_reader_that_needs_no_training(install, cli):
    install("untrained = plugins:Untrained")
    Path("case.txt").write_text(TEXT, "utf-8")
    command = ("ask", QUESTION, "--context", "case.txt", "--reader", "untrained", "--set")
    assert cli(*command, "answer=no").stdout == "Answer: no\n"
    assert cli(*command, "answer=").stdout == "Answer: (the text does not say)\n"


@given(st.text("甲乙，。\n\r a.", min_size=1).filter(str.strip))
def test_the_sentences_of_a_context_are_its_text_and_none_runs_over_a_line(text):
    [passage] = record_of("谁？", text, ()).passages
    assert passage.text == text
    assert not any("\n" in sentence.strip() for sentence in passage.sentences)


@pytest.mark.parametrize(
    ("question", "context", "message"),
    [
        (" ", TEXT, "question is blank"),
        ("\udcb6", TEXT, "encoding"),
        (QUESTION, "\n", "context is blank"),
        (QUESTION, Path("a.txt"), "as text"),
    ],
)
def test_a_question_that_cannot_be_asked_is_refused(folder, question, context, message):
    with pytest.raises(InputError, match=message):
        mrctools.ask(folder, question, context)


def test_a_word_file_and_a_folder_of_seeds_are_refused(folder, cli):
    Path("case.docx").write_bytes(b"PK\x03\x04" + bytes(30))
    assert "plain text" in cli("ask", folder, QUESTION, "--context", "case.docx", code=2).stderr
    for seed in (0, 1):
        shutil.copytree(folder, f"runs/seed-{seed}")
    with pytest.raises(InputError, match=r"such as runs.seed-0"):
        mrctools.load_model("runs")
