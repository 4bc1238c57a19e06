"""ROUGE-L as DuReader counts it."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

BETA = 1.2


def prefix_subsequences(reference: Sequence[Hashable], tokens: Iterable[Hashable]) -> Iterator[int]:
    """The length of the longest common subsequence of `reference` with each prefix of `tokens`."""
    places: dict[Hashable, int] = {}
    for position, token in enumerate(reference):
        places[token] = places.get(token, 0) | 1 << position
    # One row of the usual table as bits (Hyyrö 2004): a zero marks where the row's value rises.
    row = full = (1 << len(reference)) - 1
    for token in tokens:
        matched = row & places.get(token, 0)
        row = ((row + matched) | (row - matched)) & full
        yield len(reference) - row.bit_count()


def _longest_subsequence(reference: Sequence[Hashable], tokens: Sequence[Hashable]) -> int:
    is_shared = set(reference).intersection(tokens).__contains__
    return max(prefix_subsequences(list(filter(is_shared, reference)), filter(is_shared, tokens)), default=0)


def f_beta(precision: float, recall: float) -> float:
    return (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision) if precision else 0.0


def rouge_l(references: Sequence[Sequence[Hashable]], tokens: Sequence[Hashable]) -> float:
    """From 0 to 1. The best precision and the best recall may come from different references."""
    if not tokens:
        return float(not all(references))
    common = [(_longest_subsequence(each, tokens), len(each)) for each in references if each]
    precision = max((length / len(tokens) for length, _ in common), default=0.0)
    return f_beta(precision, max((length / size for length, size in common), default=0.0))
