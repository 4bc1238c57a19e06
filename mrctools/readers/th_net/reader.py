"""The reader `th-net`. It imports torch only when it is used."""

from typing import Any, ClassVar

from mrctools.readers.neural.reader import NeuralReader
from mrctools.readers.th_net.settings import ThNetSettings
lazy from mrctools.readers.neural.encoder import Encoder
lazy from mrctools.readers.neural.model import Model
lazy from mrctools.readers.neural.network import Network
lazy from mrctools.readers.th_net.model import ThNetModel
lazy from mrctools.readers.th_net.network import ThNet


class ThNetReader(NeuralReader):
    """TH-Net: for long documents. Picks segments after a few layers, reads those and verifies answers."""

    Settings = ThNetSettings
    adjustable = (
        *("windows", "overlap", "max_passages", "max_answer", "batch_size", "precision"),
        *("segments", "length_penalty", "selector_weight", "verifier_weight", "content_weight"),
    )
    retired_settings = (
        *("frozen", "matcher_width", "feed_forward", "sentence_layers", "token_layers"),
        *("focus_epochs", "skim", "lexical_weight"),
    )
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "gpu": {},
        "cpu": {
            "english_encoder": "cross-encoder/ms-marco-MiniLM-L6-v2",
            "layers": 6,
            "selector_layers": 2,
            "attention_dropout": False,
            "max_length": 192,
            "overlap": 32,
            "max_passages": 10,
            "train_passages": 2,
            "segments": 4,
            "train_segments": 2,
            "epochs": 1,
            "batch_size": 4,
            "learning_rate": 1e-4,
            "head_learning_rate": 1e-3,
        },
        "paper": {
            "english_encoder": "google-bert/bert-base-uncased",
            "head_learning_rate": 3e-5,
            "warmup": 0.05,
            "overlap": 189,
            "max_answer": 30,
            "decoding": "plain",
        },
    }

    def build(self, encoder: Encoder) -> Network:
        return ThNet(encoder, self.settings)

    def new_model(self) -> Model:
        return ThNetModel(self.settings, self.build)
