"""Dealing groups of questions to parts. Integers only, so that every machine deals alike."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from math import lcm

from xxhash import xxh3_128_digest

from mrctools.errors import InputError, counted


def weights_of(ratio: str | Sequence[float]) -> dict[str, int]:
    """Part names and whole weights, from `6:2:2`, `0.8:0.2` or a sequence of numbers."""
    terms = re.split("[:：/]", str(ratio)) if isinstance(ratio, str | float | int) else list(map(str, ratio))
    valid = len(terms) in (2, 3) and all(re.fullmatch(r"\s*(\d{1,9}|\d{0,9}\.\d{1,20})\s*", t) for t in terms)
    shares = list(map(Fraction, terms)) if valid else []
    if sum(share > 0 for share in shares) < 2:
        raise InputError(
            f"The ratio {ratio!r} does not divide. Write train:dev:test as 6:2:2, or train:test as 8:2."
        )
    names = ("train", "dev", "test") if len(shares) == 3 else ("train", "test")
    scale = lcm(*(share.denominator for share in shares))
    return {name: int(share * scale) for name, share in zip(names, shares, strict=True) if share}


def deal(groups: Mapping[str, Counter[Hashable]], weights: Mapping[str, int], seed: int) -> dict[str, str]:
    """Each group's part, given its number of questions in each stratum.

    Large groups go first, so that small ones can even the parts out. A group goes to the part, among
    those with room, that is furthest behind its share of the group's strata.
    """
    if len(groups) < len(weights):
        raise InputError(
            f"The questions form {counted(len(groups), 'group')} that must stay together, "
            f"too few for {len(weights)} parts. Add data, or use fewer parts."
        )
    sizes = {group: strata.total() for group, strata in groups.items()}
    order = sorted(groups, key=lambda group: (-sizes[group], xxh3_128_digest(f"{seed}:{group}".encode())))
    room = _capacities(sum(sizes.values()), weights)
    whole = sum(weights.values())
    behind: dict[str, Counter[Hashable]] = {part: Counter() for part in weights}
    empty = list(weights)
    parts = {}
    for position, group in enumerate(order):
        strata = [*groups[group].items(), (None, sizes[group])]
        need = {}
        for part, weight in weights.items():
            lag, total = behind[part], 0
            for stratum, count in strata:
                lag[stratum] += weight * count
                total += lag[stratum] * count
            need[part] = total
        allowed = empty if len(order) - position == len(empty) else weights
        fitting = [part for part in allowed if room[part] >= sizes[group]]
        chosen = max(fitting, key=need.__getitem__) if fitting else max(allowed, key=room.__getitem__)
        for stratum, count in strata:
            behind[chosen][stratum] -= whole * count
        room[chosen] -= sizes[group]
        parts[group] = chosen
        if chosen in empty:
            empty.remove(chosen)
    return parts


def _capacities(total: int, weights: Mapping[str, int]) -> dict[str, int]:
    """Whole numbers that add up to `total`, by largest remainder."""
    whole = sum(weights.values())
    room = {part: total * weight // whole for part, weight in weights.items()}
    for part in sorted(weights, key=lambda part: -(total * weights[part] % whole))[
        : total - sum(room.values())
    ]:
        room[part] += 1
    return room
