import pytest
from click.testing import CliRunner

import mrctools
from mrctools.cli import main
from mrctools.formats.registry import FORMATS
from mrctools.formats.submissions import write_predictions
from mrctools.readers.synthetic import loans
from mrctools.schema import Prediction

RECORDS = loans(40)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lexical") / "model"
    mrctools.train(RECORDS, RECORDS, folder, reader="lexical", allow_overlap=True)
    return folder


@pytest.mark.parametrize("answer", ["5000元", None])
@pytest.mark.parametrize(
    ("name", "to"),
    [
        *(("pred.json", to) for to, format in FORMATS.items() if format.layout not in (None, "msmarco")),
        *((name, "mrc") for name in ("pred.json", "pred.jsonl.gz", "pred.csv", "pred.xlsx")),
    ],
)
def test_earlier_predictions_of_any_layout_are_replaced(model, tmp_path, name, to, answer):
    path = tmp_path / name
    write_predictions([Prediction(record.id, answer) for record in RECORDS], RECORDS, path, to)
    before = path.read_bytes()
    mrctools.predict(model, RECORDS[:2], path)
    assert path.read_bytes() != before


@pytest.mark.parametrize("name", ["gold.jsonl", "gold.csv", "gold.xlsx", "notes.json"])
def test_a_file_of_another_kind_is_left_alone(cli, model, tmp_path, name):
    path = tmp_path / name
    if name.startswith("gold"):
        mrctools.convert(RECORDS, path)
    else:
        path.write_text("Ask about the interest.", "utf-8")
    before = path.read_bytes()
    mrctools.convert(RECORDS, tmp_path / "test.jsonl")
    assert "Choose another name" in cli("predict", model, tmp_path / "test.jsonl", "-o", path, code=2).stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "content",
    [
        [{"query_id": 1, "answers": ["a"]}, {"query_id": 2, "answers": ["b", "c"]}],
        [{"query_id": 1, "answers": ["a"]}, {"query_id": 2, "answers": ["b"]}],
        [{"question_id": 1, "answers": ["a"]}],
        [
            {"question_id": 1, "question_type": "YES_NO", "answers": ["a"]}
            | {"yesno_answers": ["Yes"], "entity_answers": [[]]}
        ],
        [{"id": "1"}, {"id": "2"}],
        {"context": "The loan was repaid.", "question": "What was repaid?", "answer": "The loan"},
    ],
)
def test_data_that_looks_like_a_submission_is_left_alone(model, save, content):
    path = save("references.json", content)
    before = path.read_bytes()
    with pytest.raises(mrctools.InputError, match="Choose another name"):
        mrctools.predict(model, RECORDS[:2], path)
    assert path.read_bytes() == before


def test_the_shell_completes_the_settings_that_a_model_lets_change(model):
    words = {"COMP_WORDS": f"mrctools predict {model.as_posix()} test.json --set ", "COMP_CWORD": "5"}
    result = CliRunner().invoke(
        main, env=words | {"_MRCTOOLS_COMPLETE": "bash_complete"}, prog_name="mrctools"
    )
    assert result.stdout.split() == ["plain,max_passages=", "plain,max_answer_words="]
