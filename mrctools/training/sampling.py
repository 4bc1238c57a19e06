"""A sample of the questions, for a reader that is slow or costs money."""

from collections.abc import Sequence

from xxhash import xxh3_64_intdigest

from mrctools.errors import InputError, whole_number
from mrctools.schema import Record


def sample_by_group(records: Sequence[Record], count: int, seed: int) -> list[Record]:
    """`count` questions in their own order: whole groups, but for the last that is drawn.

    The draw does not depend on the order of the records, and a larger sample holds every smaller one.
    The groups are the records' own, by which `score` clusters. Those of `split` join a whole article,
    so a sample could be one article, and its interval would still count many groups.
    """
    count, seed = whole_number(count, "sample"), whole_number(seed, "seed")
    if count < 1:
        raise InputError(f"--sample is {count}. Give 1 or more.")

    def lot(name: object) -> int:
        return xxh3_64_intdigest(f"{seed} {name}".encode())

    order = sorted(range(len(records)), key=lambda n: (lot(records[n].group), lot(records[n].id)))
    return [records[number] for number in sorted(order[:count])]
