"""The multi-answer reader's settings. The model is in network.py, and its losses in losses.py."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

from mrctools.readers.neural.settings import Count, Share, Size, Weight
from mrctools.readers.suiting import EXTRACTIVE
from mrctools.readers.wordlevel.reader import WordReader, WordSettings

if TYPE_CHECKING:
    from mrctools.readers.wordlevel.model import WordModel

AnswerLoss = Literal["single", "avg", "wavg", "min"]


class MultiAnswerSettings(WordSettings, kw_only=True):
    epochs: Size = 10
    dropout: Share = 0.15
    hidden: Size = 150  # h
    tag_size: Size = 64

    max_passages: Size = 5
    max_words: Size = 500
    max_question: Size = 60
    max_answer: Size = 200  # W

    loss: AnswerLoss = "wavg"
    passage_weight: Weight = 5.0  # λ
    risk_weight: Weight = 10.0  # β
    # The last of the epochs. The first is always likelihood alone.
    risk_epochs: Count = 3
    weigh_passages: bool = False


class MultiAnswerReader(WordReader):
    """Multi-answer BiDAF: learns from several passages and references, with a ROUGE-L risk."""

    Settings = MultiAnswerSettings
    answer_types = EXTRACTIVE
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

    @staticmethod
    def model_class() -> "type[WordModel]":
        from mrctools.readers.multi_answer.model import MultiAnswerModel

        return MultiAnswerModel
