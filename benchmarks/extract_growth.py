"""CPU seconds of `extract` and `label` on one question, as its judgment or its list of passages grows.

python benchmarks/extract_growth.py DATA_FOLDER
"""

import sys
import time
from multiprocessing import get_context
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


def cpu(function, record, settings):
    start = time.process_time()
    function([record], **settings)
    return time.process_time() - start


def timings(record, run, **budget):
    extracting = {
        name: run(mrctools.extract, record, {"method": name, "jobs": 1, **budget}) for name in METHODS
    }
    return extracting | {"label": run(mrctools.label, record, {})}


def cpu_of_a_copy(*arguments):
    """In a forked process, so that no run finds what another one cached."""
    with get_context("fork").Pool(1) as pool:
        return pool.apply(cpu, arguments)


def show(size, seconds):
    print(f"{size}: " + ", ".join(f"{name} {value:.2f}" for name, value in seconds.items()), flush=True)


def main(folder):
    judgments = mrctools.load(Path(folder, "cail2020/train.json"))
    articles = mrctools.load(Path(folder, "hotpotqa/distractor.json"))
    # Loads the tokenizers and the weights.
    timings(judgments[-1], cpu, max_length=50)
    timings(articles[-1], cpu, max_length=50)
    clauses = [clause for record in judgments for clause in record.passages[0].sentences]
    for count in (6000, 60000):
        record = one_question(judgments[0], [Passage("", clauses[:count])], "某")
        show(f"one judgment of {len(record.passages[0].text):,} characters", timings(record, cpu_of_a_copy))
    passages = [passage for record in articles for passage in record.passages]
    for count in (300, 3000):
        record = one_question(articles[0], passages[:count], "the")
        show(f"{count:,} passages", timings(record, cpu_of_a_copy, max_passages=4))


if __name__ == "__main__":
    main(*sys.argv[1:])
