"""Which of a question's terms stand in which texts. It needs no dictionary and no model."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import count, pairwise
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_WORD = re.compile(r"[^\W_]+")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)\b")


def searchable(text: str, chinese: bool) -> str:
    """The form in which terms are looked for: lower case, and English as stems between single spaces."""
    return text.lower() if chinese else _stems(text)


@lru_cache(maxsize=2**12)
def _stems(text: str) -> str:
    return f" {_SUFFIX.sub('', ' '.join(_WORD.findall(text.lower())))} "


def terms(text: str, chinese: bool) -> tuple[list[str], list[str]]:
    """The distinct unigrams and bigrams, in order: of characters in Chinese, of stems in English."""
    if chinese:
        runs = _WORD.findall(text.lower())
        singles = list("".join(runs))
        pairs = [pair for run in runs for pair in map(add, run, run[1:], strict=False)]
    else:
        stems = searchable(text, chinese).split()
        singles = [f" {stem} " for stem in stems]
        pairs = [f" {a} {b} " for a, b in pairwise(stems)]
    return list(dict.fromkeys(singles)), list(dict.fromkeys(pairs))


def presence(wanted: Sequence[str], texts: Sequence[str]) -> Floats:
    """[text, term]: 1 where a `searchable` text holds the term."""
    found = bytes([term in text for text in texts for term in wanted])
    return np.frombuffer(found, np.uint8).reshape(len(texts), len(wanted)).astype(np.float64)


def presences(lists: Sequence[Sequence[str]], texts: Sequence[str]) -> Floats:
    """[list, text, term]: the `presence` of each list's terms, padded with terms that no text holds."""
    whole, longest = "".join(texts), max(map(len, lists))
    held = [term for term in set().union(*lists) if term in whole]
    table = np.zeros((len(held) + 1, len(texts)))
    table[1:] = presence(held, texts).T
    row_of = dict(zip(held, count(1))).get
    rows = [[row_of(term, 0) for term in own] + [0] * (longest - len(own)) for own in lists]
    return table.take(np.array(rows, np.intp), 0).swapaxes(1, 2)


class Matches(NamedTuple):
    """For the unigrams of each question, then for the bigrams of each: the terms, and their `presences`."""

    terms: list[list[str]]
    found: Floats


@lru_cache(maxsize=1)
def matches(questions: tuple[str, ...], texts: tuple[str, ...], chinese: bool) -> Matches:
    singles, pairs = zip(*(terms(question, chinese) for question in questions), strict=True)
    return Matches([*singles, *pairs], presences(singles + pairs, texts))


def idf_weights(found: NDArray[Any]) -> Floats:
    """[..., term]: BM25's inverse document frequency, scaled to sum to 1 over the terms that occur."""
    holders = found.sum(-2)
    weights = np.log((found.shape[-2] + 1) / (holders + 0.5)) * (holders > 0)
    return share(weights, weights.sum(-1, keepdims=True))


def share(values: Floats, whole: Floats) -> Floats:
    """A share of nothing is 0."""
    shares: Floats = values / (whole + (whole == 0))
    return shares


def weighed(found: NDArray[Any], weights: Floats) -> Floats:
    """[..., text]: the summed weights of the terms that each text holds."""
    sums: Floats = (found @ weights[..., None])[..., 0]
    return sums
