"""Texts that repeat one another, found in time that grows in step with their length.

Each text is reduced to fingerprints by winnowing (Schleimer et al. 2003). Only texts that share many
fingerprints are compared, and that comparison is exact.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Text counts as shared where at least this many characters in a row are the same.
SHINGLE = 12
_WINDOW = 8
# This bounds the work for one text, however many others resemble it.
_HOLDERS_LISTED = 50
_CHARACTERS_AT_ONCE = 2**16
_FINGERPRINTS_AT_ONCE = 2**14
# A fingerprint is a hash in its high bits, and the number of its text in the others.
_NUMBER_BITS = np.uint64(24)
_NUMBER = np.uint64(2**24 - 1)

Hashes = NDArray[np.uint64]
Numbers = NDArray[np.intp]


class Overlap(NamedTuple):
    """How much of a text is in another, from 0 to 1: in all, and in the longest unbroken stretch."""

    total: float
    unbroken: float


def _shingles(text: str) -> Hashes:
    """The hash of the `SHINGLE` characters that start at each position."""
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    twos = codes[:-1] * np.uint64(0x9E3779B97F4A7C15) + codes[1:]
    fours = twos[:-2] * np.uint64(0xC2B2AE3D27D4EB4F) + twos[2:]
    eights = fours[:-4] * np.uint64(0x165667B19E3779F9) + fours[4:]
    return (eights[:-4] * np.uint64(0xD6E8FEB86659FD93) + fours[8:]) * np.uint64(0xFF51AFD7ED558CCD)


def overlap(text: str, other: str) -> Overlap:
    own, others = _shingles(text), np.sort(_shingles(other))
    starts = np.flatnonzero(others.take(others.searchsorted(own), mode="clip") == own)
    if not len(starts):
        return Overlap(0, 0)
    steps = starts[1:] - starts[:-1]
    breaks = [-1, *np.flatnonzero(steps > 1).tolist(), len(steps)]
    longest = max(end - start for start, end in pairwise(breaks)) + SHINGLE - 1
    return Overlap((int(np.minimum(steps, SHINGLE).sum()) + SHINGLE) / len(text), longest / len(text))


def candidates(texts: Sequence[str], most_holders: int) -> Iterator[tuple[int, list[int]]]:
    """Positions of texts, from the longest down, each with the longer ones that are worth comparing.

    What more than `most_holders` texts hold is a stock phrase, and is no reason to compare two of them.
    Each text must have at least `SHINGLE` + `_WINDOW` characters.
    """
    order = sorted(range(len(texts)), key=lambda number: (-len(texts[number]), texts[number]))
    for rank, others in _search([texts[number] for number in order], most_holders):
        yield order[rank], [order[other] for other in others]


def _batches(sizes: Numbers, at_once: int) -> Iterator[tuple[int, int]]:
    """Ranges of positions whose sizes add up to about `at_once`."""
    starts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // at_once, prepend=-1))
    return pairwise([*starts.tolist(), len(sizes)])


def _fingerprints(texts: Sequence[str], first: int) -> Hashes:
    """The least hash of every `_WINDOW` shingles in a row, once for each text that holds it."""
    least = _shingles("".join(texts))
    for step in (1, 2, _WINDOW // 2):
        least = np.minimum(least[:-step], least[step:])
    lengths = [len(text) for text in texts]
    numbers = np.repeat(np.arange(first, first + len(texts), dtype=np.uint32), lengths)
    inside = numbers[: len(least)] == numbers[SHINGLE + _WINDOW - 2 :]
    inside[1:] &= (least[1:] != least[:-1]) | ~inside[:-1]
    chosen = np.flatnonzero(inside)
    fingerprints = np.sort(least[chosen] & ~_NUMBER | numbers[chosen])
    return fingerprints[_differs(fingerprints)]


def _differs(values: Hashes) -> NDArray[np.bool_]:
    """Whether each value is unlike the one before it."""
    return np.concatenate(([True], values[1:] != values[:-1]))[: len(values)]


def _numbers(fingerprints: Hashes) -> Numbers:
    return (fingerprints & _NUMBER).astype(np.intp)


def _repeated(texts: Sequence[str]) -> tuple[Hashes, Numbers]:
    """The fingerprints that several texts hold, sorted; and how many fingerprints each text has in all."""
    lengths = np.array([len(text) for text in texts])
    # Pages that are never written take no memory.
    everything, end = np.empty(lengths.sum(), np.uint64), 0
    sizes = np.zeros(len(texts), np.intp)
    for first, last in _batches(lengths, _CHARACTERS_AT_ONCE):
        found = _fingerprints(texts[first:last], first)
        everything[end : end + len(found)] = found
        end += len(found)
        sizes[first:last] = np.bincount(_numbers(found) - first, minlength=last - first)
    everything = everything[:end]
    everything.sort()
    repeated = np.zeros(end, np.bool_)
    for start in range(0, end, _CHARACTERS_AT_ONCE):
        block = slice(start, start + _CHARACTERS_AT_ONCE + 1)
        same = ~_differs(everything[block] >> _NUMBER_BITS)
        repeated[block] |= same
        repeated[block][:-1] |= same[1:]
    return everything[repeated], sizes


def _search(texts: Sequence[str], most_holders: int) -> Iterator[tuple[int, list[int]]]:
    """For each text, the earlier ones that hold much of what is its own, the likeliest first."""
    fingerprints, sizes = _repeated(texts)
    starts = np.flatnonzero(_differs(fingerprints >> _NUMBER_BITS))
    counts = np.diff(starts, append=len(fingerprints))
    holders = _numbers(fingerprints)
    del fingerprints
    is_stock = np.repeat(counts > most_holders, counts)
    own = sizes - np.bincount(holders[is_stock], minlength=len(texts))
    # Two cases in one template can have a name or a date in common, so they must share more.
    needed = np.where(2 * own < sizes, 2 * own // 3, own // 5) + 1
    usable = ~is_stock
    usable[starts] = False
    shared = np.bincount(holders[usable], minlength=len(texts))
    entries = np.flatnonzero(usable & (shared >= needed)[holders])
    entries = entries[holders[entries].argsort(kind="stable")]
    shared[shared < needed] = 0
    bounds = np.concatenate(([0], np.cumsum(shared)))
    for first, last in _batches(shared, _FINGERPRINTS_AT_ONCE):
        batch = entries[bounds[first] : bounds[last]]
        heads = starts[starts.searchsorted(batch, side="right") - 1]
        earlier = np.minimum(batch - heads, _HOLDERS_LISTED)
        places = np.repeat(heads - (np.cumsum(earlier) - earlier), earlier) + np.arange(earlier.sum())
        pairs, votes = np.unique(
            np.repeat(holders[batch], earlier) * len(texts) + holders[places], return_counts=True
        )
        numbers, others = np.divmod(pairs, len(texts))
        kept = np.flatnonzero(votes >= needed[numbers])
        kept = kept[np.lexsort((-votes[kept], numbers[kept]))]
        found: dict[int, list[int]] = {}
        for number, other in zip(numbers[kept].tolist(), others[kept].tolist(), strict=True):
            found.setdefault(number, []).append(other)
        yield from found.items()
