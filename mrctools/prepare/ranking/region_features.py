"""How well the text around each sentence matches the question. In a whole judgment, this finds the place."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mrctools.text.overlap import Floats, idf_weights, matches, searchable, weighed

# A region reaches this many characters to either side of a sentence. Its line is a region too.
_REACHES = (50, 150, 400)
# A term is rare if few stretches of this many characters hold it, however often each repeats it.
_STRETCH = 400

# For each region, its first sentence and the one after its last.
Bounds = tuple[NDArray[np.intp], NDArray[np.intp]]


def region_signals(questions: Sequence[str], sentences: Sequence[str], chinese: bool) -> Floats:
    """[question, sentence, signal]"""
    texts, regions, stretches, size = _layout(tuple(sentences), chinese)
    found = matches(tuple(questions), texts, chinese).found
    seen = np.zeros((len(found), len(texts) + 1, found.shape[2]), np.int32)
    found.cumsum(1, np.int32, seen[:, 1:])

    def held(bounds: Bounds) -> NDArray[np.bool]:
        return seen.take(bounds[1], 1) > seen.take(bounds[0], 1)

    weights = idf_weights(held(stretches))
    covered = weighed(held(regions), weights[:, None])  # [list of terms, reach, sentence]
    own = np.empty((len(found), 1 + 2 * covered.shape[1], len(texts)))
    own[:, 0], own[:, 1::2] = weighed(found, weights), covered
    own[:, 2::2] = covered - covered.max(2, keepdims=True)
    count = len(questions)
    return np.concatenate([np.full((count, 1, len(texts)), size), own[:count], own[count:]], 1).swapaxes(1, 2)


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
