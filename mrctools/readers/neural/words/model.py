"""A model of words: it makes its vocabulary from the training texts, and saves it with the weights."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mrctools.errors import InputError, counted
from mrctools.readers.base import TrainingRun
from mrctools.readers.decoding import Array
from mrctools.readers.model_files import read_json, write_json
from mrctools.readers.neural import distributed
from mrctools.readers.neural.batches import padded
from mrctools.readers.neural.model import Model
from mrctools.readers.neural.words.network import Vocabulary, WordNetwork
from mrctools.readers.neural.words.settings import WordSettings
from mrctools.readers.neural.words.vectors import read_vectors

_VOCABULARY = "vocabulary.json"


class WordModel(Model):
    settings: WordSettings
    network: WordNetwork

    def begin(self, texts: Iterable[Iterable[str]], run: TrainingRun) -> None:
        """Make an untrained network for the lower-case words of the training texts."""
        settings = self.settings
        # A text counts once, however many questions share it: the rare words teach the unknown one.
        counts = Counter(word for text in set(map(tuple, texts)) for word in text)
        given = (
            read_vectors(os.path.expanduser(settings.vectors), counts, settings.max_vectors)
            if settings.vectors
            else {}
        )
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
        run.watcher.say(
            f"{counted(len(learned) + len(given), 'word')}, {distributed.describe(settings.precision)}."
        )
        torch.manual_seed(run.seed)
        self.make(Vocabulary(learned, list(given)))
        if given:
            self.network.words.given[1:] = torch.from_numpy(np.stack(list(given.values())))

    def numbers(self, words: Iterable[str]) -> list[int]:
        return [self._numbers.get(word, 0) for word in words]

    def padded(self, rows: Sequence[Sequence[float] | Array], fill: float = 0) -> Tensor:
        return padded(rows, fill, self.device)

    def save(self, folder: Path) -> None:
        write_json(folder / _VOCABULARY, self.vocabulary)
        super().save(folder)

    def load(self, folder: Path) -> None:
        self.make(read_json(folder / _VOCABULARY, Vocabulary))
        super().load(folder)

    def make(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._numbers = {word: n for n, word in enumerate([*vocabulary.learned, *vocabulary.given], 1)}
        self.network = self.build(vocabulary).to(self.device)
