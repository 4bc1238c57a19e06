"""The reader `multi-answer`. It imports torch only when it is used."""

from typing import Any, ClassVar

from mrctools.readers.multi_answer.settings import MultiAnswerSettings
from mrctools.readers.neural.reader import NeuralReader
lazy from mrctools.readers.multi_answer.model import MultiAnswerModel
lazy from mrctools.readers.multi_answer.network import MultiAnswerNetwork
lazy from mrctools.readers.neural.model import Model
lazy from mrctools.readers.neural.network import Network
lazy from mrctools.readers.neural.words.network import Vocabulary


class MultiAnswerReader(NeuralReader):
    """Multi-answer BiDAF: learns from several passages and references, with a ROUGE-L risk."""

    Settings = MultiAnswerSettings
    adjustable = ("max_passages", "max_words", "max_answer", "weigh_passages", "batch_size", "precision")
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "gpu": {},
        "cpu": {
            "hidden": 48,
            "word_size": 64,
            "tag_size": 16,
            "epochs": 6,
            "risk_epochs": 2,
            "batch_size": 16,
            "learning_rate": 5e-3,
            "head_learning_rate": 5e-3,
        },
    }

    def build(self, vocabulary: Vocabulary) -> Network:
        return MultiAnswerNetwork(vocabulary, self.settings)

    def new_model(self) -> Model:
        return MultiAnswerModel(self.settings, self.build)
