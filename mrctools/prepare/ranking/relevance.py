"""How likely each sentence and each passage is to be a question's evidence, by a few learned weights.

There are `FOLDS` sets of weights, and a hash of the question chooses one. benchmarks/fit_ranked.py fits each
set without the questions that choose it, so no question of a public data set meets weights that have seen it.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from mrctools.prepare.ranking.passage_features import pair_signals
from mrctools.prepare.ranking.region_features import region_signals
from mrctools.prepare.ranking.sentence_features import signals
from mrctools.schema import Passage
from mrctools.text.overlap import Floats

# A convolution over sentences: its kernel [window, inputs, outputs] and its bias [outputs].
Layer = tuple[Floats, Floats]

FOLDS = 4
# Rounding keeps one machine's last bits from giving another order than another's.
_DECIMALS = 6


class Weights:
    """The layers for each language, and one weight for each signal of a pair of passages."""

    def __init__(self, numbers: dict[str, Any]) -> None:
        self.chinese, self.english = (
            [(np.array(layer["kernel"]), np.array(layer["bias"])) for layer in numbers[language]]
            for language in ("chinese", "english")
        )
        self.pairs: Floats = np.array(numbers["pairs"])


@cache
def weights() -> list[Weights]:
    stored = (files("mrctools.prepare.ranking") / "weights.json").read_bytes()
    return list(map(Weights, msgspec.json.decode(stored)))


def fold_of(question: str) -> int:
    return xxh3_64_intdigest(question.strip().encode(errors="ignore")) % FOLDS


def features(question: str, sentences: Sequence[str], chinese: bool) -> Floats:
    """[sentence, feature]"""
    return _features([question], sentences, chinese).squeeze(0)


def _features(questions: Sequence[str], sentences: Sequence[str], chinese: bool) -> Floats:
    return np.dstack([part(questions, sentences, chinese) for part in (signals, region_signals)])


def relevance(question: str, sentences: Sequence[str], chinese: bool) -> Floats:
    """[sentence]: the log odds of being evidence. A blanked sentence has none."""
    return relevance_to_each([question], sentences, chinese).squeeze(0)


def relevance_to_each(questions: Sequence[str], sentences: Sequence[str], chinese: bool) -> Floats:
    """[question, sentence]: the same, for less work a question."""
    logits = np.full((len(questions), len(sentences)), -np.inf)
    if present := [number for number, sentence in enumerate(sentences) if sentence]:
        values = _features(questions, [sentences[number] for number in present], chinese)
        own = [weights()[fold_of(question)] for question in questions]
        logits[:, present] = forward([each.chinese if chinese else each.english for each in own], values)
    return logits


def passage_relevance(question: str, passages: Sequence[Passage], chinese: bool) -> Floats:
    """[passage]: up to a constant, the log probability of being either half of the pair that answers."""
    logits = np.full(len(passages), -np.inf)
    present = [number for number, passage in enumerate(passages) if any(passage.sentences)]
    if len(present) < 2:
        logits[present] = 0
        return logits
    anchors, values = pair_signals(question, [passages[number] for number in present], chinese)
    scores = values @ weights()[fold_of(question)].pairs
    scores[range(len(anchors)), anchors] = -np.inf
    either = np.logaddexp.reduce(scores, axis=0)
    either[anchors] = np.logaddexp(either[anchors], np.logaddexp.reduce(scores, axis=1))
    logits[present] = either.round(_DECIMALS)
    return logits


def forward(networks: Sequence[Sequence[Layer]], values: Floats) -> Floats:
    """[question, sentence], from each question's own layers and [question, sentence, feature]."""
    for depth, layers in enumerate(zip(*networks, strict=True)):
        kernels, biases = map(np.array, zip(*layers, strict=True))
        values = _convolve(np.maximum(values, 0) if depth else values, kernels, biases)
    return values[..., 0].round(_DECIMALS)


def _convolve(values: Floats, kernels: Floats, biases: Floats) -> Floats:
    (questions, count, _), window = values.shape, kernels.shape[1]
    taps = np.zeros((questions, window, count + window - 1, biases.shape[1]))
    taps[:, :, window // 2 : window // 2 + count] = values[:, None] @ kernels
    return sum((taps[:, shift, shift : shift + count] for shift in range(window)), start=biases[:, None])
