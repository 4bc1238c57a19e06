"""Whether `ranked` does better on the questions of the train parts. Needs the `train` extra.

    python benchmarks/ranked_seen.py DATA_FOLDER

The weights are fitted again on the train parts of another seed. Each question that is in just one of the two
train parts is then extracted with the weights fitted on that part ("seen"), and with the others.
"""

import json
import sys
from importlib.resources import files

import numpy as np
from fit_ranked import fit, part
from long_judgments import lengthened

from mrctools.prepare.extract import extract_records
from mrctools.prepare.extract.survival import survival_counts
from mrctools.prepare.ranking import relevance

# The file, whether its passages are lengthened, the measure and the budget.
TASKS = [
    ("cjrc/dev.json", False, "answers", {"max_length": 256}),
    ("cjrc/dev.json", True, "answers", {}),
    ("cail2020/train.json", False, "evidence", {"max_length": 256}),
    ("squad/dev_v1.json", False, "answers", {"max_length": 64}),
    ("hotpotqa/distractor.json", False, "evidence_passages", {"max_passages": 2}),
]


def kept(records, stored, measure, budget):
    weights = list(map(relevance.Weights, json.loads(stored)))
    relevance.weights = lambda: weights
    pairs = zip(records, extract_records(records, jobs=1, **budget), strict=True)
    return [100 * count for pair in pairs for name, count, _ in survival_counts(*pair) if name == measure]


def main(folder):
    weights = [(files("mrctools.prepare.ranking") / "weights.json").read_bytes(), fit(folder, seed=1)]
    for name, long, measure, budget in TASKS:
        parts = [part(folder, name, "train", seed) for seed in (0, 1)]
        seen, unseen = [], []
        for own in (0, 1):
            both = {record.id for record in parts[1 - own]}
            records = [record for record in parts[own] if record.id not in both]
            records = list(lengthened(records)) if long else records
            seen += kept(records, weights[own], measure, budget)
            unseen += kept(records, weights[1 - own], measure, budget)
        gaps = np.subtract(seen, unseen)
        margin = 1.96 * gaps.std() / len(gaps) ** 0.5
        print(
            f"{name}{', lengthened' * long}, {measure} of {len(seen)}, {budget}: seen {np.mean(seen):.1f}, "
            f"unseen {np.mean(unseen):.1f}, gap {gaps.mean():.1f} ± {margin:.1f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
