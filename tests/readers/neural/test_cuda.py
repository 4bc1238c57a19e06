"""Every neural reader on a real GPU. These skip where there is none."""

import pytest
import torch
from tiny import QUICK
from two_hops import workplaces

import mrctools
from mrctools.readers.neural.loop import Loop
from mrctools.readers.registry import find_reader
from mrctools.readers.settings import defaults
from mrctools.readers.synthetic import loans

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

SMALL = QUICK | {"hidden": 8, "word_size": 8, "selector_layers": 1, "rounds": 1, "checkpoint_minutes": 0}


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("name", "preset"),
    [
        (name, preset)
        for name in ("baseline", "fetsf", "multi-answer", "scr", "self-training", "th-net")
        for preset in find_reader(name).presets
    ],
)
def test_a_run_is_resumed_and_its_model_scores_alike_on_a_cpu(
    encoder, tmp_path, monkeypatch, name, preset, precision
):
    given = SMALL | {"encoder": encoder, "precision": precision}
    settings = {key: value for key, value in given.items() if key in defaults(find_reader(name))}
    train, dev = (workplaces(n, seed) if name == "scr" else loans(n, seed) for seed, n in enumerate([60, 40]))
    options = {"reader": name, "preset": preset, "settings": settings, "resume": True}
    step, devices = Loop.step, []

    def stopped_once(loop, *given):
        devices.append(next(loop.network.parameters()).device.type)
        if len(devices) == 2:
            raise KeyboardInterrupt
        return step(loop, *given)

    def score(**changes):
        predictions = mrctools.predict(tmp_path / "model", dev, settings=changes).predictions
        return mrctools.score(predictions, dev).metrics[manifest.objective]

    monkeypatch.setenv("MRCTOOLS_DEVICE", "cuda")
    monkeypatch.setattr(Loop, "step", stopped_once)
    with pytest.raises(KeyboardInterrupt):
        mrctools.train(train, dev, tmp_path / "model", **options)
    manifest = mrctools.train(train, dev, tmp_path / "model", **options).models[0].manifest
    assert set(devices) == {"cuda"}
    assert score() == pytest.approx(manifest.dev_scores[manifest.objective])

    on_gpu = score(precision="float32")
    monkeypatch.setenv("MRCTOOLS_DEVICE", "cpu")
    # Rounding may tip one or two of the 40 answers.
    assert score(precision="float32") == pytest.approx(on_gpu, abs=5)
