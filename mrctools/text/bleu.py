"""Sentence BLEU-4 of many hypotheses against one reference."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, count
from math import exp, prod

ORDERS = 4


class Reference:
    """The reference's n-grams, counted once."""

    def __init__(self, words: Sequence[str]) -> None:
        self._length = len(words)
        self._words = frozenset(words)
        self._counts: dict[tuple[str, ...], int] = {}
        for order in range(1, ORDERS + 1):
            for start in range(len(words) - order + 1):
                gram = tuple(words[start : start + order])
                self._counts[gram] = self._counts.get(gram, 0) + 1

    def matches(self, words: Sequence[str]) -> list[int]:
        """Clipped matches of each order. An n-gram is tried only if its prefix matched."""
        found = [0] * ORDERS
        unused = self._counts.copy()
        for start in compress(count(), map(self._words.__contains__, words)):
            gram: tuple[str, ...] = ()
            for order, word in enumerate(words[start : start + ORDERS]):
                gram += (word,)
                left = unused.get(gram)
                if left is None:
                    break
                if left:
                    unused[gram] = left - 1
                    found[order] += 1
        return found

    def bleu(self, words: Sequence[str]) -> float:
        """From 0 to 1, with DuReader's epsilons, which do little more than break ties between zeros."""
        precisions = [
            (found + 1e-15) / (max(len(words) - order, 0) + 1e-9)
            for order, found in enumerate(self.matches(words))
        ]
        return _combine(precisions, len(words), self._length)

    def smoothed_bleu(self, words: Sequence[str]) -> float:
        """From 0 to 1, as sacreBLEU scores a sentence.

        The orders without a match count as half a match, then a quarter, and so on. Those longer than the
        hypothesis are left out.
        """
        if self._words.isdisjoint(words):
            return 0.0
        return _smoothed(tuple(self.matches(words)), len(words), self._length)


@lru_cache(maxsize=2**14)
def _smoothed(matches: tuple[int, ...], length: int, reference_length: int) -> float:
    precisions, credit = [], 1.0
    for order, found in enumerate(matches[:length]):
        if not found:
            credit /= 2
        precisions.append((found or credit) / (length - order))
    return _combine(precisions, length, reference_length)


def _combine(precisions: list[float], length: int, reference_length: int) -> float:
    brevity = exp(min(1 - reference_length / length, 0)) if length else 0.0
    return brevity * float(prod(precisions) ** (1 / len(precisions)))
