"""How often `label` chooses the right mention of an answer.

python benchmarks/label_accuracy.py DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import mrctools
from mrctools.spans import occurrences

METHODS = ("offset", "question")


def in_several_clauses(record):
    answer = record.answer
    sentences = (sentence for passage in record.passages for sentence in passage.sentences)
    return answer.type == "span" and sum(answer.text in sentence for sentence in sentences) > 1


def among_annotated(records, method):
    """With the facts hidden: is the derived evidence among them?"""
    derived = mrctools.label(records, method=method, replace_annotated=True).records
    return [set(new.evidence) <= set(old.evidence) for old, new in zip(records, derived, strict=True)]


def settled_by_another_reference(records):
    """Pairs: a record with just one ambiguous reference, and the unique span of another that holds it."""
    for record in records:
        text = record.passages[0].text
        spans = [answer for answer in record.answers if answer.spans]
        unique = [answer for answer in spans if len(list(occurrences(text, answer.text))) == 1]
        pairs = [(a, b) for a in spans for b in unique if a not in unique and a.text in b.text]
        for ambiguous, longer in pairs[:1]:
            yield replace(record, answers=[ambiguous]), longer.spans[0]


def inside_the_longer(cases, method):
    derived = mrctools.label([record for record, _ in cases], method=method).records
    chosen = [record.answer.spans[0] for record in derived]
    return [s.start <= c.start and c.end <= s.end for c, (_, s) in zip(chosen, cases, strict=True)]


def show(name, results):
    figures = ", ".join(f"{method} {100 * np.mean(right):.1f}%" for method, right in results.items())
    print(f"{name}, {len(results['offset'])} answers: {figures}", flush=True)


def main(folder):
    for name in ("cail2020/train.json", "hotpotqa/distractor.json"):
        records = list(filter(in_several_clauses, mrctools.convert(Path(folder, name)).records))
        show(name, {method: among_annotated(records, method) for method in METHODS})
    cases = list(settled_by_another_reference(mrctools.convert(Path(folder, "cjrc/dev.json")).records))
    show("cjrc/dev.json", {method: inside_the_longer(cases, method) for method in METHODS})


if __name__ == "__main__":
    main(*sys.argv[1:])
