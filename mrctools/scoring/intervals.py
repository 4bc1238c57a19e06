"""Intervals and tests for means of questions that come in groups. Values here run from 0 to 1."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from math import dist, fsum, sqrt
from operator import itemgetter
from typing import Any

from msgspec import Struct

from mrctools.errors import InputError
from mrctools.scoring.t_distribution import critical_value, p_value

# With fewer groups' worth of successes, or of failures, the t interval alone covers too seldom.
_ENOUGH_GROUPS = 10
# Below this a variance is rounding error.
_NO_VARIANCE = 1e-24

Bounds = tuple[float, float]


def level_of(confidence: float) -> float:
    """From 0 to 1, given either so or in percent."""
    level = confidence / 100 if confidence >= 1 else confidence
    if not 0.5 <= level <= 0.999999:
        raise InputError(f"The confidence {confidence:g} is out of range. Give 50 to 99.9999, such as 95.")
    return level


def picker(positions: Sequence[int]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """A function that takes these positions from a column."""
    return itemgetter(*positions) if len(positions) > 1 else lambda column: [column[i] for i in positions]


class Clusters:
    """Which questions share a group."""

    def __init__(self, groups: Sequence[Hashable]) -> None:
        self.questions, self.count, self.groups = len(groups), len(set(groups)), groups

    @cached_property
    def _pickers(self) -> tuple[Callable[[Sequence[float]], Sequence[float]], list[Any], list[int]]:
        """For the questions that stand alone; for each larger group; and those groups' sizes."""
        if self.count == self.questions:
            return tuple, [], []
        members: dict[Hashable, list[int]] = {
            group: [] for group, size in Counter(self.groups).items() if size > 1
        }
        alone: list[int] = []
        for position, group in enumerate(self.groups):
            members.get(group, alone).append(position)
        return (
            picker(alone),
            [itemgetter(*group) for group in members.values()],
            list(map(len, members.values())),
        )

    @cached_property
    def effective_count(self) -> float:
        """How many groups of equal size would be worth as much (Kish)."""
        sizes = self._pickers[2]
        return self.questions**2 / (self.count - len(sizes) + sum(size * size for size in sizes))

    def variance(self, values: Sequence[float], mean: float) -> float:
        """Of the mean, allowing for any dependence inside a group. Needs two groups."""
        pick_alone, pick_groups, sizes = self._pickers
        alone = pick_alone(values)
        squares = dist(alone, (mean,) * len(alone)) ** 2
        squares += dist([sum(pick(values)) for pick in pick_groups], [mean * size for size in sizes]) ** 2
        return float(self.scaled(squares))

    def scaled(self, squares: Any) -> Any:
        """The variance of the mean, from the sum of the groups' squared residuals."""
        return squares * self.count / (self.count - 1) / self.questions**2


class Interval(Struct, frozen=True):
    """`half_width` is the t interval's, before widening and before clipping to the scale."""

    low: float
    high: float
    half_width: float
    widened: bool = False


def _around(mean: float, half_width: float) -> Interval:
    return Interval(max(mean - half_width, 0.0), min(mean + half_width, 1.0), half_width)


def across_questions(
    values: Sequence[float], mean: float, clusters: Clusters, level: float
) -> Interval | None:
    """The clustered t interval. Where groups are few or scores near an end, it also takes in Wilson's."""
    if clusters.count < 2:
        return None
    variance, t = clusters.variance(values, mean), critical_value(level, clusters.count - 1)
    plain = _around(mean, t * sqrt(variance))
    share = min(max(mean, 0.0), 1.0)
    if variance > _NO_VARIANCE and clusters.effective_count * min(share, 1 - share) >= _ENOUGH_GROUPS:
        return plain
    # With no spread to learn from, assume the worst: each group is worth one question.
    size = clusters.effective_count
    if variance > _NO_VARIANCE:
        size = min(max(share * (1 - share) / variance, size), clusters.questions)
    centre = (share + t * t / (2 * size)) / (1 + t * t / size)
    spread = t * sqrt(share * (1 - share) / size + (t / (2 * size)) ** 2) / (1 + t * t / size)
    wilson = _around(centre, spread)
    return Interval(min(plain.low, wilson.low), max(plain.high, wilson.high), plain.half_width, widened=True)


def variance_of(seeds: Sequence[float]) -> float:
    return dist(seeds, [fsum(seeds) / len(seeds)] * len(seeds)) ** 2 / (len(seeds) - 1)


def across_seeds(seeds: Sequence[float], level: float) -> Interval | None:
    """None if the seeds all score alike: an interval of no width would claim certainty."""
    if variance_of(seeds) <= _NO_VARIANCE:
        return None
    half_width = critical_value(level, len(seeds) - 1) * sqrt(variance_of(seeds) / len(seeds))
    return _around(fsum(seeds) / len(seeds), half_width)


def paired_test(
    a: Sequence[Sequence[float]], b: Sequence[Sequence[float]], clusters: Clusters, level: float
) -> tuple[Bounds | None, float | None]:
    """The interval and p-value of b minus a, given each seed's scores on the same questions."""
    if clusters.count < 2:
        return None, None
    differences = [
        fsum(of_b) / len(b) - fsum(of_a) / len(a)
        for of_a, of_b in zip(zip(*a, strict=True), zip(*b, strict=True), strict=True)
    ]
    difference = fsum(differences) / len(differences)
    seeds = [[fsum(run) / len(run) for run in side] for side in (a, b)]
    across = clusters.variance(differences, difference)
    p = paired_p(difference, across, clusters.count, *seeds)
    variance, freedom = _with_seeds(across, clusters.count, *seeds)
    if variance <= _NO_VARIANCE:
        return (0.0, 0.0) if p == 1 else None, p
    half_width = critical_value(level, freedom) * sqrt(variance)
    return (max(difference - half_width, -1.0), min(difference + half_width, 1.0)), p


def paired_p(
    difference: float, variance: float, groups: int, a: Sequence[float], b: Sequence[float]
) -> float:
    """`variance` is the difference's across questions. `a` and `b` are the means of each side's seeds."""
    variance, freedom = _with_seeds(variance, groups, a, b)
    if variance <= _NO_VARIANCE:
        # If every group moved alike there is no spread to test against, only the chance that all signs agree.
        return 1.0 if abs(difference) < 1e-12 else 0.5 ** (groups - 1)
    return p_value(difference / sqrt(variance), freedom)


def _with_seeds(variance: float, groups: int, a: Sequence[float], b: Sequence[float]) -> tuple[float, float]:
    """The whole variance, and its degrees of freedom by Satterthwaite."""
    sources = [(variance, groups - 1)]
    for side, other in ((a, b), (b, a)):
        if len(side) > 1:
            # A single run is one draw too, and the other side's seeds are all that tell how far it may stray.
            weight = 1 / len(side) + (len(other) == 1)
            sources.append((weight * variance_of(side), len(side) - 1))
    total = sum(part for part, _ in sources)
    return total, total**2 / sum(
        part**2 / degrees for part, degrees in sources
    ) if total > _NO_VARIANCE else 0
