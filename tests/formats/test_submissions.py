import json

import pytest
from cases import EXAMPLES, listed

import mrctools
from mrctools import Fact, InputError, Prediction
from mrctools.formats.submissions import write_predictions


@pytest.mark.parametrize("name", ["pred.csv", "pred.xlsx"])
@pytest.mark.parametrize("gold", ["cases.csv", "cail2020.json", "hotpotqa.json", "judgments/questions.csv"])
def test_a_sheet_of_predictions_scores_as_they_do(tmp_path, name, gold):
    records = mrctools.load(EXAMPLES / gold)
    predictions = [
        Prediction(record.id, ["", "=1", record.answer.text][n % 3], [record.evidence, []][n % 4 == 3])
        for n, record in enumerate(records, 2)
    ]
    write_predictions(predictions, records, tmp_path / name)
    assert mrctools.score(tmp_path / name, records).metrics == mrctools.score(predictions, records).metrics


@pytest.mark.parametrize(
    "sentences", [["张三。", "张三。"], ["张三，", "张三。"], ["甲，", "12"], ["甲，", "乙|丙"]]
)
def test_evidence_that_a_quote_would_not_name_is_written_as_facts(tmp_path, sentences):
    records = mrctools.load([listed("1", "yes", [("T", 1)], sentences)], format="cail2020")
    write_predictions([Prediction("1", "yes", [Fact("T", 1)])], records, tmp_path / "pred.csv")
    assert mrctools.score(tmp_path / "pred.csv", records).metrics["sp_em"] == 100


def test_a_failure_is_null_in_our_layout_and_left_out_elsewhere(tmp_path):
    records = mrctools.load([listed("1", "unknown", []), listed("2", "张三")])
    predictions = [Prediction("1", None), Prediction("2", "张三")]
    assert write_predictions(predictions, records, tmp_path / "pred.jsonl") == []
    assert json.loads((tmp_path / "pred.jsonl").read_text("utf-8").splitlines()[0])["answer"] is None
    for name, to in (("pred.json", "cail2020"), ("pred.xlsx", "mrc")):
        assert "1 failed prediction" in write_predictions(predictions, records, tmp_path / name, to)[0]
        assert mrctools.score(tmp_path / name, records).metrics["em"] == 50
    with pytest.raises(InputError, match="layout is JSON"):
        write_predictions(predictions, records, tmp_path / "pred.csv", "cail2020")
