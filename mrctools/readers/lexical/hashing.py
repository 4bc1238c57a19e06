"""Named features as the columns and signs that scikit-learn's `FeatureHasher` gives them.

Its import takes longer than predicting does, and it hashes a word anew each time that it is seen.
"""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from murmurhash import hash as murmurhash3
lazy from scipy.sparse import csr_array

from mrctools.readers.decoding import Array

COLUMNS = 2**18


def hashed(features: Iterable[str]) -> bytes:
    """Packed, so that groups of features are cheap to keep and to join."""
    return array("i", map(murmurhash3, features)).tobytes()


class HashedRows:
    """A sparse matrix, of rows that each have at least one feature."""

    def __init__(self, rows: Sequence[bytes]) -> None:
        hashes = np.frombuffer(b"".join(rows), np.int32)
        self._columns, self._signs = np.abs(hashes) % COLUMNS, np.where(hashes < 0, -1.0, 1.0)
        self._bounds = np.cumsum([0, *map(len, rows)]) // hashes.itemsize

    def __matmul__(self, weights: Array) -> Array:
        return np.add.reduceat(weights[self._columns] * self._signs, self._bounds[:-1])

    def with_ones(self) -> tuple[Array, Any]:
        """The columns in use, then one more of ones: their numbers, and a scipy matrix of those alone."""
        columns = np.insert(self._columns, self._bounds[1:], COLUMNS)
        values = np.insert(self._signs, self._bounds[1:], 1)
        bounds = (self._bounds + np.arange(len(self._bounds))).astype(np.int32)
        is_used = np.bincount(columns) > 0
        places = is_used.cumsum(dtype=np.int32) - 1
        return np.flatnonzero(is_used), csr_array((values, places[columns], bounds))
