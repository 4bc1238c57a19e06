"""DuReader's corpus BLEU-4, on characters."""

from collections import Counter
from collections.abc import Sequence
from math import exp, fsum, prod
from operator import sub

_ORDERS = range(1, 5)
# The official script adds these to each numerator and denominator.
_TINY, _SMALL = 1e-15, 1e-9

# The prediction's length and the closest reference's; then matched n-grams, and all n-grams, by order.
Counts = tuple[int, ...]


def _grams(text: str, order: int) -> Counter[str]:
    return Counter([text[start : start + order] for start in range(len(text) - order + 1)])


def counts_of(references: Sequence[str], prediction: str) -> Counts:
    matched = []
    for order in _ORDERS:
        allowed: Counter[str] = Counter()
        for reference in references:
            allowed |= _grams(reference, order)
        matched.append((_grams(prediction, order) & allowed).total())
    closest = min(map(len, references), key=lambda length: (abs(length - len(prediction)), length))
    return len(prediction), closest, *matched, *(max(len(prediction) - order + 1, 0) for order in _ORDERS)


def _bleu(counts: Sequence[int]) -> float:
    ratio = (counts[0] + _TINY) / (counts[1] + _SMALL)
    precision = prod((counts[1 + order] + _TINY) / (counts[5 + order] + _SMALL) for order in _ORDERS)
    return float(precision**0.25) * (exp(1 - 1 / ratio) if ratio < 1 else 1)


def pseudo_values(questions: Sequence[Counts]) -> list[float]:
    """Jackknife values, one a question: their mean is the corpus score; their spread gives its interval."""
    totals = list(map(sum, zip(*questions, strict=True)))
    without = [_bleu(list(map(sub, totals, counts))) for counts in questions]
    whole, centre = _bleu(totals), fsum(without) / len(without)
    return [whole + (len(without) - 1) * (centre - value) for value in without]
