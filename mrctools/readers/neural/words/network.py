"""The vocabulary and its vectors."""

import torch
from msgspec import Struct
from torch import Tensor, nn
from torch.nn import functional

from mrctools.readers.neural.network import Network
from mrctools.readers.neural.words.settings import WordSettings


class Vocabulary(Struct, forbid_unknown_fields=True):
    """Word 0 is the unknown word. Then come those whose vectors are learned, then those from a file."""

    learned: list[str]
    given: list[str]


class WordVectors(nn.Module):
    given: Tensor

    def __init__(self, vocabulary: Vocabulary, size: int) -> None:
        super().__init__()
        self.learned = nn.Parameter(torch.randn(1 + len(vocabulary.learned), size) * 0.3)
        # These stay as they are, so that words which training never met remain comparable. Row 0 is no word.
        self.register_buffer("given", torch.zeros(1 + len(vocabulary.given), size))

    def forward(self, words: Tensor) -> Tensor:
        rows = (words - len(self.learned) + 1).clamp(min=0)
        learned = functional.embedding(words * (rows == 0), self.learned)
        return torch.where(rows[..., None] == 0, learned, self.given[rows])


class WordNetwork(Network):
    def __init__(self, vocabulary: Vocabulary, settings: WordSettings) -> None:
        super().__init__()
        self.words = WordVectors(vocabulary, settings.word_size)

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return [self.words.learned]
