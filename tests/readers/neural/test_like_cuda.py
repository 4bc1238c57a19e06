"""What cuDNN does to an LSTM, imitated on the CPU."""

import pytest
import torch
from tiny import QUICK
from two_hops import workplaces

import mrctools
from mrctools.readers.neural import layers
from mrctools.readers.registry import find_reader
from mrctools.readers.settings import defaults
from mrctools.readers.synthetic import loans

SMALL = QUICK | {"hidden": 8, "word_size": 8, "matcher_width": 32, "selector_layers": 1, "rounds": 1}


@pytest.fixture
def cudnn(monkeypatch):
    """Moving an LSTM makes its weights views of one buffer, and under autocast it gives float16."""
    apply, forward = torch.nn.LSTM._apply, torch.nn.LSTM.forward

    def flattened(lstm, *given, **named):
        weights = list(apply(lstm, *given, **named).parameters())
        torch.nn.utils.vector_to_parameters(torch.nn.utils.parameters_to_vector(weights).detach(), weights)
        return lstm

    def in_float16(lstm, states):
        halved = torch.is_autocast_enabled("cpu")
        with torch.autocast("cpu", enabled=False):
            output, last = forward(lstm, states.float())
        return output.half() if halved else output, last

    monkeypatch.setattr(torch.nn.LSTM, "_apply", flattened)
    monkeypatch.setattr(torch.nn.LSTM, "forward", in_float16)
    monkeypatch.setattr(layers, "has_bfloat16", lambda device: False)


@pytest.mark.parametrize("name", ["baseline", "fetsf", "multi-answer", "scr", "self-training", "th-net"])
def test_every_reader_trains_saves_and_loads(cudnn, encoder, tmp_path, name):
    given = SMALL | {"encoder": encoder, "precision": "bfloat16"}
    settings = {key: value for key, value in given.items() if key in defaults(find_reader(name))}
    train, dev = (workplaces(n, seed) if name == "scr" else loans(n, seed) for seed, n in enumerate([10, 5]))
    trained = mrctools.train(train, dev, tmp_path / "model", reader=name, preset="gpu", settings=settings)
    scores = mrctools.score(mrctools.predict(tmp_path / "model", dev).predictions, dev).metrics
    manifest = trained.models[0].manifest
    assert scores[manifest.objective] == pytest.approx(manifest.dev_scores[manifest.objective])


def test_an_lstm_stays_out_of_float16(cudnn):
    real = torch.tensor([[True, True, False]])
    with torch.autocast("cpu", torch.bfloat16):
        states = layers.BiLSTM(4, 4, 0.0)(torch.randn(1, 3, 4).bfloat16(), real)
    assert states.dtype == torch.float32
