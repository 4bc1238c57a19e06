"""A value for each question, for metrics that are worked out from the counts of a whole corpus."""

from collections.abc import Callable, Sequence
from math import fsum
from operator import sub

Counts = tuple[int, ...]


def pseudo_values(metric: Callable[[Sequence[int]], float], questions: Sequence[Counts]) -> list[float]:
    """Jackknife values, one a question: their mean is the corpus score; their spread gives its interval."""
    totals = list(map(sum, zip(*questions, strict=True)))
    known = {counts: metric(list(map(sub, totals, counts, strict=True))) for counts in set(questions)}
    without = list(map(known.__getitem__, questions))
    whole, centre = metric(totals), fsum(without) / len(without)
    return [whole + (len(without) - 1) * (centre - value) for value in without]
