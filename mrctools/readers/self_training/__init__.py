"""The self-training reader's settings. The model is in network.py, and the rounds in model.py."""

from typing import TYPE_CHECKING, Any, ClassVar

from mrctools.readers.neural.reader import NeuralReader
from mrctools.readers.neural.settings import PRESETS, Count, NeuralSettings, Share, Size, Weight
from mrctools.readers.neural.unused import refuse_changes

if TYPE_CHECKING:
    from mrctools.readers.neural.encoder import Encoder
    from mrctools.readers.neural.model import Model
    from mrctools.readers.neural.network import ExtractiveNetwork


class SelfTrainingSettings(NeuralSettings, kw_only=True):
    # After round 0.
    rounds: Count = 4
    per_round: Size = 500  # N
    max_evidence: Size = 1  # K
    answer_confidence: Share = 0.7  # δ
    evidence_confidence: Share = 0.5  # ε
    evidence_weight: Weight = 0.8  # η
    attention_size: Size = 250
    # How much of the `ranked` extractor's log odds is added to each sentence's score.
    prior_weight: Weight = 1.0

    def __post_init__(self) -> None:
        refuse_changes(self, "feed_forward", "sentence_layers", "token_layers", "focus_epochs", "skim")
        refuse_changes(self, "type_weight", "lexical_weight", "decoding", "max_answer")


class SelfTrainingReader(NeuralReader):
    """Self-training: answers yes/no and multiple choice, and teaches itself which sentences are evidence."""

    Settings = SelfTrainingSettings
    settings: SelfTrainingSettings
    answer_types = ("yes", "no", "choice", "unanswerable")
    adjustable = ("windows", "overlap", "max_passages", "max_evidence", "batch_size", "precision")
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "gpu": {},
        "cpu": {
            "english_encoder": PRESETS["cpu"]["english_encoder"],
            "layers": 4,
            "frozen": True,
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
        },
    }

    def build(self, encoder: "Encoder") -> "ExtractiveNetwork":
        from mrctools.readers.self_training.network import SoftEvidenceNetwork

        return SoftEvidenceNetwork(encoder, self.settings)

    @staticmethod
    def model_class() -> "type[Model]":
        from mrctools.readers.self_training.model import SelfTrainingModel

        return SelfTrainingModel
