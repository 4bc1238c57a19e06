"""The reader `pretrained`. It imports torch only when it is used."""

from mrctools.errors import InputError
from mrctools.readers.neural.reader import NeuralReader
from mrctools.readers.pretrained.settings import PretrainedSettings
from mrctools.schema import Prediction, Record
lazy from mrctools.readers.pretrained.model import PretrainedModel


class PretrainedReader:
    """Runs an extractive question-answering checkpoint from the hub or a folder, with no training."""

    Settings = PretrainedSettings
    answer_types = ("span", "free", "unanswerable")
    requires, extra = NeuralReader.requires, NeuralReader.extra

    def __init__(self, settings: PretrainedSettings) -> None:
        if not settings.model:
            raise InputError(
                "The reader pretrained needs a checkpoint. Add --set model=NAME, a Hugging Face name or a "
                "folder, such as distilbert/distilbert-base-cased-distilled-squad."
            )
        self.settings = settings
        self.model = PretrainedModel(settings.model, settings)

    def predict(self, records: list[Record]) -> list[Prediction]:
        return self.model.predict(records)
