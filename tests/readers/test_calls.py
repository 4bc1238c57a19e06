import re
from pathlib import Path

import pytest
from plugins import Untrained, Yes

import mrctools
from mrctools import Fact
from mrctools.readers.calls import predictions_of
from mrctools.readers.synthetic import loans


def test_a_reader_is_handed_no_labels():
    predictions_of(reader := Yes(Yes.Settings()), loans(5))
    assert {(record.answers, record.evidence, record.extra) for record in reader.seen} == {(None, None, "{}")}


def test_numpy_numbers_are_accepted_from_a_reader(install, task):
    install("numeric = plugins:Numeric")
    mrctools.train("train.jsonl", "dev.jsonl", "model", reader="numeric")
    assert '"loss":0.5' in Path("model/metrics.jsonl").read_text()
    assert mrctools.predict("model", "dev.jsonl").predictions[0].evidence == [Fact("案情", 1)]


@pytest.mark.parametrize("method", ["fit", "save", "load", "predict"])
def test_a_plugin_that_raises_is_told_in_a_line(install, task, cli, method):
    install("raising = plugins:Raising")
    train = ("train", "train.jsonl", "--dev", "dev.jsonl", "-o", "model", "--reader", "raising")
    last = cli(*train, "--set", f"name={method}", code=2).stderr.splitlines()[-1]
    assert re.search(rf"Raising.{method} failed at .*plugins.py, line \d+ \(KeyError: 'absent'\)", last)
    assert not list(Path().glob("model*"))


def test_a_plugin_that_raises_in_predict_writes_nothing(install, task, cli, monkeypatch):
    install("untrained = plugins:Untrained")
    monkeypatch.setattr(Untrained, "predict", lambda *_: 1 / 0)
    refusal = cli("predict", "dev.jsonl", "-o", "pred.json", "--reader", "untrained", code=2)
    assert "ZeroDivisionError" in refusal.stderr
    assert not Path("pred.json").exists()
