"""Dealing groups of questions to parts. Integers only, so that every machine deals alike."""

import re
from collections import Counter, defaultdict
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


def deal(groups: Mapping[str, Sequence[Hashable]], weights: Mapping[str, int], seed: int) -> dict[str, str]:
    """Each group's part, given the stratum of each of its questions.

    Large groups go first, so that small ones can even the parts out. A group goes to the part, among
    those with room, that is furthest behind its share of the group's strata.
    """
    if len(groups) < len(weights):
        raise InputError(
            f"The questions form {counted(len(groups), 'group')} that must stay together, "
            f"too few for {len(weights)} parts. Add data, or use fewer parts."
        )
    order = sorted(
        groups, key=lambda group: (-len(groups[group]), xxh3_128_digest(f"{seed}:{group}".encode()))
    )
    room = _capacities(sum(map(len, groups.values())), weights)
    whole = sum(weights.values())
    # How many questions each part lacks, times `whole`: in each stratum, and under None in all.
    lags: dict[Hashable, dict[str, int]] = defaultdict(lambda: dict.fromkeys(weights, 0))
    empty = list(weights)
    parts = {}
    for position, group in enumerate(order):
        size = len(groups[group])
        counts = Counter(groups[group]).items() if size > 1 else [(groups[group][0], 1)]
        shares = [(lags[stratum], count) for stratum, count in [*counts, (None, size)]]
        need = dict.fromkeys(weights, 0)
        for lag, count in shares:
            for part, weight in weights.items():
                lag[part] += weight * count
                need[part] += lag[part] * count
        allowed = empty if len(order) - position == len(empty) else weights
        fitting = [part for part in allowed if room[part] >= size]
        chosen = max(fitting, key=need.__getitem__) if fitting else max(allowed, key=room.__getitem__)
        for lag, count in shares:
            lag[chosen] -= whole * count
        room[chosen] -= size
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
