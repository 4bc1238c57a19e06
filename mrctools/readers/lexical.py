"""The lexical reader: linear models of evidence, kinds, starts and ends. The features are in clues.py."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from mrctools.errors import InputError
from mrctools.readers.clues import Case, Word, kind_clues, word_clues
from mrctools.readers.contract import Run
from mrctools.readers.decoding import Array, Decoder, Reading, best_spans, kind_of, tune
from mrctools.readers.selecting import evidence_to_learn, select_passages
from mrctools.readers.storing import read_json, write_json
from mrctools.readers.suiting import EXTRACTIVE
from mrctools.schema import Prediction, Record, Span

_HASHES = 2**18
_KINDS = [f"kind{kind}" for kind in range(4)]


class LexicalSettings(Struct, forbid_unknown_fields=True):
    max_passages: Annotated[int, Meta(ge=1)] = 3
    # The answer is sought in this many of the likeliest sentences.
    sentences: Annotated[int, Meta(ge=1)] = 5
    max_answer_words: Annotated[int, Meta(ge=1)] = 20
    # scikit-learn's C: the smaller, the stronger the regularisation.
    c: Annotated[float, Meta(gt=0, le=1e6)] = 0.2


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

    def fit(self, train: list[Record], dev: list[Record], run: Run) -> None:
        self.learn(train, run)
        decoder = Decoder(gives_evidence="evidence" in self.weights)
        self.decoder, _ = tune(decoder, dev, self.read([record.unlabelled() for record in dev]), run)

    def learn(self, train: list[Record], run: Run) -> None:
        cases = self._cases(train)
        taught = [case for case, known in zip(cases, evidence_to_learn(train), strict=True) if known]
        self._fit_evidence([case for case in taught if case.record.evidence and case.places], run.seed)
        run.watcher.advance(1, 3)
        odds = [self._evidence_odds(case) for case in cases]
        kinds = np.array([kind_of(record.answer) for record in train if record.answer])
        clues = _hashed([kind_clues(*pair) for pair in zip(cases, odds, strict=True)])
        for kind, name in enumerate(_KINDS):
            self._fit(name, clues, kinds == kind, run.seed)
        run.watcher.advance(2, 3)
        self._fit_spans(cases, odds, run.seed)
        run.watcher.advance(3, 3)

    def read(self, records: list[Record]) -> list[Reading]:
        return [self._read(case) for case in self._cases(records)]

    def predict(self, records: list[Record]) -> list[Prediction]:
        return self.decoder.decode_all(records, self.read(records))

    def save(self, folder: Path) -> None:
        np.savez_compressed(folder / "weights.npz", **self.weights)  # type: ignore[arg-type]
        write_json(folder / "decoder.json", self.decoder)

    def load(self, folder: Path) -> None:
        try:
            with np.load(folder / "weights.npz", allow_pickle=False) as stored:
                self.weights = {name: stored[name] for name in {*stored, *_KINDS}}
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
            raise InputError(
                f"{folder}: weights.npz is missing or damaged. Copy the whole model again."
            ) from None
        self.decoder = read_json(folder / "decoder.json", Decoder)

    def _cases(self, records: Sequence[Record]) -> list[Case]:
        return [Case(record) for record in select_passages(records, self.settings.max_passages)]

    def _fit_evidence(self, cases: list[Case], seed: int) -> None:
        cited = []
        for case in cases:
            facts = {(fact.passage, fact.sentence) for fact in case.record.evidence or ()}
            cited += [place in facts for place in case.places]
        if cases:
            self._fit("evidence", np.vstack([case.sentence_clues() for case in cases]), np.array(cited), seed)

    def _fit_spans(self, cases: list[Case], odds: list[Array], seed: int) -> None:
        rows: list[list[str]] = []
        edges = []
        for case, own in zip(cases, odds, strict=True):
            if case.record.answer and len(case.record.answer.spans) == 1:
                [span] = case.record.answer.spans
                words = case.words(own, self.settings.sentences)
                rows += word_clues(case, words)
                edges += [
                    (_holds(word, span, span.start), _holds(word, span, span.end - 1)) for word in words
                ]
        if rows:
            clues = _hashed(rows)
            for name, column in zip(("start", "end"), np.array(edges).T, strict=True):
                self._fit(name, clues, column, seed)

    def _fit(self, name: str, clues: Any, labels: Array, seed: int) -> None:
        from sklearn.linear_model import LogisticRegression

        if labels.all() or not labels.any():
            self.weights[name] = np.append(np.zeros(clues.shape[1]), 20.0 if labels.any() else -20.0)
        else:
            model = LogisticRegression(C=self.settings.c, solver="liblinear", tol=1e-3, random_state=seed)
            model.fit(clues, labels)
            self.weights[name] = np.append(model.coef_, model.intercept_)

    def _odds(self, name: str, clues: Any) -> Array:
        odds: Array = clues @ self.weights[name][:-1] + self.weights[name][-1]
        return odds

    def _evidence_odds(self, case: Case) -> Array:
        if "evidence" in self.weights and case.places:
            return self._odds("evidence", case.sentence_clues())
        return case.overlap()

    def _read(self, case: Case) -> Reading:
        odds = self._evidence_odds(case)
        clues = _hashed([kind_clues(case, odds)])
        kinds = _chance(np.concatenate([self._odds(name, clues) for name in _KINDS]))
        evidence = dict(zip(case.places, _chance(odds).tolist(), strict=True))
        return Reading((kinds / kinds.sum()).tolist(), self._spans(case, odds), evidence)

    def _spans(self, case: Case, odds: Array) -> list[tuple[Span, float]]:
        words = case.words(odds, self.settings.sentences) if "start" in self.weights else []
        if not words:
            return []
        clues = _hashed(word_clues(case, words))
        start, end = (
            each - np.logaddexp.reduce(each) for each in (self._odds(n, clues) for n in ("start", "end"))
        )
        regions = np.array([word.sentence for word in words])
        return [
            (Span(words[first].passage, words[first].start, words[last].end), float(np.exp(score)))
            for first, last, score in best_spans(start, end, regions, self.settings.max_answer_words)
        ]


def _holds(word: Word, span: Span, position: int) -> bool:
    return word.passage == span.passage and word.start <= position < word.end


def _chance(odds: Array) -> Array:
    chance: Array = np.exp(-np.logaddexp(0, -odds))
    return chance


def _hashed(rows: list[list[str]]) -> Any:
    from sklearn.feature_extraction import FeatureHasher

    return FeatureHasher(_HASHES, input_type="string").transform(rows)
