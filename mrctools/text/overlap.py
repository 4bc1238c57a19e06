"""Which of a question's terms stand in which texts. It needs no dictionary and no model."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from operator import add
from typing import NamedTuple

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
        pairs = [pair for run in runs for pair in map(add, run, run[1:])]
    else:
        stems = searchable(text, chinese).split()
        singles = [f" {stem} " for stem in stems]
        pairs = [f" {a} {b} " for a, b in pairwise(stems)]
    return list(dict.fromkeys(singles)), list(dict.fromkeys(pairs))


def presence(wanted: Sequence[str], texts: Sequence[str]) -> Floats:
    """[text, term]: 1 where a `searchable` text holds the term."""
    found = bytes([term in text for text in texts for term in wanted])
    return np.frombuffer(found, np.uint8).reshape(len(texts), len(wanted)).astype(np.float64)


class Matches(NamedTuple):
    """The terms of one length, and their `presence`."""

    terms: list[str]
    found: Floats


@lru_cache(maxsize=1)
def matches(question: str, texts: tuple[str, ...], chinese: bool) -> tuple[Matches, ...]:
    """The question's unigrams, then its bigrams, in the `searchable` texts."""
    return tuple(Matches(wanted, presence(wanted, texts)) for wanted in terms(question, chinese))


def idf_weights(found: Floats) -> Floats:
    """[term]: BM25's inverse document frequency, scaled to sum to 1 over the terms that occur."""
    holders = found.sum(0)
    weights: Floats = np.log((len(found) + 1) / (holders + 0.5)) * (holders > 0)
    return weights / (weights.sum() or 1.0)
