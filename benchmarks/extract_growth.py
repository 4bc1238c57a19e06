"""CPU seconds of `extract` and `label` on one question, as its judgment or its list of passages grows.

python benchmarks/extract_growth.py DATA_FOLDER
"""

import sys
import time
from pathlib import Path

from msgspec.structs import replace

import mrctools
from mrctools import Answer, Passage, Span

METHODS = ("lead", "bleu4", "tfidf", "ranked")


def one_question(first, passages, answer):
    text = passages[0].text
    span = Span(0, text.index(answer), text.index(answer) + len(answer))
    return replace(
        first,
        passages=passages,
        answers=[Answer("span", answer, [span])],
        evidence=None,
        evidence_source=None,
    )


def cpu(function, *arguments, **settings):
    start = time.process_time()
    function(*arguments, **settings)
    return time.process_time() - start


def timings(record, **budget):
    extracting = {name: cpu(mrctools.extract, [record], method=name, jobs=1, **budget) for name in METHODS}
    return extracting | {"label": cpu(mrctools.label, [record])}


def show(size, seconds):
    print(f"{size}: " + ", ".join(f"{name} {value:.2f}" for name, value in seconds.items()), flush=True)


def main(folder):
    judgments = mrctools.load(Path(folder, "cail2020/train.json"))
    clauses = [clause for record in judgments for clause in record.passages[0].sentences]
    # The first, small round loads the tokenizer and the weights.
    for count in (100, 6000, 60000):
        record = one_question(judgments[0], [Passage("", clauses[:count])], "某")
        seconds = timings(record)
        if count > 100:
            show(f"one judgment of {len(record.passages[0].text):,} characters", seconds)
    articles = mrctools.load(Path(folder, "hotpotqa/distractor.json"))
    passages = [passage for record in articles for passage in record.passages]
    for count in (30, 300, 3000):
        seconds = timings(one_question(articles[0], passages[:count], "the"), max_passages=4)
        if count > 30:
            show(f"{count:,} passages", seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
