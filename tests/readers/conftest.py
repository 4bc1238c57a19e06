import os

import pytest
from tiny import QUICK, make_encoder

import mrctools
from mrctools.readers.invented import loans

# Tiny matrices only lose by threads, here and in the processes that the tests start.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("MRCTOOLS_CACHE", None)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny random encoder."""
    import torch

    torch.set_num_threads(1)
    return make_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def quick(encoder):
    """Settings with which a neural reader trains in a second."""
    return QUICK | {"encoder": encoder}


@pytest.fixture
def task(tmp_path, monkeypatch):
    """The invented task as train.jsonl and dev.jsonl, in the current folder."""
    monkeypatch.chdir(tmp_path)
    mrctools.convert(loans(60), "train.jsonl")
    mrctools.convert(loans(20, seed=1), "dev.jsonl")


@pytest.fixture
def build(quick):
    """Makes a reader's untrained model."""
    from mrctools.readers.registry import find_reader

    def model(name="fetsf", **changes):
        kind = find_reader(name)
        reader = kind(kind.Settings(**quick | changes))
        return reader.model_class()(reader.settings.encoder, reader.settings, reader.build, seed=0)

    return model
