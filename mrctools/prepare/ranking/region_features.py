"""How well the text around each sentence matches the question. In a whole judgment, this finds the place."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mrctools.text.overlap import Floats, matches, searchable

# A region reaches this many characters to either side of a sentence. Its line is a region too.
_REACHES = (50, 150, 400)
# A term is rare if few stretches of this many characters hold it, however often each repeats it.
_STRETCH = 400

# For each region, its first sentence and the one after its last.
Bounds = tuple[NDArray[np.intp], NDArray[np.intp]]


def region_signals(question: str, sentences: Sequence[str], chinese: bool) -> Floats:
    """[sentence, signal]"""
    texts, (first, last), stretches, size = _layout(tuple(sentences), chinese)
    signals = np.full((1 + 2 * (1 + 2 * len(first)), len(texts)), size)
    for own, (_, found) in zip(
        signals[1:].reshape(2, -1, len(texts)), matches(question, texts, chinese), strict=True
    ):
        seen = np.zeros((len(texts) + 1, found.shape[1]))
        found.cumsum(0, out=seen[1:])
        holders = (seen.take(stretches[1], 0) > seen.take(stretches[0], 0)).sum(0)
        weights = np.log((len(stretches[0]) + 1) / (holders + 0.5)) * (holders > 0)
        weights /= weights.sum() or 1
        covered = (seen.take(last, 0) > seen.take(first, 0)) @ weights  # [reach, sentence]
        own[0], own[1::2], own[2::2] = found @ weights, covered, covered - covered.max(1, keepdims=True)
    return signals.T


@lru_cache(maxsize=16)
def _layout(sentences: tuple[str, ...], chinese: bool) -> tuple[tuple[str, ...], Bounds, Bounds, float]:
    """The part that is the same for every question on a passage."""
    # English takes about three times as many characters to say the same.
    lengths = np.array([len(sentence) for sentence in sentences]) / (1 if chinese else 3)
    middles = lengths.cumsum() - lengths / 2
    # A line break stands at the end of a sentence or at the start of the next.
    starts_line = [
        "\n" in before[len(before.rstrip()) :] + own[: len(own) - len(own.lstrip())]
        for before, own in zip(("", *sentences), sentences, strict=False)
    ]
    lines, stretch = np.cumsum(starts_line), middles // _STRETCH
    regions = [_within(middles, middles, reach) for reach in _REACHES] + [_within(lines, lines, 0)]
    size = float(np.log1p(lengths.sum() / _STRETCH)) / 3
    texts = tuple(searchable(sentence, chinese) for sentence in sentences)
    first, last = map(np.array, zip(*regions, strict=True))
    return texts, (first, last), _within(stretch, np.unique(stretch), 0), size


def _within(places: NDArray[np.number], centres: NDArray[np.number], reach: int) -> Bounds:
    return places.searchsorted(centres - reach), places.searchsorted(centres + reach, side="right")
