"""A training window cut down to the sentences that teach the most, and cut differently each time."""

import numpy as np
import torch
from msgspec.structs import replace

from mrctools.readers.decoding import Array
from mrctools.readers.neural.batches import IGNORE
from mrctools.readers.neural.encoder.windows import Window

_NEIGHBOURS = [0.5, 1, 0.5]


def crop(window: Window, length: int) -> Window:
    """About `length` tokens: all of the answer and the evidence, then what stands near or looks alike."""
    tokens = window.tokens
    sentence = tokens["sentence"]
    if len(tokens) <= length or not window.places:
        return window
    needed = np.array(window.evidence or [False] * len(window.places))
    if window.first != IGNORE:
        needed[sentence[window.first] : sentence[window.last] + 1] = True
    # Spread to the neighbours, so that the text stays in runs as it will be when it is read whole.
    appeal = _likeness(window) + 0.5 * needed + 0.5 * torch.rand(len(needed)).numpy()
    appeal = np.convolve(appeal, _NEIGHBOURS)[1:-1]
    order = np.lexsort((-appeal, ~needed))
    sizes = np.bincount(sentence[sentence >= 0])[order]
    kept = needed.copy()
    kept[order[0]] = True
    kept[order[sizes.cumsum() <= length - np.count_nonzero(sentence < 0)]] = True

    stays = (sentence < 0) | kept[sentence]
    shorter = tokens[stays]
    shorter["sentence"] = np.where(shorter["sentence"] < 0, -1, kept.cumsum()[shorter["sentence"]] - 1)
    numbers = np.flatnonzero(kept).tolist()
    first, last = (at if at == IGNORE else int(stays[:at].sum()) for at in (window.first, window.last))
    return replace(
        window,
        tokens=shorter,
        places=[window.places[number] for number in numbers],
        first=first,
        last=last,
        evidence=window.evidence and [window.evidence[number] for number in numbers],
    )


def _likeness(window: Window) -> Array:
    """[sentence]: its pairs of tokens that the question has too, as a share of the most that any has."""
    tokens = window.tokens
    pairs = tokens["id"][:-1].astype(np.int64) << 32 | tokens["id"][1:]
    sentence = tokens["sentence"][:-1]
    shared = np.isin(pairs, pairs[tokens["question"][:-1]]) & (sentence >= 0)
    counts = np.bincount(sentence[shared], minlength=len(window.places))
    likeness: Array = counts / counts.max(initial=1)
    return likeness
