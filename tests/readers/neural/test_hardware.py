import pytest
import torch

from mrctools import InputError
from mrctools.readers.neural import distributed, hardware
from mrctools.readers.neural.reader import NeuralReader


@pytest.mark.parametrize(("native", "expected"), [(True, "bfloat16"), (False, "float32")])
def test_precision_follows_the_processor(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert hardware.precision_on(torch.device("cpu"), "auto") == expected


@pytest.fixture
def two_gpus(monkeypatch):
    distributed.processes()
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)


@pytest.mark.parametrize(
    ("name", "device", "preset"), [("", "cuda", "gpu"), ("cuda:1", "cuda:1", "gpu"), ("cpu", "cpu", "cpu")]
)
def test_the_user_chooses_the_device_and_the_preset_follows(two_gpus, monkeypatch, name, device, preset):
    monkeypatch.setenv("MRCTOOLS_DEVICE", name)
    assert hardware.default_device() == distributed.device() == torch.device(device)
    assert NeuralReader.default_preset() == preset


@pytest.mark.parametrize("name", ["cuda:2", "mps", "gpu"])
def test_a_device_that_is_not_there_is_refused(two_gpus, monkeypatch, name):
    monkeypatch.setenv("MRCTOOLS_DEVICE", name)
    with pytest.raises(InputError, match="Choose from: cpu, cuda, cuda:0, cuda:1"):
        hardware.default_device()
