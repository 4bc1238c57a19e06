"""What users stored with 0.1.0 opens whole. The folder 0.1.0 is its own output: never rewrite it."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

import mrctools

STORED = Path(__file__).parent / "0.1.0"
READERS = ["baseline", "fetsf", "lexical", "multi-answer", "scr", "self-training", "th-net"]


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def holds(new, old):
    """Whether all that was stored is still there. A later version may add fields."""
    if isinstance(old, dict):
        return all(key == "version" or holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


@pytest.mark.parametrize(
    "name",
    ["records.jsonl", "records.parquet", *(f"splits/{part}.jsonl" for part in ("train", "dev", "test"))],
)
def test_records_open_with_every_field(name):
    stored = lines((STORED / name).with_suffix(".jsonl"))
    # The Parquet file has the first 30 of the same records.
    stored = stored[:30] if name.endswith(".parquet") else stored
    assert holds(msgspec.to_builtins(mrctools.load(STORED / name)), stored)


def test_a_split_passes_check_and_its_folder_is_still_ours(tmp_path):
    folder = shutil.copytree(STORED / "splits", tmp_path / "splits")
    assert mrctools.check(sorted(folder.glob("*.jsonl"))).passed
    mrctools.split(STORED / "cail2020.json", folder, seed=1)
    assert json.loads((folder / "manifest.json").read_text("utf-8"))["settings"]["seed"] == 1


def test_a_baseline_holds_its_own_predictions_and_stops_worse_ones():
    conditions = {"baseline": STORED / "baseline.json", "max_drop": {"joint_f1": 0.001}}
    gold = STORED / "cail2020.json"
    assert mrctools.gate(STORED / "pred_a.json", gold, **conditions).passed
    wrong = [mrctools.Prediction(record.id, "完全错误", []) for record in mrctools.load(gold)]
    assert not mrctools.gate(wrong, gold, **conditions).passed


@pytest.mark.parametrize("reader", READERS)
def test_a_model_gives_its_stored_predictions(reader, tmp_path):
    data = STORED / ("workplaces.jsonl" if reader == "scr" else "loans.jsonl")
    mrctools.predict(STORED / "models" / reader, data, tmp_path / "pred.jsonl")
    assert lines(tmp_path / "pred.jsonl") == lines(STORED / "predictions" / f"{reader}.jsonl")
