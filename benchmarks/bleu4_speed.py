"""Time `extract` beside a plain loop of jieba and sacreBLEU, as whole processes. Needs the `test` extra.

    python benchmarks/bleu4_speed.py data/cjrc/dev.json

The loop only scores the clauses of the judgments that are over the budget. It selects and writes nothing.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from mrctools.text.sentences import clauses

BUDGET = 256
RUNS = 5


def plain_loop(path):
    import jieba
    from sacrebleu.metrics import BLEU

    metric, scores = BLEU(tokenize="none", effective_order=True), []
    for document in json.loads(Path(path).read_bytes())["data"]:
        for paragraph in document["paragraphs"]:
            for question in paragraph["qas"] if len(paragraph["context"]) > BUDGET else ():
                reference = [" ".join(jieba.cut(question["question"].lower()))]
                for clause in clauses(paragraph["context"]):
                    scores.append(metric.sentence_score(" ".join(jieba.cut(clause.lower())), reference).score)
    return scores


def seconds(arguments):
    """Wall and CPU."""
    before = os.times()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    spent = [b - a for a, b in zip(before, os.times(), strict=True)]
    return spent[4], spent[2] + spent[3]


def main(path):
    with tempfile.TemporaryDirectory() as folder:
        extract = [
            "-m",
            "mrctools",
            "extract",
            path,
            "-o",
            f"{folder}/out.jsonl",
            f"--max-length={BUDGET}",
            "--method=bleu4",
        ]
        commands = {
            "plain loop": [__file__, path, "--loop"],
            "extract": extract,
            "extract --jobs 2": [*extract, "--jobs=2"],
        }
        rounds = [[seconds(arguments) for arguments in commands.values()] for _ in range(RUNS)]
    medians = [[median(values) for values in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)]
    for name, (wall, cpu) in zip(commands, medians, strict=True):
        print(
            f"{name}: {wall:.1f} s, {medians[0][0] / wall:.1f}x; CPU {cpu:.1f} s, {medians[0][1] / cpu:.1f}x"
        )


if __name__ == "__main__":
    (plain_loop if "--loop" in sys.argv else main)(sys.argv[1])
