"""The reader `self-training`. It imports torch only when it is used."""

from typing import Any, ClassVar

from mrctools.readers.neural.reader import NeuralReader
from mrctools.readers.self_training.settings import SelfTrainingSettings
lazy from mrctools.readers.neural.encoder import Encoder
lazy from mrctools.readers.neural.model import Model
lazy from mrctools.readers.neural.network import Network
lazy from mrctools.readers.self_training.model import SelfTrainingModel
lazy from mrctools.readers.self_training.network import SoftEvidenceNetwork


class SelfTrainingReader(NeuralReader):
    """Self-training: answers yes/no and multiple choice, and teaches itself which sentences are evidence."""

    Settings = SelfTrainingSettings
    answer_types = ("yes", "no", "choice", "unanswerable")
    adjustable = ("windows", "overlap", "max_passages", "max_evidence", "batch_size", "precision", "int8")
    retired_settings = (
        *("feed_forward", "sentence_layers", "token_layers", "focus_epochs", "skim"),
        *("type_weight", "lexical_weight", "decoding", "max_answer"),
    )
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "gpu": {},
        "cpu": {
            "english_encoder": "cross-encoder/nli-MiniLM2-L6-H768",
            "as_fine_tuned": True,
            "layers": 4,
            "frozen": True,
            "int8": True,
            "matcher_width": 64,
            "attention_size": 64,
            "dropout": 0.2,
            "max_length": 768,
            "rounds": 3,
            "per_round": 200,
            "answer_confidence": 0.6,
            "epochs": 3,
            "batch_size": 16,
            "head_learning_rate": 2e-3,
            "clip": 5.0,
        },
        "paper": {
            "english_encoder": "google-bert/bert-base-uncased",
            "rounds": 12,
            "batch_size": 6,
            "sort_batches": False,
            "head_learning_rate": 3e-5,
            "prior_weight": 0.0,
            "balance": False,
        },
    }

    def build(self, encoder: Encoder) -> Network:
        return SoftEvidenceNetwork(encoder, self.settings)

    def new_model(self) -> Model:
        return SelfTrainingModel(self.settings, self.build)
