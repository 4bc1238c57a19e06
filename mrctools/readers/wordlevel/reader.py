"""The reader contract for a model of words. torch is imported late."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from mrctools.readers.contract import Run
from mrctools.readers.neural.reader import NeuralReader
from mrctools.readers.neural.settings import LoopSettings, Positive, Share, Size, Weight
from mrctools.schema import Prediction, Record

if TYPE_CHECKING:
    from mrctools.readers.wordlevel.model import WordModel


class WordSettings(LoopSettings, kw_only=True):
    batch_size: Size = 32
    learning_rate: Positive = 1e-3
    # `learning_rate` is that of the learned word vectors, and this that of all else.
    head_learning_rate: Positive = 1e-3
    warmup: Share = 0.0
    weight_decay: Weight = 0.0
    clip: Positive = 5.0
    dropout: Share = 0.1

    vectors: str | None = None
    max_vectors: Size = 100_000
    word_size: Size = 300
    min_count: Size = 2


class WordReader:
    """A subclass gives its `Settings`, its presets and its model."""

    requires, extra = NeuralReader.requires, NeuralReader.extra
    default_preset = staticmethod(NeuralReader.default_preset)
    model: "WordModel"

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @staticmethod
    def model_class() -> "type[WordModel]":
        raise NotImplementedError

    def fit(self, train: list[Record], dev: list[Record], run: Run) -> None:
        self.model = self.model_class()(self.settings)
        self.model.fit(train, dev, run)

    def predict(self, records: list[Record]) -> list[Prediction]:
        return self.model.predict(records)

    def save(self, folder: Path) -> None:
        self.model.save(folder)

    def load(self, folder: Path) -> None:
        self.model = self.model_class()(self.settings)
        self.model.load(folder)
