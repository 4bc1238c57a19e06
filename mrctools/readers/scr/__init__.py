"""The SCR reader's settings. The model is in network.py."""

from typing import TYPE_CHECKING, Any, ClassVar

from mrctools.readers.neural.settings import Size
from mrctools.readers.wordlevel.reader import WordReader, WordSettings

if TYPE_CHECKING:
    from mrctools.readers.wordlevel.model import WordModel


class ScrSettings(WordSettings, kw_only=True):
    epochs: Size = 10
    max_passages: Size = 8  # N
    max_words: Size = 500
    ngram_size: Size = 100
    hidden: Size = 100  # D / 2
    heads: Size = 8
    hops: Size = 6
    # Off, it is the paper's ablation: all features share one distribution over the positions.
    nested: bool = True
    # Ours: the loss is taken after each hop, not only after the last.
    every_hop: bool = True

    def __post_init__(self) -> None:
        if 2 * self.hidden % self.heads:
            raise ValueError(f"heads={self.heads} must divide twice hidden={self.hidden}.")


class ScrReader(WordReader):
    """After SCR: chooses among candidates by hopping from sentence to sentence across documents."""

    Settings = ScrSettings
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

    @staticmethod
    def model_class() -> "type[WordModel]":
        from mrctools.readers.scr.model import ScrModel

        return ScrModel
