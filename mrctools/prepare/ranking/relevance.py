"""How likely each sentence and each passage is to be a question's evidence, by a few learned weights.

benchmarks/fit_ranked.py fits the weights.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from mrctools.prepare.ranking.passage_features import pair_signals
from mrctools.prepare.ranking.sentence_features import signals
from mrctools.schema import Passage
from mrctools.text.overlap import Floats

# A convolution over sentences: its kernel [window, inputs, outputs] and its bias [outputs].
Layer = tuple[Floats, Floats]

# Rounding keeps one machine's last bits from giving another order than another's.
_DECIMALS = 6


class Weights:
    """The layers for each language, and one weight for each signal of a pair of passages."""

    def __init__(self, stored: bytes) -> None:
        numbers = msgspec.json.decode(stored)
        self.chinese, self.english = (
            [(np.array(layer["kernel"]), np.array(layer["bias"])) for layer in numbers[language]]
            for language in ("chinese", "english")
        )
        self.pairs: Floats = np.array(numbers["pairs"])


@cache
def weights() -> Weights:
    return Weights((files("mrctools.prepare.ranking") / "weights.json").read_bytes())


def relevance(question: str, sentences: Sequence[str], chinese: bool) -> Floats:
    """[sentence]: the log odds of being evidence. A blanked sentence has none."""
    odds = np.full(len(sentences), -np.inf)
    present = [number for number, sentence in enumerate(sentences) if sentence]
    if present:
        layers = weights().chinese if chinese else weights().english
        odds[present] = forward(layers, signals(question, [sentences[n] for n in present], chinese))
    return odds


def passage_relevance(question: str, passages: Sequence[Passage], chinese: bool) -> Floats:
    """[passage]: up to a constant, the log chance of being either half of the pair that answers."""
    odds = np.full(len(passages), -np.inf)
    present = [number for number, passage in enumerate(passages) if any(passage.sentences)]
    if len(present) < 2:
        odds[present] = 0
        return odds
    anchors, values = pair_signals(question, [passages[number] for number in present], chinese)
    scores = values @ weights().pairs
    scores[range(len(anchors)), anchors] = -np.inf
    either = np.logaddexp.reduce(scores, axis=0)
    either[anchors] = np.logaddexp(either[anchors], np.logaddexp.reduce(scores, axis=1))
    odds[present] = either.round(_DECIMALS)
    return odds


def forward(layers: Sequence[Layer], values: Floats) -> Floats:
    for layer in layers[:-1]:
        values = np.maximum(_convolve(values, *layer), 0)
    return np.round(_convolve(values, *layers[-1])[:, 0], _DECIMALS)


def _convolve(values: Floats, kernel: Floats, bias: Floats) -> Floats:
    count, reach = len(values), len(kernel) // 2
    padded = np.zeros((count + 2 * reach, values.shape[1]))
    padded[reach : reach + count] = values
    return sum((padded[shift : shift + count] @ tap for shift, tap in enumerate(kernel)), start=bias)
