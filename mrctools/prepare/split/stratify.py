"""Assigning groups of questions to parts. Integers only, so that every machine assigns alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import accumulate
from math import lcm

from msgspec import Struct

from mrctools.errors import InputError, counted

DEFAULT_RATIO = "6:2:2"
PARTS = ("train", "dev", "test")
# In a smaller stratum of large data, one new group could push another across the whole dev part.
_FEWEST_GROUPS = 30
_LEAST_PERCENT = 2


class Group(Struct, gc=False):
    """`position` is a seeded hash. `part` is None until the group has one."""

    position: int
    stratum: tuple[str, ...]
    name: str = ""
    size: int = 0
    part: str | None = None


def weights_of(ratio: str | Sequence[float]) -> dict[str, int]:
    """Part names and whole weights, from `6:2:2`, `0.8:0.2` or a sequence of numbers."""
    terms = re.split("[:：/]", str(ratio)) if isinstance(ratio, str | float | int) else list(map(str, ratio))
    valid = len(terms) in (2, 3) and all(re.fullmatch(r"\s*(\d{1,9}|\d{0,9}\.\d{1,20})\s*", t) for t in terms)
    shares = list(map(Fraction, terms)) if valid else []
    if sum(share > 0 for share in shares) < 2:
        raise InputError(
            f"The ratio {ratio!r} does not divide. Write train:dev:test as 6:2:2, or train:test as 8:2."
        )
    names = PARTS if len(shares) == 3 else ("train", "test")
    scale = lcm(*(share.denominator for share in shares))
    return {name: int(share * scale) for name, share in zip(names, shares, strict=True) if share}


def assign(groups: Sequence[Group], weights: Mapping[str, int]) -> None:
    """Gives a part to each group that has none: each stratum is put in order, and cut at the shares.

    New data leaves the order of the earlier groups as it was, so only those next to a cut can move.
    """
    if len(groups) < len(weights):
        raise InputError(
            f"The questions form {counted(len(groups), 'group')} that must stay together, "
            f"too few for {len(weights)} parts. Add data, or use fewer parts."
        )
    free = [group for group in groups if group.part is None]
    sizes = _sizes(groups)
    whole, total = sum(weights.values()), sum(group.size for group in groups)
    lacking = [max(total * weight - whole * sizes[part], 0) for part, weight in weights.items()]
    cuts = dict(zip(weights, accumulate(lacking), strict=True))
    scale, placed = sum(lacking), dict.fromkeys(weights, 0)
    for stratum in _strata(free):
        # Each cut makes up for the rounding in the strata before it.
        seen = sum(placed.values()) + sum(group.size for group in stratum)
        before = dict(zip(placed, accumulate(placed.values()), strict=True))
        start = 0
        for group in stratum:
            middle = 2 * start + group.size
            group.part = next(
                p for p, cut in cuts.items() if (2 * before[p] + middle) * scale <= 2 * seen * cut
            )
            placed[group.part] += group.size
            start += group.size
    _fill_empty_parts(groups, free, list(weights))


def _sizes(groups: Sequence[Group]) -> Counter[str | None]:
    sizes: Counter[str | None] = Counter()
    for group in groups:
        sizes[group.part] += group.size
    return sizes


def _strata(groups: Sequence[Group]) -> list[list[Group]]:
    """Each in order. A rare stratum joins the common one that is most like it."""
    counts = Counter(group.stratum for group in groups)
    enough = min(_FEWEST_GROUPS, len(groups) * _LEAST_PERCENT // 100, max(counts.values(), default=0))
    common = sorted(
        (name for name in counts if counts[name] >= enough), key=lambda name: (-counts[name], name)
    )
    homes = {
        name: max(common, key=lambda home: [a == b for a, b in zip(name, home, strict=True)])
        for name in counts
    }
    strata = defaultdict(list)
    for group in sorted(groups, key=lambda group: (group.position, group.name)):
        strata[homes[group.stratum]].append(group)
    return [strata[name] for name in sorted(strata)]


def _fill_empty_parts(groups: Sequence[Group], free: Sequence[Group], parts: Sequence[str]) -> None:
    for part in parts:
        counts = Counter(group.part for group in groups)
        if counts[part]:
            continue
        spare = [group for group in free if counts[group.part] > 1]
        if not spare:
            raise InputError(
                f"No question is left for the {part} part, once the earlier members are kept and the leaks "
                "are moved. Add data, use fewer parts, or split without --keep."
            )
        min(spare, key=lambda group: (group.size, -counts[group.part], -group.position)).part = part
