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
_PATIENCE = 6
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

    search, kept = _Search(len(candidates)), []
    for number in sorted(candidates, key=sizes.__getitem__):
        shingles = _shingles(texts[number])
        frequency = counts[shingles >> shift]
        unique = int(np.count_nonzero(frequency == 1))
        if unique <= len(shingles) // 5:
            kept.append(number)
            search.add(shingles, shingles[frequency.argsort(kind="stable")], unique)
    return [(kept[first], kept[second]) for first, second in search.pairs]


class _Search:
    """Takes sets of shingles from the smallest up, and joins each to its twins among the earlier ones."""

    def __init__(self, capacity: int) -> None:
        import numpy as np

        self.pairs: list[tuple[int, int]] = []
        self._families: Unions[int] = Unions()
        self._sets: list[NDArray[np.uint64]] = []
        self._sketches = np.zeros((16, capacity), np.uint64)
        # Shingle to family to members: a family that is already joined is skipped whole.
        self._index: dict[int, dict[int, list[int]]] = {}

    def add(self, shingles: "NDArray[np.uint64]", by_rarity: "NDArray[np.uint64]", unique: int) -> None:
        import numpy as np

        new, size = len(self._sets), len(shingles)
        self._sets.append(shingles)
        parities = np.bincount((shingles >> np.uint64(54)).astype(np.intp), minlength=1024) & 1
        self._sketches[:, new] = np.packbits(parities).view(np.uint64)
        if not self._join_by_index(new, by_rarity[unique : size // 5 + 1].tolist()):
            # Texts from one template share even their rarest shingles. Two sketches differ in no more
            # bits than their sets do in members, which rules most of them out at once.
            distances = np.zeros(new, np.uint16)
            for word in self._sketches:
                distances += np.bitwise_count(word[:new] ^ word[new])
            for other in np.flatnonzero(distances <= min(2 * size // 9, 1024)).tolist():
                self._join(other, new)
        # Later sets are no smaller, so a twin shares eight ninths of this one.
        family = self._families.root(new)
        for shingle in by_rarity[unique : size // 9 + 1].tolist():
            self._index.setdefault(shingle, {}).setdefault(family, []).append(new)

    def _join_by_index(self, new: int, rarest: list[int]) -> bool:
        """False if it gave up, because too many candidates were not twins."""
        failed: set[int] = set()
        for shingle in rarest:
            for members in self._index.get(shingle, {}).values():
                for other in reversed(members):
                    if other not in failed and self._join(other, new):
                        break
                    failed.add(other)
                    if len(failed) > _PATIENCE:
                        return False
        return True

    def _join(self, other: int, new: int) -> bool:
        """Whether the two are now in one family."""
        if self._families.root(other) != self._families.root(new):
            if not _are_twins(self._sets[other], self._sets[new]):
                return False
            self._families.join(other, new)
            self.pairs.append((other, new))
        return True
