"""Corpus BLEU as the scripts of DuReader and MS MARCO count it, on characters or on words."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import reduce
from math import exp
from operator import or_

from mrctools.scoring.jackknife import Counts

_ORDERS = range(1, 5)
# The official scripts add these to each numerator and denominator.
_TINY, _SMALL = 1e-15, 1e-9


def _grams(tokens: Sequence[str], order: int) -> list[tuple[str, ...]]:
    return list(zip(*[tokens[start:] for start in range(order)], strict=False))


def _matched(references: Sequence[Sequence[Hashable]], prediction: Sequence[Hashable]) -> int:
    """The tokens that some reference has, each no more often than one reference has it."""
    distinct = set(prediction)
    shared = set().union(*map(distinct.intersection, references))
    if not shared or len(distinct) == len(prediction):
        return len(shared)
    allowed = reduce(or_, [Counter(filter(shared.__contains__, each)) for each in references])
    return sum(map(min, allowed.values(), map(Counter(prediction).__getitem__, allowed), strict=True))


def counts_of(references: Sequence[Sequence[str]], prediction: Sequence[str]) -> Counts:
    """The prediction's length and the closest reference's; then matched n-grams, and all, by order."""
    size, matched = len(prediction), [_matched(references, prediction), 0, 0, 0]
    for order in _ORDERS[1:]:
        if not matched[order - 2]:
            break
        matched[order - 1] = _matched([_grams(each, order) for each in references], _grams(prediction, order))
    closest = min(map(len, references), key=lambda length: (abs(length - size), length))
    return size, closest, *matched, size, max(size - 1, 0), max(size - 2, 0), max(size - 3, 0)


def bleu(counts: Sequence[int], orders: int) -> float:
    precision = 1.0
    for order in range(orders):
        precision *= (counts[2 + order] + _TINY) / (counts[6 + order] + _SMALL)
    ratio = (counts[0] + _TINY) / (counts[1] + _SMALL)
    return float(precision ** (1 / orders)) * (exp(1 - 1 / ratio) if ratio < 1 else 1)
