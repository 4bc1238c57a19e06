"""The TH-Net reader's settings. The model is in network.py."""

from typing import TYPE_CHECKING, Any, ClassVar

from mrctools.readers.neural.reader import NeuralReader
from mrctools.readers.neural.settings import NeuralSettings, Size, Weight
from mrctools.readers.neural.unused import refuse_changes

if TYPE_CHECKING:
    from mrctools.readers.neural.encoder import Encoder
    from mrctools.readers.neural.model import Model
    from mrctools.readers.neural.network import ExtractiveNetwork


class ThNetSettings(NeuralSettings, kw_only=True):
    epochs: Size = 2
    max_length: Size = 384
    evidence_weight: Weight = 1.0

    max_passages: Size = 30
    train_passages: Size = 8
    train_windows: Size = 16
    selector_layers: Size = 3  # L′
    segments: Size = 8  # S
    train_segments: Size = 4
    top_words: Size = 64  # K
    candidates: Size = 5  # M

    length_penalty: Weight = 0.05
    selector_weight: Weight = 1.4
    verifier_weight: Weight = 1.4
    # γ. If it is left open, dev chooses it.
    content_weight: Weight | None = None

    def __post_init__(self) -> None:
        refuse_changes(
            self, "frozen", "matcher_width", "feed_forward", "sentence_layers", "token_layers", "focus_epochs"
        )
        refuse_changes(self, "skim", "lexical_weight")


class ThNetReader(NeuralReader):
    """TH-Net: for long documents. Picks segments after a few layers, reads those and verifies answers."""

    Settings = ThNetSettings
    settings: ThNetSettings
    adjustable = (
        *("windows", "overlap", "max_passages", "max_answer", "batch_size", "precision"),
        *("segments", "length_penalty", "selector_weight", "verifier_weight", "content_weight"),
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

    def build(self, encoder: "Encoder") -> "ExtractiveNetwork":
        from mrctools.readers.th_net.network import ThNet

        return ThNet(encoder, self.settings)

    @staticmethod
    def model_class() -> "type[Model]":
        from mrctools.readers.th_net.model import ThNetModel

        return ThNetModel
