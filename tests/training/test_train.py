import errno
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from tiny import LIGHT, flags

import mrctools
from mrctools import Answer, InputError
from mrctools.progress import Progress
from mrctools.readers.synthetic import loans

pytestmark = pytest.mark.usefixtures("task")

TRAIN = ("train", "train.jsonl", "--dev", "dev.jsonl", "-o", "model")
LEXICAL = (*TRAIN, "--reader", "lexical")
# Despite its name, --multi_gpu is how Accelerate starts several processes on one machine without MPI.
LAUNCH = ("--multi_gpu", "--num_processes", "2", "--main_process_port", "0")


def read(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def logged(folder):
    return [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]


def train(output, settings, **options):
    return mrctools.train("train.jsonl", "dev.jsonl", output, preset="gpu", settings=settings, **options)


class Stopper(Progress):
    def __init__(self, at):
        self.left = at

    def advance(self, done, total, loss=None):
        self.left -= loss is not None
        if not self.left:
            raise KeyboardInterrupt


@pytest.mark.parametrize("preset", ["cpu", "gpu", "paper"])
def test_train_predict_and_score(cli, encoder, preset):
    run = cli(*TRAIN, "--preset", preset, "--encoder", encoder, *flags({"epochs": 1, "layers": 1}))
    assert f"with the {preset} preset" in run.stderr
    cli("predict", "model", "dev.jsonl", "-o", "pred.json")
    manifest = read("model/manifest.json")
    assert (
        json.loads(cli("score", "pred.json", "dev.jsonl", "--json").stdout)["metrics"]
        == manifest["dev_scores"]
    )
    assert (manifest["model_version"], manifest["reader"], manifest["train"]["questions"]) == (2, "fetsf", 60)
    assert {path.suffix for path in Path("model").rglob("*.*")} <= {".json", ".jsonl", ".safetensors", ".npz"}
    assert not Path("model.partial").exists()


def test_the_best_epoch_is_the_one_kept(quick, monkeypatch):
    from mrctools.readers.neural.encoder import extractive_model as model

    dev_scores, weights = iter([10, 30, 20, 30]), []
    read_dev = model.ExtractiveModel._read_cut

    def watched(self, records):
        weights.append(self.network.type_head.weight.tolist())
        return read_dev(self, records)

    monkeypatch.setattr(model.ExtractiveModel, "_read_cut", watched)
    monkeypatch.setattr(model, "tune", lambda decoder, *_: (decoder, {"joint_f1": next(dev_scores)}))
    train("model", quick | {"epochs": 3})
    assert weights[-1] == weights[1] != weights[2]


@pytest.mark.parametrize("changes", [{}, LIGHT])
def test_a_resumed_run_ends_as_an_unbroken_one(quick, changes):
    settings = quick | changes | {"epochs": 2, "dropout": 0.1, "checkpoint_minutes": 0}
    train("whole", settings)
    with pytest.raises(KeyboardInterrupt):
        train("model", settings, progress=Stopper(9))
    assert not Path("model").exists()
    with pytest.raises(InputError, match="Add --resume"):
        train("model", settings)
    with pytest.raises(InputError, match="differs in epochs"):
        train("model", settings | {"epochs": 3}, resume=True)
    train("model", settings, resume=True)
    assert Path("model/weights.safetensors").read_bytes() == Path("whole/weights.safetensors").read_bytes()
    assert [entry["step"] for entry in logged("model") if "resumed" in entry] == [8]


def test_two_processes_share_the_batches(quick):
    launch = [sys.executable, "-m", "accelerate.commands.launch", *LAUNCH, "-m", "mrctools"]
    settings = flags(quick | LIGHT | {"second_step": "full"})
    run = subprocess.run(
        [*launch, *TRAIN, *settings, "--set", "layers=1", "--json"],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert run.returncode == 0, run.stderr
    assert "in 2 processes" in run.stderr
    assert logged("model")[0]["step"] == 3
    assert json.loads(run.stdout)["models"][0]["dev_scores"] == logged("model")[1]["dev"]


def test_several_files_are_mixed_and_a_submission_is_written(cli):
    mrctools.convert(loans(10, seed=2), "more.json", to="cail2020")
    cli(*LEXICAL, "more.json")
    assert read("model/manifest.json")["train"]["files"].keys() == {"train.jsonl", "more.json"}
    cli("predict", "model", "more.json", "-o", "result.json", "--to", "cail2020")
    assert [len(part) for part in read("result.json").values()] == [10, 10]


def test_english_passages_go_through_the_selector(quick):
    towns = [[f"Town {n}", [f"town {n} has a mill.", " it is old."]] for n in range(9)]
    items = [
        {
            "_id": str(year),
            "question": "when was orla born?",
            "answer": str(year),
            "context": [*towns, ["Orla", [f"orla was born in {year}."]]],
            "supporting_facts": [["Orla", 0]],
        }
        for year in range(1900, 1912)
    ]
    settings = quick | {"encoder": None, "english_encoder": quick["encoder"], "chinese_encoder": "absent"}
    mrctools.train(items[:10], items[10:], "model", preset="gpu", settings=settings)
    for prediction in mrctools.predict("model", items[10:]).predictions:
        assert len({fact.title for fact in prediction.evidence}) <= 3


def test_a_dev_file_that_shares_contexts_is_refused(cli):
    mrctools.convert(loans(60)[:2], "dev.jsonl")
    assert "2 of 2 questions share a context" in cli(*LEXICAL, code=2).stderr
    assert "too high" in cli(*LEXICAL, "--allow-overlap").stderr
    assert read("model/manifest.json")["dev_overlap"] == 2


def test_held_out_contexts_are_not_trained_on(cli):
    mrctools.convert(loans(60)[:2], "dev.jsonl")
    mrctools.convert([replace(loans(60)[10], id="other", answers=None)], "test.jsonl")
    held = {record.passages[0].text for record in (*loans(60)[:2], loans(60)[10])}
    kept = sum(record.passages[0].text not in held for record in loans(60))
    result = cli(*LEXICAL, "--hold-out", "dev.jsonl", "--hold-out", "test.jsonl")
    assert f"Left out {60 - kept} training questions" in result.stderr
    manifest = read("model/manifest.json")
    assert (manifest["train"]["questions"], manifest["dev_overlap"]) == (kept, 0)
    assert (
        "every training context" in cli(*LEXICAL, "--overwrite", "--hold-out", "train.jsonl", code=2).stderr
    )


def test_a_held_out_file_without_contexts_is_refused(cli):
    mrctools.convert([replace(loans(1)[0].unlabelled(), passages=[], group="")], "test.jsonl")
    result = cli(*LEXICAL, "--hold-out", "dev.jsonl", "--hold-out", "test.jsonl", code=2)
    assert "a file that has none" in result.stderr


def test_holding_out_nothing_is_said(cli):
    assert "No training question is on the contexts" in cli(*LEXICAL, "--hold-out", "dev.jsonl").stderr


def test_an_encoder_with_fewer_layers_than_asked_keeps_them_all(cli, quick):
    result = cli(*TRAIN, "--preset", "cpu", *flags(quick | {"members": 1}))
    assert "only 2 layers" in result.stderr
    assert read("model/manifest.json")["settings"]["layers"] == 2


def test_dev_is_scored_after_the_last_epochs_only(quick):
    mrctools.train(
        "train.jsonl", "dev.jsonl", "model", settings=quick | {"epochs": 3, "scored_epochs": 2}, preset="gpu"
    )
    assert [entry["epoch"] for entry in logged("model") if "epoch" in entry] == [2, 3]


def test_settings_come_from_the_file_and_then_from_set(cli):
    Path("settings.toml").write_text("c = 3\nsentences = 2\n")
    cli(*LEXICAL, "--config", "settings.toml", "--set", "sentences=4")
    settings = read("model/manifest.json")["settings"]
    assert (settings["c"], settings["sentences"]) == (3, 4)
    assert (
        "cannot change" in cli("predict", "model", "dev.jsonl", "-o", "p.json", "--set", "c=1", code=2).stderr
    )


def test_nothing_of_the_users_is_overwritten(cli):
    cli(*LEXICAL)
    assert "--overwrite" in cli(*LEXICAL, code=2).stderr
    cli(*LEXICAL, "--overwrite")
    Path("model/pred.json").write_text("mine")
    assert "pred.json" in cli(*LEXICAL, "--overwrite", code=2).stderr
    assert "also an input" in cli("predict", "model", "dev.jsonl", "-o", "dev.jsonl", code=2).stderr
    Path("model/manifest.json").unlink()
    assert "is not a model" in cli(*LEXICAL, "--overwrite", code=2).stderr
    assert Path("model/pred.json").read_text() == "mine"


def test_a_few_unlabelled_questions_are_left_out_and_counted():
    records = [*loans(10), loans(1, seed=2)[0].unlabelled()]
    trained = mrctools.train(records, "dev.jsonl", "model", reader="lexical")
    assert trained.models[0].manifest.train.questions == 10
    assert "left out 1 question" in trained.warnings[0]


def test_unlabelled_data_is_refused():
    with pytest.raises(InputError, match="needs labelled data"):
        mrctools.train([record.unlabelled() for record in loans(3)], "dev.jsonl", "model", reader="lexical")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"encoder": "./absent"}, "no such folder"),
        ({"max_length": 600}, "reads at most 512"),
        ({"frozen": True}, "Set matcher_width"),
    ],
)
def test_an_encoder_that_will_not_do_leaves_nothing_behind(quick, changes, message):
    with pytest.raises(InputError, match=message):
        train("model", quick | changes)
    assert not list(Path().glob("model*"))


