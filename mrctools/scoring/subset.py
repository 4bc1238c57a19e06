"""Some of the gold's questions, and their share of a column of scores."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import compress, repeat
from operator import is_not
from typing import Any

from mrctools.scoring.intervals import Clusters, picker


class Subset:
    def __init__(self, groups: Sequence[Hashable], positions: Sequence[int] | None = None) -> None:
        """`groups` has an entry for every question of the gold."""
        self._groups = groups
        self.positions = range(len(groups)) if positions is None else positions
        self.pick = tuple if positions is None else picker(positions)
        self._known: dict[bytes, Subset] = {}

    def __len__(self) -> int:
        return len(self.positions)

    def part(self, positions: Sequence[int]) -> Subset:
        return Subset(self._groups, positions)

    def known(self, column: Sequence[Any]) -> Subset:
        """The questions that have a value in this column. Most columns share their gaps with others."""
        present = bytes(map(is_not, self.pick(column), repeat(None)))
        if present not in self._known:
            self._known[present] = self.part(list(compress(self.positions, present)))
        return self._known[present]

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.pick(self._groups))
