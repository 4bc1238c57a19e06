"""Near-duplicate texts: Jaccard 0.8 or more on 12-character shingles, found exactly.

Two sets that overlap that much share one of their rarest members (prefix filtering, Xiao et al. 2008),
so only texts that do are compared.
"""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SHINGLE = 12
Key = TypeVar("Key", bound=Hashable)


class Unions(Generic[Key]):
    """Disjoint sets."""

    def __init__(self) -> None:
        self._parents: dict[Key, Key] = {}

    def root(self, key: Key) -> Key:
        parents = self._parents
        while (parent := parents.get(key, key)) != key:
            parents[key] = parents.get(parent, parent)
            key = parents[key]
        return key

    def join(self, kept: Key, other: Key) -> None:
        self._parents[self.root(other)] = self.root(kept)


def _shingles(text: str) -> "NDArray[np.uint64]":
    """The 64-bit hashes of the text's shingles, sorted and unique."""
    import numpy as np

    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    twos = codes[:-1] * np.uint64(0x9E3779B97F4A7C15) + codes[1:]
    fours = twos[:-2] * np.uint64(0xC2B2AE3D27D4EB4F) + twos[2:]
    eights = fours[:-4] * np.uint64(0x165667B19E3779F9) + fours[4:]
    hashes = (eights[:-4] * np.uint64(0xD6E8FEB86659FD93) + fours[8:]) * np.uint64(0xFF51AFD7ED558CCD)
    hashes.sort()
    return hashes[np.concatenate(([True], hashes[1:] != hashes[:-1]))]


def _are_twins(first: "NDArray[np.uint64]", second: "NDArray[np.uint64]") -> bool:
    shared = int((first.take(first.searchsorted(second), mode="clip") == second).sum())
    return 5 * shared >= 4 * (len(first) + len(second) - shared)


def twin_pairs(texts: Sequence[str]) -> list[tuple[int, int]]:
    """Enough pairs of positions to connect every text with all of its near-duplicates."""
    candidates = [number for number, text in enumerate(texts) if len(text) >= SHINGLE]
    if len(candidates) < 2:
        return []
    import numpy as np

    # How many texts hold each shingle. A collision only raises a count, which costs time and loses no pair.
    bits = (2 * sum(map(len, texts))).bit_length()
    counts, shift = np.zeros(2**bits, np.uint8), np.uint64(64 - bits)
    sizes = {}
    for number in candidates:
        cells = _shingles(texts[number]) >> shift
        counts[cells] = np.minimum(counts[cells], 254) + 1
        sizes[number] = len(cells)

    pairs: list[tuple[int, int]] = []
    families: Unions[int] = Unions()
    # Shingle to family to texts: a family that is already joined is skipped whole.
    index: dict[int, dict[int, list[int]]] = {}
    kept = {}
    for number in sorted(candidates, key=sizes.__getitem__):
        shingles, size = _shingles(texts[number]), sizes[number]
        frequency = counts[shingles >> shift]
        unique = int(np.count_nonzero(frequency == 1))
        if unique > size // 5:
            continue
        kept[number] = shingles
        rarest = shingles[frequency.argsort(kind="stable")[: size // 5 + 1]].tolist()
        tried = set()
        for shingle in rarest[unique:]:
            for family, members in index.get(shingle, {}).items():
                if families.root(family) == families.root(number):
                    continue
                for other in reversed(members):
                    if other not in tried and _are_twins(kept[other], shingles):
                        families.join(other, number)
                        pairs.append((other, number))
                        break
                    tried.add(other)
        # Later texts are no smaller, so a twin shares eight ninths of this one.
        family = families.root(number)
        for shingle in rarest[unique : size // 9 + 1]:
            index.setdefault(shingle, {}).setdefault(family, []).append(number)
    return pairs
