"""Time the commands that cut words or rank sentences, as whole processes, beside another version of mrctools.

    python benchmarks/words_speed.py DATA_FOLDER OTHER_CHECKOUT [PART_OF_A_NAME...]

The two versions run in turn, on the same files. Each figure is the median of the runs.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import click

import mrctools


def tasks(data):
    cjrc, hotpotqa, squad = (
        data / "cjrc/dev.json",
        data / "hotpotqa/distractor.json",
        data / "squad/dev_v1.json",
    )
    train = ["train", "../train.json", "--dev=../dev.json", "--reader=lexical", "--overwrite"]
    return {
        "train lexical, CAIL2020": [*train, "-o", "model"],
        "predict lexical, CAIL2020": ["predict", "model", "../test.json", "-o", "pred.jsonl"],
        "stats, CAIL2020": ["stats", data / "cail2020/train.json"],
        **{
            f"extract {name}, CJRC": [
                "extract",
                cjrc,
                "-o",
                "out.jsonl",
                "--max-length=256",
                f"--method={name}",
            ]
            for name in ("ranked", "bleu4", "tfidf")
        },
        "extract tfidf, HotpotQA": ["extract", hotpotqa, "-o", "out.jsonl", "--method=tfidf"],
        "stats, HotpotQA": ["stats", hotpotqa],
        "stats, SQuAD": ["stats", squad],
        "label, SQuAD": ["label", squad, "-o", "out.jsonl"],
    }


def seconds(checkout, folder, arguments):
    """Wall and CPU."""
    folder.mkdir(exist_ok=True)
    command, environment = (
        [sys.executable, "-m", "mrctools", *arguments],
        os.environ | {"PYTHONPATH": str(checkout)},
    )
    before = os.times()
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    spent = [b - a for a, b in zip(before, os.times(), strict=True)]
    return spent[4], spent[2] + spent[3]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("other", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--runs", default=3, show_default=True)
def main(data, other, names, runs):
    checkouts = {"this": Path(mrctools.__file__).parents[1], "other": other}
    with tempfile.TemporaryDirectory() as work:
        # In the official format, which every version reads.
        mrctools.split(data / "cail2020/train.json", work, to="cail2020")
        for name, arguments in tasks(data).items():
            if names and not any(part in name for part in names):
                continue
            rounds = [
                [seconds(own, Path(work, side), arguments) for side, own in checkouts.items()]
                for _ in range(runs)
            ]
            (wall, cpu), (other_wall, other_cpu) = (
                map(median, zip(*own, strict=True)) for own in zip(*rounds, strict=True)
            )
            print(
                f"{name}: {wall:.2f} s against {other_wall:.2f} s, {other_wall / wall:.1f}x; "
                f"CPU {cpu:.2f} s against {other_cpu:.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
