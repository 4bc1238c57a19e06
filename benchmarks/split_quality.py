"""Leaks and stability of `split` on CJRC dev and CAIL2020, and how its search grows.

python benchmarks/split_quality.py DATA [--seeds N] [--growth]

It uses only the public functions, so it also measures another release that is first on PYTHONPATH.
"""

import random
import re
import time
from collections import Counter, defaultdict
from pathlib import Path

import click

import mrctools
from mrctools import Record
from mrctools.schema import Passage

RUN = 12


def parts_of(records: list[Record], seed: int = 0) -> dict[str, str]:
    return {
        r.id: name for name, part in mrctools.split(records, seed=seed).parts.items() for r in part.records
    }


def repeats(records: list[Record]) -> dict[str, set[str]]:
    """For each question, the others where 80% of the shorter text is in the longer. No pair is skipped."""
    ids = defaultdict(set)
    for record in records:
        ids[re.sub(r"[\W_]+", "", record.passages[0].text).lower()].add(record.id)
    holders, found = defaultdict(list), defaultdict(set)
    for text in sorted(ids, key=len, reverse=True):
        runs = [text[start : start + RUN] for start in range(len(text) - RUN + 1)]
        starts = defaultdict(list)
        for start, run in enumerate(runs):
            for other in holders[run]:
                starts[other].append(start)
        for run in set(runs):
            holders[run].append(text)
        for other, shared in starts.items():
            if len({s + i for s in shared for i in range(RUN)}) >= 0.8 * len(text):
                for one, another in ((text, other), (other, text)):
                    for id in ids[one]:
                        found[id] |= ids[another]
    return found


def quality(name: str, records: list[Record], seeds: int) -> None:
    alike, leaks, moved, to_test, off, off_type = repeats(records), [], [], [], [], []
    types = Counter(record.answer.type for record in records)
    for seed in range(seeds):
        parts = parts_of(records, seed)
        leaks.append(sum(parts[id] == "test" and any(parts[o] == "train" for o in alike[id]) for id in parts))
        sizes = Counter(parts.values())
        off += [
            abs(sizes[p] / len(parts) - share) for p, share in (("train", 0.6), ("dev", 0.2), ("test", 0.2))
        ]
        counts = Counter((parts[record.id], record.answer.type) for record in records)
        off_type += [abs(n / sizes[p] - types[kind] / len(parts)) for (p, kind), n in counts.items()]
        groups = sorted({record.group for record in records})
        added = set(random.Random(seed).sample(groups, len(groups) // 21))
        before = parts_of([record for record in records if record.group not in added], seed)
        moved.append(sum(parts[id] != part for id, part in before.items()) / len(before))
        to_test.append(sum((part, parts[id]) == ("train", "test") for id, part in before.items()))
    click.echo(
        f"{name}: leaked test questions: {leaks[0]} with seed 0, at most {max(leaks)}\n"
        f"  after adding 5%: {sum(moved) / seeds:.1%} move, at most {max(moved):.1%}; "
        f"from train to test, at most {max(to_test)}\n"
        f"  largest error in a part's size: {100 * max(off):.2f} points; "
        f"in a type's share: {100 * max(off_type):.2f}"
    )


def invented(count: int, fixed: int, own: int) -> list[Record]:
    """Judgments of ten pieces, each with `fixed` characters of one template and `own` random ones."""
    chance, characters = random.Random(0), [chr(0x4E00 + number) for number in range(3000)]
    template = ["".join(chance.choices(characters, k=fixed)) for _ in range(10)]
    texts = (
        [piece + "".join(chance.choices(characters, k=own)) + "。" for piece in template]
        for _ in range(count)
    )
    return [
        Record(id=str(n), dataset="cjrc", rules="cjrc", question="被告是谁？", passages=[Passage("", text)])
        for n, text in enumerate(texts)
    ]


def growth() -> None:
    for name, fixed, own, counts in (
        ("unrelated", 10, 50, (10_000, 100_000)),
        ("one template, 67% fixed", 40, 20, (2_000, 20_000)),
        ("one template, 95% fixed", 57, 3, (2_000, 20_000)),
    ):
        for count in counts:
            records, started = invented(count, fixed, own), time.process_time()
            groups = sum(part.groups for part in mrctools.split(records).parts.values())
            click.echo(
                f"{name}: {count:,} judgments, {groups:,} groups, {time.process_time() - started:.1f} s"
            )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", default=20)
@click.option("--growth", "timed", is_flag=True, help="Time invented judgments instead, in CPU seconds.")
def main(data: Path, seeds: int, timed: bool) -> None:
    if timed:
        growth()
        return
    for name in ("cjrc/dev.json", "cail2020/train.json"):
        quality(name, mrctools.convert(data / name).records, seeds)


if __name__ == "__main__":
    main()
