"""SCR's document filter, batches, training and prediction."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from math import log
from sys import intern
from typing import NamedTuple
from zlib import crc32

import torch

from mrctools.errors import InputError, counted
from mrctools.prepare.extract import extract_records
from mrctools.readers.base import TrainingRun
from mrctools.readers.neural.distributed import map_distributed
from mrctools.readers.neural.loop import Loop
from mrctools.readers.neural.words.model import WordModel
from mrctools.readers.scr.network import NGRAM_BUCKETS, Pieces, ScrInputs, ScrNetwork
from mrctools.readers.scr.settings import ScrSettings
from mrctools.readers.selection import right_choice
from mrctools.schema import Fact, Prediction, Record
from mrctools.text.words import words

_SPELLED = 32
# A text as its pieces' words: a document's sentences, or a query or a candidate whole.
Text = list[list[str]]


class ScrExample(NamedTuple):
    """`record` is the filtered one, and `places` names the sentences of `documents`, in order."""

    record: Record
    documents: list[Text]
    query: Text
    candidates: list[Text]
    places: list[Fact]

    @property
    def length(self) -> int:
        return sum(len(sentence) for document in self.documents for sentence in document)


class ScrModel(WordModel):
    settings: ScrSettings
    network: ScrNetwork

    def fit(self, train: list[Record], dev: list[Record], run: TrainingRun) -> None:
        examples, questions = self.examples(train), self.examples([record.unlabelled() for record in dev])
        right = torch.tensor(list(map(right_choice, train)), device=self.device)
        named = [
            (record, each.record)
            for record, each in zip(train, examples, strict=True)
            if _names_answer(record)
        ]
        run.watcher.say(
            f"{counted(len(train), 'question')}. The documents name the answer in {len(named):,}, "
            f"and in {sum(_names_answer(kept) for _, kept in named):,} after the filter."
        )
        self.begin(
            (
                piece
                for each in examples
                for text in (*each.documents, each.query, *each.candidates)
                for piece in text
            ),
            run,
        )
        Loop(self.network, self.settings, run).fit(
            [range(len(examples))] * self.settings.epochs,
            [example.length for example in examples],
            lambda numbers: (self.inputs([examples[number] for number in numbers]), right[numbers]),
            lambda: run.score(map_distributed(self._choose, questions)),
        )

    def examples(self, records: list[Record]) -> list[ScrExample]:
        if bare := [record.id for record in records if not record.candidates]:
            raise InputError(
                f"Question {bare[0]}: has no candidates, and scr only chooses among them. "
                "Give data like WikiHop's, or use another reader."
            )
        budget = {"max_passages": self.settings.max_passages, "max_length": self.settings.max_words}
        return list(map(_example, extract_records(records, method="tfidf", unit="word", jobs=1, **budget)))

    def inputs(self, examples: Sequence[ScrExample]) -> ScrInputs:
        rows: dict[str, int] = {"": 0}

        rarities = [_rarity(each) for each in examples]

        def texts(groups: Sequence[Sequence[Text]]) -> Pieces:
            spelled, pieces, rare, numbers = [], [], [], count()
            slots: list[list[int]] = [[] for _ in groups]
            for group, rarity, taken in zip(groups, rarities, slots, strict=True):
                for text in group or [[]]:
                    own = [next(numbers) for _ in text]
                    taken += own
                    spelled.append([rows.setdefault(word, len(rows)) for piece in text for word in piece])
                    pieces.append([number for number, piece in zip(own, text, strict=True) for _ in piece])
                    rare.append([rarity.get(word, 0) for piece in text for word in piece])
            return Pieces(
                self.padded(spelled, -1),
                self.padded(pieces, -1),
                self.padded(rare, 0.0),
                self.padded(slots, -1),
            )

        documents = texts([each.documents for each in examples])
        queries, candidates = (
            texts([[each.query] for each in examples]),
            texts([each.candidates for each in examples]),
        )
        spellings = torch.tensor(self.numbers(rows), device=self.device)
        return ScrInputs(spellings, self.padded(list(map(_ngrams, rows))), documents, queries, candidates)

    def predict(self, records: list[Record]) -> list[Prediction]:
        return self._choose(self.examples(records))

    def _choose(self, examples: list[ScrExample]) -> list[Prediction]:
        return self.inference().results(self._choose_in_batch, examples, lambda example: example.length)

    def _choose_in_batch(self, examples: list[ScrExample]) -> Iterator[Prediction]:
        logits, hops = self.network.read(self.inputs(examples))
        probabilities, choices = (each.tolist() for each in logits[-1].softmax(-1).max(-1))
        paths = hops.argmax(-1).tolist()
        for each, choice, probability, path in zip(examples, choices, probabilities, paths, strict=True):
            evidence = [each.places[number] for number in dict.fromkeys(path) if each.places]
            yield Prediction(each.record.id, each.record.candidates[choice], evidence, confidence=probability)


def _example(record: Record) -> ScrExample:
    def cut(text: str) -> list[str]:
        # WikiHop writes its relations as `place_of_birth`.
        return [intern(word.lower()) for word in words(text.replace("_", " "), record.chinese)]

    documents, places = [], []
    for number, passage in enumerate(record.passages):
        sentences = {
            n: found for n, sentence in enumerate(passage.sentences) if sentence and (found := cut(sentence))
        }
        if sentences:
            documents.append(list(sentences.values()))
            places += [Fact(passage.title, sentence, number) for sentence in sentences]
    return ScrExample(
        record, documents, [cut(record.question)], [[cut(each)] for each in record.candidates], places
    )


def _rarity(example: ScrExample) -> dict[str, float]:
    """A word that no sentence holds links nothing, and so has none."""
    sentences = [set(sentence) for document in example.documents for sentence in document]
    holders = Counter(word for sentence in sentences for word in sentence)
    return {word: (1 - log(n) / log(len(sentences) + 1)) ** 2 for word, n in holders.items()}


def _names_answer(record: Record) -> bool:
    assert record.answer is not None
    return any(record.answer.text.lower() in passage.text.lower() for passage in record.passages)


@lru_cache(maxsize=2**16)
def _ngrams(word: str) -> list[int]:
    """Without these, MedHop's identifiers would all be the one unknown word."""
    marked = f"<{word[:_SPELLED]}>"
    grams = [marked[start : start + size] for size in (2, 3, 4) for start in range(len(marked) - size + 1)]
    return [1 + crc32(gram.encode()) % (NGRAM_BUCKETS - 1) for gram in grams]