def test_training_and_predicting_work_beside_a_callers_accelerator(quick):
    from accelerate import Accelerator
    from accelerate.state import AcceleratorState

    try:
        theirs = Accelerator(mixed_precision="bf16")
        train("model", quick)
        assert len(mrctools.predict("model", "dev.jsonl").predictions) == 20
        assert theirs.mixed_precision == "bf16"
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)


@pytest.fixture
def mounted(task, monkeypatch):
    """The folder `model`, which like a mount point cannot be renamed, nor be renamed into."""
    folder, rename = Path("model").resolve(), Path.rename
    folder.mkdir()

    def within_one_disk(old, new):
        if folder in (old, new) or old.is_relative_to(folder) != new.is_relative_to(folder):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(old, new)

    monkeypatch.setattr(Path, "rename", within_one_disk)
    return folder


def test_the_output_may_be_a_mount_point(cli, mounted):
    cli(*LEXICAL, "--seeds", 2)
    cli(*LEXICAL, "--overwrite")
    names = {path.name for path in mounted.iterdir()}
    assert names == {"manifest.json", "metrics.jsonl", "decoder.json", "weights.npz"}
    assert not Path("model.partial").exists()
    cli("predict", "model", "dev.jsonl", "-o", "pred.json")


def test_a_full_mount_point_costs_neither_the_old_model_nor_the_new(cli, mounted, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    cli(*LEXICAL)
    before = sorted(mounted.rglob("*"))
    monkeypatch.setattr("shutil.copyfile", full)
    assert "Take it from" in cli(*LEXICAL, "--overwrite", code=2).output
    assert sorted(mounted.rglob("*")) == before
    cli("predict", "model.partial/model", "dev.jsonl", "-o", "pred.json")


@pytest.mark.parametrize("name", ["weights.safetensors", "decoder.json", "encoder/config.json"])
def test_a_damaged_model_is_named(quick, name):
    train("model", quick)
    Path("model", name).write_text("{")
    with pytest.raises(InputError, match=f"{name}: is missing, or is not the file"):
        mrctools.predict("model", "dev.jsonl")


def test_another_models_weights_are_refused(cli):
    cli(*LEXICAL)
    mrctools.train(loans(10), "dev.jsonl", "other", reader="lexical")
    Path("other/weights.npz").replace("model/weights.npz")
    assert "weights.npz" in cli("predict", "model", "dev.jsonl", "-o", "pred.json", code=2).stderr


def test_data_that_cannot_be_answered_is_refused_and_a_part_of_it_is_told(cli):
    cli(*LEXICAL)
    records = loans(4, seed=2)
    bare = [replace(record, passages=[]) for record in records]
    choices = [replace(record, candidates=["a"], answers=[Answer("choice", "a")]) for record in records]
    for wrong, message in (
        ([record.unlabelled() for record in bare], "context to read"),
        (choices, "choice answers"),
    ):
        with pytest.raises(InputError, match=message):
            mrctools.predict("model", wrong)
        assert message in mrctools.predict("model", [wrong[0], *records[1:]]).warnings[0]
    with pytest.raises(InputError, match="Choose another reader"):
        mrctools.train(choices, "dev.jsonl", "other", reader="lexical")
    assert "in English" in mrctools.predict("model", [replace(records[0], language="en")]).warnings[0]


def test_an_encoder_of_another_language_is_refused(quick):
    records = loans(5)
    for record in records:
        record.passages[0].sentences.append("龘" * 200)
    with pytest.raises(InputError, match="vocabulary lacks"):
        mrctools.train(records, "dev.jsonl", "model", preset="gpu", settings=quick)


@pytest.mark.parametrize("flag", ["resume", "overwrite"])
def test_a_live_run_is_left_alone(flag):
    class Intruder(Progress):
        tried = False

        def advance(self, done, total, loss=None):
            self.tried = True
            with pytest.raises(InputError, match="another run is training"):
                mrctools.train("train.jsonl", "dev.jsonl", "model", reader="lexical", **{flag: True})

    mrctools.train("train.jsonl", "dev.jsonl", "model", reader="lexical", progress=(intruder := Intruder()))
    assert intruder.tried
    assert list(Path().glob("model*")) == [Path("model")]


def test_missing_stale_and_idle_seeds_are_told(cli):
    assert "nothing random" in cli(*LEXICAL, "--seeds", 3).stderr
    cli("predict", "model", "dev.jsonl", "-o", "pred.json")
    assert "each needs a file" in cli("predict", "model", "dev.jsonl", "-o", "-", code=2).stderr
    Path("model/seed-2").rename("elsewhere")
    assert "pred.seed-2.json" in cli("predict", "model", "dev.jsonl", "-o", "pred.json", code=2).stderr
    assert "seed-2 was trained too" in cli("predict", "model", "dev.jsonl", "-o", "new.json").stderr


def test_misplaced_options_are_explained(cli):
    Path("settings.toml").write_text('reader = "lexical"')
    assert "Give it as --reader" in cli(*TRAIN, "--config", "settings.toml", code=2).stderr
    assert "Leave out --encoder" in cli(*LEXICAL, "--encoder", "any", code=2).stderr
    assert "starts afresh" in cli(*LEXICAL, "--resume").stderr


def test_a_newer_model_is_refused(cli):
    cli(*LEXICAL)
    Path("model/manifest.json").write_text('{"model_version": 3}')
    assert "Upgrade mrctools" in cli("predict", "model", "dev.jsonl", "-o", "pred.json", code=2).stderr


def test_seeds_differ_and_go_straight_into_score(cli, quick):
    cli(*TRAIN, "--reader", "baseline", "--preset", "gpu", *flags(quick), "--seeds", 2, "--seed", 3)
    cli("predict", "model", "dev.jsonl", "-o", "pred.json")
    scored = json.loads(cli("score", "pred.seed-3.json", "pred.seed-4.json", "dev.jsonl", "--json").stdout)
    each = [read(f"model/seed-{seed}/manifest.json")["dev_scores"]["f1"] for seed in (3, 4)]
    assert abs(each[0] - each[1]) > 0.1
    assert [mrctools.score(f"pred.seed-{seed}.json", "dev.jsonl").metrics["f1"] for seed in (3, 4)] == each
    assert scored["metrics"]["f1"] == pytest.approx(sum(each) / 2)


def test_numpys_integers_are_seeds_and_settings():
    given = {"seed": np.int64(3), "seeds": np.int32(2), "settings": {"sentences": np.int64(4)}}
    trained = mrctools.train("train.jsonl", "dev.jsonl", "model", reader="lexical", **given)
    assert [(each.manifest.seed, each.manifest.settings["sentences"]) for each in trained.models] == [
        (3, 4),
        (4, 4),
    ]
    assert (
        len(mrctools.predict("model/seed-3", "dev.jsonl", sample=np.int64(5), seed=np.int64(3)).predictions)
        == 5
    )
    with pytest.raises(InputError, match="Give a whole number"):
        mrctools.train("train.jsonl", "dev.jsonl", "other", reader="lexical", seed=1.5)
