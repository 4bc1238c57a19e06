"""What the tests of readers and of training share: a tiny random encoder, and settings that suit it."""

import os
import string

import pytest

import mrctools
from mrctools.readers.registry import find_reader
from mrctools.readers.synthetic import loans

# Tiny matrices only lose by threads, here and in the processes that the tests start.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("MRCTOOLS_CACHE", None)
# Tests compare runs bit for bit. Those of the GPU choose it themselves.
os.environ.setdefault("MRCTOOLS_DEVICE", "cpu")

# No capitals and no curly quotes, as in bert-base-chinese.
_OTHER_CHARACTERS = '罪名是虚假广告被罚，。？".' + string.ascii_lowercase + string.digits

QUICK = {
    "epochs": 1,
    "batch_size": 10,
    "learning_rate": 3e-3,
    "head_learning_rate": 3e-3,
    "dropout": 0.0,
    "attention_dropout": False,
    "feed_forward": 1,
    "token_layers": 1,
    "max_length": 96,
    "max_question": 16,
    "overlap": 16,
    "precision": "float32",
}
# The parts of the cpu preset, at this size.
LIGHT = {"frozen": True, "matcher_width": 32, "second_step": "light", "skim": 32}


def make_encoder(folder, texts=(), layers=2):
    """A BERT of width 32 that knows the invented task's characters, and the words of `texts`."""
    import torch
    import transformers

    known = "".join(record.question + record.passages[0].text for record in loans(200))
    characters = sorted(set(known + _OTHER_CHARACTERS))
    words = sorted({word for text in texts for word in text.split()} - set(characters))
    pieces = [f"##{c}" for c in string.ascii_lowercase + string.digits]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *words, *pieces]
    numbered = {token: number for number, token in enumerate(vocabulary)}
    transformers.BertTokenizer(vocab=numbered, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=512,
        hidden_dropout_prob=0.0,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


def flags(settings):
    return [part for key, value in settings.items() for part in ("--set", f"{key}={_as_typed(value)}")]


def _as_typed(value):
    return str(value).lower() if isinstance(value, bool) else value


def untrained_model(name, settings):
    reader_class = find_reader(name)
    model = reader_class(reader_class.Settings(**settings)).new_model()
    model.make(model.settings.encoder, seed=0)
    return model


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
    return lambda name="fetsf", **changes: untrained_model(name, quick | changes)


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
