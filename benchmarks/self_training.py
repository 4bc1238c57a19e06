"""`label --method self-training` on CAIL2020's yes/no questions, with their facts hidden.

A label is right if its clause is among the annotated ones. The prior's weights were fitted on the train
part of the default split, so only the dev and test parts count.

    python benchmarks/self_training.py data/cail2020/train.json
"""

import argparse
import time
from statistics import fmean

import mrctools
from mrctools.prepare.ranking.relevance import relevance
from mrctools.text.overlap import presence, searchable, terms
from mrctools.views.progress import progress_bar

BANDS = [(0, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 1.01)]


def by_bigrams(record):
    clauses = [searchable(clause, chinese=True) for clause in record.passages[0].sentences]
    return presence(terms(record.question, chinese=True)[1], clauses).sum(1).argmax()


def by_prior(record):
    return relevance(record.question, record.passages[0].sentences, chinese=True).argmax()


def share_right(records, choose):
    hits = [choose(record) in {fact.sentence for fact in record.evidence} for record in records]
    return f"{100 * fmean(hits):.1f}% of {len(hits)}" if hits else "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--parts", nargs="+", default=["dev", "test"], help="those to report on")
    given = parser.parse_args()

    parts = {
        name: [record for record in part.records if record.answer.type in ("yes", "no")]
        for name, part in mrctools.split(given.data).parts.items()
    }
    started = time.process_time()
    with progress_bar("Labelling") as progress:
        options = {"method": "self-training", "preset": "cpu", "settings": given.set, "progress": progress}
        records = [record for part in parts.values() for record in part]
        labelled = {
            each.id: each for each in mrctools.label(records, replace_annotated=True, **options).records
        }
    print(f"{len(labelled)} questions in {time.process_time() - started:.0f} CPU seconds")

    def by_model(record):
        return labelled[record.id].evidence[0].sentence

    for name in given.parts:
        chance = fmean(
            len({fact.sentence for fact in each.evidence}) / len(each.passages[0].sentences)
            for each in parts[name]
        )
        print(f"{name}, by chance: {100 * chance:.1f}%")
        for choose in (by_bigrams, by_prior, by_model):
            print(f"{name}, {choose.__name__}: {share_right(parts[name], choose)}")
    reported = [record for name in given.parts for record in parts[name]]
    for low, high in BANDS:
        band = [record for record in reported if low <= labelled[record.id].evidence_confidence < high]
        print(f"confidence from {low}: {share_right(band, by_model)}")


if __name__ == "__main__":
    main()
