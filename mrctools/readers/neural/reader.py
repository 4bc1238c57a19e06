"""The reader contract for any network that gives a kind, a span and evidence. torch is imported late."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from mrctools.errors import InputError
from mrctools.readers.contract import Run
from mrctools.readers.neural.settings import PRESETS, NeuralSettings
from mrctools.readers.suiting import EXTRACTIVE
from mrctools.schema import Prediction, Record

if TYPE_CHECKING:
    from mrctools.readers.neural.encoder import Encoder
    from mrctools.readers.neural.model import Model
    from mrctools.readers.neural.network import ExtractiveNetwork

_MOST_UNKNOWN = 0.4


class NeuralReader:
    """A subclass gives its `Settings` and builds its network."""

    presets: ClassVar[dict[str, dict[str, Any]]] = PRESETS
    adjustable: tuple[str, ...] = (
        "windows",
        "overlap",
        "max_passages",
        "max_answer",
        "batch_size",
        "precision",
        "lexical_weight",
    )
    answer_types: tuple[str, ...] = EXTRACTIVE
    requires = ("torch", "transformers", "accelerate", "safetensors")
    extra = "mrctools[train]"
    model: "Model"

    def __init__(self, settings: NeuralSettings) -> None:
        self.settings = settings

    @staticmethod
    def default_preset() -> str:
        from mrctools.readers.neural.hardware import accelerator

        return "cpu" if accelerator().device.type == "cpu" else "gpu"

    def build(self, encoder: "Encoder") -> "ExtractiveNetwork":
        raise NotImplementedError

    @staticmethod
    def model_class() -> "type[Model]":
        """A reader that reads or trains in a way of its own gives a subclass."""
        from mrctools.readers.neural.model import Model

        return Model

    def fit(self, train: list[Record], dev: list[Record], run: Run) -> None:
        settings = self.settings
        if settings.encoder is None:
            chinese = 2 * sum(record.chinese for record in train) >= len(train)
            settings.encoder = settings.chinese_encoder if chinese else settings.english_encoder
        self.model = self.model_class()(settings.encoder, settings, self.build, seed=run.seed)
        sample = [passage.text for record in train[:: len(train) // 50 + 1] for passage in record.passages]
        if (share := self.model.tokenizer.unknown_share(sample)) > _MOST_UNKNOWN:
            raise InputError(
                f"{settings.encoder}: its vocabulary lacks {share:.0%} of the text's tokens. "
                "Choose an --encoder for the data's language."
            )
        self.model.fit(train, dev, run)

    def predict(self, records: list[Record]) -> list[Prediction]:
        return self.model.predict(records)

    def save(self, folder: Path) -> None:
        self.model.save(folder)

    def load(self, folder: Path) -> None:
        self.model = self.model_class().load(folder, self.settings, self.build)
