"""The base of every reader on torch."""

from pathlib import Path
from typing import Any, ClassVar

from mrctools.readers.base import EXTRACTIVE, TrainingRun
from mrctools.readers.neural.settings import PRESETS
from mrctools.schema import Prediction, Record
lazy from mrctools.readers.neural.encoder.extractive_model import ExtractiveModel
lazy from mrctools.readers.neural.hardware import default_device
lazy from mrctools.readers.neural.model import Model
lazy from mrctools.readers.neural.network import Network


class NeuralReader:
    """Says what a reader is without importing torch, and leaves the work to a `Model`.

    A subclass gives its `Settings` and builds its network. The defaults suit an `ExtractiveNetwork`.
    """

    presets: ClassVar[dict[str, dict[str, Any]]] = PRESETS
    adjustable: tuple[str, ...] = (
        *("windows", "overlap", "max_passages", "max_answer", "batch_size", "precision", "lexical_weight"),
        "int8",
    )
    answer_types: tuple[str, ...] | None = EXTRACTIVE
    requires = ("torch", "transformers", "accelerate", "safetensors")
    extra = "mrctools[train]"
    model: Model

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @staticmethod
    def default_preset() -> str:
        return "cpu" if default_device().type == "cpu" else "gpu"

    def build(self, base: Any, /) -> Network:
        """The network, on what the model gives it: an `Encoder`, or a `Vocabulary` for a model of words."""
        raise NotImplementedError

    def new_model(self) -> Model:
        """A reader with inputs or a way of training of its own gives another model."""
        return ExtractiveModel(self.settings, self.build)

    def fit(self, train: list[Record], dev: list[Record], run: TrainingRun) -> None:
        self.model = self.new_model()
        self.model.join_processes()
        self.model.fit(train, dev, run)

    def predict(self, records: list[Record]) -> list[Prediction]:
        return self.model.predict(records)

    def save(self, folder: Path) -> None:
        self.model.save(folder)

    def load(self, folder: Path) -> None:
        self.model = self.new_model()
        self.model.load(folder)
