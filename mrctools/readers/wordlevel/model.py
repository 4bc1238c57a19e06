"""A vocabulary and a network, which are made, saved and loaded together."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from msgspec import Struct
from safetensors.torch import save_model
from torch import Tensor, nn
from torch.nn import functional

from mrctools.errors import InputError, counted
from mrctools.readers.contract import Run
from mrctools.readers.decoding import Array
from mrctools.readers.neural import hardware
from mrctools.readers.neural.network import Network
from mrctools.readers.neural.weights import WEIGHTS, load_weights
from mrctools.readers.storing import read_json, write_json
from mrctools.readers.wordlevel.reader import WordSettings
from mrctools.readers.wordlevel.vectors import read_vectors
from mrctools.schema import Prediction, Record

_VOCABULARY = "vocabulary.json"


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


class WordModel:
    network: WordNetwork

    def __init__(self, settings: Any) -> None:
        self.settings = settings
        self.device = hardware.accelerator().device

    def build(self, vocabulary: Vocabulary) -> WordNetwork:
        raise NotImplementedError

    def fit(self, train: list[Record], dev: list[Record], run: Run) -> None:
        raise NotImplementedError

    def predict(self, records: list[Record]) -> list[Prediction]:
        raise NotImplementedError

    def begin(self, texts: Iterable[Iterable[str]], run: Run) -> None:
        """Make an untrained network for the lower-case words of the training texts."""
        settings = self.settings
        # A text counts once, however many questions share it: the rare words teach the unknown one.
        counts = Counter(word for text in set(map(tuple, texts)) for word in text)
        given = read_vectors(settings.vectors, counts, settings.max_vectors) if settings.vectors else {}
        learned = sorted(word for word, n in counts.items() if n >= settings.min_count and word not in given)
        if given:
            settings.word_size = len(next(iter(given.values())))
            if not (found := sum(word in given for word in counts)):
                raise InputError(
                    f"{settings.vectors}: has none of the training words. Is it of their language?"
                )
            run.watcher.say(
                f"{settings.vectors} has {found:,} of the {counted(len(counts), 'training word')}."
            )
        run.watcher.say(f"{counted(len(learned) + len(given), 'word')}, {hardware.describe(settings)}.")
        torch.manual_seed(run.seed)
        self._make(Vocabulary(learned, list(given)))
        if given:
            self.network.words.given[1:] = torch.from_numpy(np.stack(list(given.values())))

    def numbers(self, words: Iterable[str]) -> list[int]:
        return [self._numbers.get(word, 0) for word in words]

    def padded(self, rows: Sequence[Sequence[float] | Array], fill: float = 0) -> Tensor:
        """Of the type of `fill`. At least one column wide, so that nothing is reduced over no elements."""
        table = np.full(
            (len(rows), max(1, *map(len, rows))), fill, np.int64 if isinstance(fill, int) else np.float32
        )
        for line, row in zip(table, rows, strict=True):
            line[: len(row)] = row
        return torch.from_numpy(table).to(self.device)

    def save(self, folder: Path) -> None:
        write_json(folder / _VOCABULARY, self.vocabulary)
        save_model(self.network, str(folder / WEIGHTS))

    def load(self, folder: Path) -> None:
        self._make(read_json(folder / _VOCABULARY, Vocabulary))
        load_weights(self.network, folder / WEIGHTS)

    def _make(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._numbers = {word: n for n, word in enumerate([*vocabulary.learned, *vocabulary.given], 1)}
        self.network = self.build(vocabulary).to(self.device)
