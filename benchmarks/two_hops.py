"""An invented task that takes two hops: from a person to a firm, and from the firm to its town."""

import random
from typing import Any

from mrctools.formats.corpus import load
from mrctools.schema import Record

_SYLLABLES = ["ba", "de", "fi", "go", "ku", "la", "me", "ni", "po", "ru"]
_STEMS = [first + second for first in _SYLLABLES for second in _SYLLABLES]


def workplaces(
    count: int, seed: int = 0, chains: int = 4, names: int = 50, aliases: bool = False
) -> list[Record]:
    """In WikiHop's layout, with a document for each fact. Every question draws its facts afresh.

    No document has both the person and a town, and every candidate ends a chain of the same form, so one
    sentence leaves a chance of 1 in `chains`. With `aliases`, the second fact calls the firm by another name,
    always the same one, so that the link must be learned and no shared word shows it.
    """
    rng = random.Random(seed)
    return load(
        [_question(f"{seed}-{n}", chains, _STEMS[:names], aliases, rng) for n in range(count)],
        format="qangaroo",
    )


def _question(id: str, chains: int, stems: list[str], aliases: bool, rng: random.Random) -> dict[str, Any]:
    people, firms, towns = ([stem + end for stem in rng.sample(stems, chains)] for end in ("n", "co", "ton"))
    facts = [f"{person} works for {firm}." for person, firm in zip(people, firms, strict=True)]
    if aliases:
        firms = [f"shop{stems.index(firm.removesuffix('co'))}" for firm in firms]
    facts += [f"{firm} is in {town}." for firm, town in zip(firms, towns, strict=True)]
    rng.shuffle(facts)
    return {
        "id": id,
        "query": f"work_location {people[0]}",
        "supports": facts,
        "candidates": sorted(towns),
        "answer": towns[0],
    }
