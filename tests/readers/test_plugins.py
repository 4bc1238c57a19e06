import json
import os
import pickle
import random
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import mrctools
from mrctools import Fact, InputError, Prediction, Span
from mrctools.readers import registry
from mrctools.readers.conformance import check_reader
from mrctools.readers.invented import loans
from mrctools.readers.predicting import answer
from mrctools.readers.settings import from_changes

ROOT = Path(__file__).parents[2]


class Yes:
    """Always says yes."""

    @dataclass
    class Settings:
        size: int = 1
        name: str = ""
        strict: bool = False

    def __init__(self, settings):
        self.settings = settings

    def fit(self, train, dev, run):
        pass

    def predict(self, records):
        self.seen = records
        return [Prediction(record.id, "yes") for record in records]

    def save(self, folder):
        pass

    def load(self, folder):
        pass


class Numeric(Yes):
    def fit(self, train, dev, run):
        run.log({"loss": np.float32(0.5)})

    def predict(self, records):
        return [Prediction(record.id, "yes", [Fact("案情", np.int64(1))]) for record in records]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a package visible that registers one reader."""

    def package(entry):
        folder = tmp_path / "site" / "other-1.0.dist-info"
        folder.mkdir(parents=True)
        (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: other\nVersion: 1.0\n")
        (folder / "entry_points.txt").write_text(f"[mrctools.readers]\n{entry}\n")
        monkeypatch.syspath_prepend(folder.parent)

    return package


def test_the_tutorials_plugin_installs_trains_and_conforms(tmp_path, task, cli, monkeypatch):
    source = shutil.copytree(ROOT / "examples" / "plugin", tmp_path / "source")
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--quiet", "--target", tmp_path / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert "mrctools-closest" in cli("readers").stdout
    cli(
        "train",
        "train.jsonl",
        "--dev",
        "dev.jsonl",
        "-o",
        "model",
        "--reader",
        "closest",
        "--set",
        "stretch=2",
    )
    cli("predict", "model", "dev.jsonl", "-o", "pred.json")
    assert json.loads(cli("score", "pred.json", "dev.jsonl", "--json").stdout)["metrics"][
        "sp_f1"
    ] == pytest.approx(40)
    check_reader("closest")


def test_the_tutorial_shows_the_plugin_that_ships():
    page = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
    files = [(ROOT / "examples" / "plugin" / name).read_text() for name in ("closest.py", "pyproject.toml")]
    assert all(text in page for text in files)
    assert sum(text.count("\n") for text in files) < 40


def test_the_docs_explain_every_setting():
    pages = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    listed = [registry.list_readers(name).readers[0] for name in ("lexical", "fetsf", "baseline")]
    assert {key for entry in listed for key in entry.settings} <= set(re.findall(r"`(\w+)", pages))


def test_listing_readers_does_not_import_torch():
    code = "import sys, mrctools; print(len(mrctools.list_readers().readers), 'torch' in sys.modules)"
    count, imported = subprocess.check_output([sys.executable, "-c", code], text=True, env=os.environ).split()
    assert int(count) >= 3
    assert imported == "False"


def test_a_broken_plugin_is_reported_and_breaks_nothing_else(install, cli):
    install("wrecked = no_such_module:Reader")
    listing = json.loads(cli("readers", "--json").stdout)
    statuses = {entry["name"]: entry["status"] for entry in listing["readers"]}
    assert (statuses["wrecked"], statuses["lexical"]) == ("broken", "ready")
    with pytest.raises(InputError, match=r"ModuleNotFoundError.*uninstall other"):
        registry.find_reader("wrecked")


def test_a_plugin_cannot_take_a_built_in_name(install):
    install("lexical = test_plugins:Yes")
    assert registry.find_reader("lexical").__name__ == "LexicalReader"
    assert "hidden by that of mrctools" in registry.list_readers().warnings[0]


def test_a_missing_extra_gives_the_install_command(monkeypatch, task, cli):
    monkeypatch.setattr(registry, "find_spec", lambda name: None)
    refusal = cli("train", "train.jsonl", "--dev", "dev.jsonl", "-o", "model", code=2)
    assert 'pip install "mrctools[train]"' in refusal.stderr
    assert cli("readers").stderr.count("pip install") == 1


def test_a_reader_is_handed_no_labels():
    answer(reader := Yes(Yes.Settings()), loans(5))
    assert {(record.answers, record.evidence, record.extra) for record in reader.seen} == {(None, None, "{}")}


def test_numpy_numbers_are_accepted_from_a_reader(install, task):
    install("numeric = test_plugins:Numeric")
    mrctools.train("train.jsonl", "dev.jsonl", "model", reader="numeric")
    assert '"loss":0.5' in Path("model/metrics.jsonl").read_text()
    assert mrctools.predict("model", "dev.jsonl").predictions[0].evidence == [Fact("案情", 1)]


def test_settings_are_typed():
    given = from_changes(Yes, ["size=3", "name=12", "strict=true"])
    assert given == {"size": 3, "name": "12", "strict": True}


@pytest.mark.parametrize(
    ("change", "message"),
    [("sise=3", "Did you mean size"), ("size=big", "size cannot be"), ("size", "no value")],
)
def test_a_wrong_setting_is_explained(change, message):
    with pytest.raises(InputError, match=message):
        from_changes(Yes, [change])


def predicting(make):
    return {"predict": lambda self, records: [make(record) for record in records]}


@pytest.mark.parametrize(
    ("methods", "rule"),
    [
        ({"predict": lambda self, records: []}, "one Prediction a record"),
        (predicting(lambda record: Prediction(record.id, None)), "one Prediction a record"),
        (predicting(lambda record: Prediction(record.id, str(random.random()))), "same seed"),
        (predicting(lambda record: Prediction(record.id, "x", None, [Span(0, 0, 1)])), "spell the answer"),
        (predicting(lambda record: Prediction(record.id, "", [Fact("案情", 999)])), "sentences that exist"),
        ({"fit": lambda self, train, dev, run: train.pop()}, "must not change"),
        ({"save": lambda self, folder: (folder / "w").write_bytes(pickle.dumps([1]))}, "no pickle"),
        ({"save": lambda self, folder: np.savez(folder / "w", w=np.array([{}]))}, "no pickle"),
        (
            {
                "load": lambda self, folder: setattr(
                    self, "predict", lambda records: [Prediction(r.id, "") for r in records]
                )
            },
            "reloaded",
        ),
    ],
)
def test_the_conformance_check_names_the_broken_rule(methods, rule):
    with pytest.raises(AssertionError, match=rule):
        check_reader(type("Faulty", (Yes,), methods), train=loans(5))
