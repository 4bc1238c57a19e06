"""The reader `scr`. It imports torch only when it is used."""

from typing import Any, ClassVar

from mrctools.readers.neural.reader import NeuralReader
from mrctools.readers.scr.settings import ScrSettings
lazy from mrctools.readers.neural.model import Model
lazy from mrctools.readers.neural.network import Network
lazy from mrctools.readers.neural.words.network import Vocabulary
lazy from mrctools.readers.scr.model import ScrModel
lazy from mrctools.readers.scr.network import ScrNetwork


class ScrReader(NeuralReader):
    """After SCR: chooses among candidates by hopping from sentence to sentence across documents."""

    Settings = ScrSettings
    # What it needs is candidates, and the model says so of a question that has none.
    answer_types = None
    adjustable = ("max_passages", "max_words", "batch_size", "precision")
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "gpu": {},
        "cpu": {
            "hidden": 32,
            "word_size": 48,
            "ngram_size": 16,
            "learning_rate": 3e-3,
            "head_learning_rate": 3e-3,
            "precision": "float32",
        },
    }

    def build(self, vocabulary: Vocabulary) -> Network:
        return ScrNetwork(vocabulary, self.settings)

    def new_model(self) -> Model:
        return ScrModel(self.settings, self.build)
