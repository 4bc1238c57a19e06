import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution

import pytest
from cases import ROOT

from mrctools import InputError
from mrctools.readers import registry
from mrctools.readers.conformance import check_reader

BUILT_IN = [point.name for point in distribution("mrctools").entry_points.select(group=registry.GROUP)]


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
    listed = [registry.list_readers(name).readers[0] for name in BUILT_IN]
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
    install("lexical = plugins:Yes")
    assert registry.find_reader("lexical").__name__ == "LexicalReader"
    assert "hidden by that of mrctools" in registry.list_readers().warnings[0]


def test_a_missing_extra_gives_the_install_command(monkeypatch, task, cli):
    monkeypatch.setattr(registry, "find_spec", lambda name: None)
    refusal = cli("train", "train.jsonl", "--dev", "dev.jsonl", "-o", "model", code=2)
    assert 'pip install "mrctools[train]"' in refusal.stderr
    assert cli("readers").stderr.count("mrctools[train]") == 1
