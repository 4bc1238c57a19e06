"""Time `leaderboard` on 50 made-up systems, beside the official script run once for each.

python benchmarks/leaderboard.py CJRC_DEV WORK OFFICIAL_SCRIPT

Each system gives its own share of right answers. A wrong one is a reference with its ends moved at random.
"""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

import mrctools


def make_systems(gold: str, work: Path) -> list[Path]:
    records, dice = mrctools.load(gold), random.Random(0)

    def answer(record: mrctools.Record, skill: float) -> str:
        reference, text = dice.choice(record.answers), record.passages[0].text
        if dice.random() < skill:
            return reference.text
        start = reference.spans[0].start if reference.spans else dice.randrange(len(text))
        start = max(start + dice.randint(-12, 12), 0)
        return text[start : start + dice.randint(1, 30)]

    work.mkdir(exist_ok=True)
    paths = [work / f"system{number}.json" for number in range(50)]
    for number, path in enumerate(paths):
        rows = [{"id": record.id, "answer": answer(record, 0.3 + number / 100)} for record in records]
        path.write_text(json.dumps(rows, ensure_ascii=False), "utf-8")
    return paths


def seconds(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)
    return time.perf_counter() - started


def main(gold: str, work: str, script: str) -> None:
    paths = make_systems(gold, Path(work))
    official = sum(seconds(script, "--data-file", gold, "--pred-file", path) for path in paths)
    print(f"official, 50 times: {official:.1f} s")
    for options in ([], ["--json"]):
        ours = sorted(seconds("-m", "mrctools", "leaderboard", *paths, gold, *options) for _ in range(3))[1]
        print(f"leaderboard {' '.join(options)}: {ours:.2f} s, {official / ours:.1f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
