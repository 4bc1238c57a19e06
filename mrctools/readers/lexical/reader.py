"""The reader `lexical`: linear models of the evidence, the kind of answer, its start and its end."""

import zipfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from mrctools.errors import InputError
from mrctools.parallel import map_halves
from mrctools.readers.base import EXTRACTIVE, TrainingRun
from mrctools.readers.decoding import Array, Decoder, Reading, best_spans, kind_of, sigmoid, tune
from mrctools.readers.lexical.features import Context, Word, kind_features, word_features
from mrctools.readers.lexical.hashing import COLUMNS, HashedRows
from mrctools.readers.lexical.settings import LexicalSettings
from mrctools.readers.selection import evidence_to_learn, select_passages
from mrctools.schema import Prediction, Record, Span
lazy from mrctools.readers.lexical.regression import Regression

_QUESTIONS_WORTH_A_FORK = 100
_KINDS = [f"kind{kind}" for kind in range(4)]


class LexicalReader:
    """Logistic regression on word overlap: seconds to train, nothing to download."""

    Settings = LexicalSettings
    answer_types = EXTRACTIVE
    seeded = False
    adjustable = ("max_passages", "max_answer_words")

    def __init__(self, settings: LexicalSettings) -> None:
        self.settings = settings
        # Each classifier's weights, and last its intercept.
        self.weights: dict[str, Array] = {}
        self.decoder = Decoder()

    def fit(self, train: list[Record], dev: list[Record], run: TrainingRun) -> None:
        self.learn(train, run)
        decoder = Decoder(gives_evidence="evidence" in self.weights)
        self.decoder, _ = tune(decoder, dev, self.read([record.unlabelled() for record in dev]), run)

    def learn(self, train: list[Record], run: TrainingRun) -> None:
        contexts = self._contexts(train)
        for context, packed in zip(
            contexts, _shared(attrgetter("packed_signals"), contexts, bytes), strict=True
        ):
            context.packed_signals = packed
        with_evidence = [
            context for context, known in zip(contexts, evidence_to_learn(train), strict=True) if known
        ]
        self._fit_evidence(
            [context for context in with_evidence if context.record.evidence and context.places]
        )
        run.watcher.advance(1, 3)
        kinds = np.array([kind_of(record.answer) for record in train if record.answer])
        rows = _shared(
            lambda context: kind_features(context, self._evidence_logits(context)), contexts, bytes
        )
        self._fit_hashed(rows, {name: kinds == kind for kind, name in enumerate(_KINDS)})
        run.watcher.advance(2, 3)
        self._fit_spans(contexts)
        run.watcher.advance(3, 3)

    def read(self, records: list[Record]) -> list[Reading]:
        return _shared(self._read, self._contexts(records), Reading)

    def predict(self, records: list[Record]) -> list[Prediction]:
        return self.decoder.decode_all(records, self.read(records))

    def save(self, folder: Path) -> None:
        np.savez_compressed(folder / "weights.npz", **self.weights)  # type: ignore[arg-type]
        self.decoder.save(folder)

    def load(self, folder: Path) -> None:
        try:
            with np.load(folder / "weights.npz", allow_pickle=False) as stored:
                self.weights = {name: stored[name] for name in {*stored, *_KINDS}}
        except OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile:
            raise InputError(
                f"{folder}: weights.npz is missing or damaged. Copy the whole model again."
            ) from None
        self.decoder = Decoder.load(folder)

    def _contexts(self, records: Sequence[Record]) -> list[Context]:
        return [Context(record) for record in select_passages(records, self.settings.max_passages)]

    def _fit_evidence(self, contexts: list[Context]) -> None:
        cited = []
        for context in contexts:
            facts = {(fact.passage, fact.sentence) for fact in context.record.evidence or ()}
            cited += [place in facts for place in context.places]
        if contexts:
            table = np.ones((len(cited), contexts[0].sentence_features().shape[1] + 1))
            np.concatenate([context.sentence_features() for context in contexts], out=table[:, :-1])
            self.weights["evidence"] = self._fit(table, [np.array(cited)])[0]

    def _fit_spans(self, contexts: list[Context]) -> None:
        examples = _shared(self._span_examples, contexts, tuple[list[bytes], bytes, bytes])
        if rows := [row for own, _, _ in examples for row in own]:
            _, starts, ends = zip(*examples, strict=True)
            starts_here, ends_here = (np.frombuffer(b"".join(each), bool) for each in (starts, ends))
            self._fit_hashed(rows, {"start": starts_here, "end": ends_here})

    def _span_examples(self, context: Context) -> tuple[list[bytes], bytes, bytes]:
        """For each word: its features, whether the answer starts in it, and whether it ends in it."""
        answer = context.record.answer
        if not answer or len(answer.spans) != 1:
            return [], b"", b""
        [span] = answer.spans
        words = context.words(self._evidence_logits(context), self.settings.sentences)
        return (
            word_features(context, words),
            _holding(words, span.passage, span.start),
            _holding(words, span.passage, span.end - 1),
        )

    def _fit_hashed(self, rows: list[bytes], labels: dict[str, Array]) -> None:
        used, table = HashedRows(rows).with_ones()
        for name, weights in zip(labels, self._fit(table, labels.values()), strict=True):
            self.weights[name] = np.zeros(COLUMNS + 1)
            self.weights[name][used] = weights

    def _fit(self, table: Any, labels: Iterable[Array]) -> list[Array]:
        # scipy's products release the interpreter's lock, so threads do share the work.
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(Regression(table, self.settings.c).fit, labels))

    def _logits(self, name: str, features: Any) -> Array:
        logits: Array = features @ self.weights[name][:-1] + self.weights[name][-1]
        return logits

    def _evidence_logits(self, context: Context) -> Array:
        if "evidence" in self.weights and context.places:
            return self._logits("evidence", context.sentence_features())
        return context.overlap()

    def _read(self, context: Context) -> Reading:
        logits = self._evidence_logits(context)
        features = HashedRows([kind_features(context, logits)])
        kinds = sigmoid(np.concatenate([self._logits(name, features) for name in _KINDS]))
        evidence = dict(zip(context.places, sigmoid(logits).tolist(), strict=True))
        return Reading((kinds / kinds.sum()).tolist(), self._spans(context, logits), evidence)

    def _spans(self, context: Context, logits: Array) -> list[tuple[Span, float]]:
        words = context.words(logits, self.settings.sentences) if "start" in self.weights else []
        if not words:
            return []
        features = HashedRows(word_features(context, words))
        start, end = (
            each - np.logaddexp.reduce(each) for each in (self._logits(n, features) for n in ("start", "end"))
        )
        regions = np.array([word.sentence for word in words])
        return [
            (Span(words[first].passage, words[first].start, words[last].end), float(np.exp(score)))
            for first, last, score in best_spans(start, end, regions, self.settings.max_answer_words)
        ]


def _holding(words: list[Word], passage: int, position: int) -> bytes:
    return bytes([word.start <= position < word.end and word.passage == passage for word in words])


def _shared[T](work: Callable[[Context], T], contexts: list[Context], kind: Any) -> list[T]:
    return map_halves(work, contexts, kind, len(contexts) >= _QUESTIONS_WORTH_A_FORK)
