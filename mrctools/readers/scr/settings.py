"""The settings of `scr`."""

from mrctools.readers.neural.settings import Size
from mrctools.readers.neural.words.settings import WordSettings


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
    # Ours: the network starts as a chain of word overlaps.
    follow_overlap: bool = True

    def __post_init__(self) -> None:
        if 2 * self.hidden % self.heads:
            raise ValueError(f"heads={self.heads} must divide twice hidden={self.hidden}.")
