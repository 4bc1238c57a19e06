"""`multi-answer` on DuReader, which has several passages and references, with one part added at a time.

A fifth of the training file chooses the epoch, and the scores are on the other file.

    python benchmarks/multi_answer.py data/dureader/train.json data/dureader/dev.json runs/multi-answer
"""

import argparse
import time
from itertools import accumulate
from operator import or_
from pathlib import Path

import mrctools
from mrctools.views.progress import progress_bar

# Each keeps the changes of those before it.
STEPS = {
    "single": {"loss": "single", "passage_weight": 0, "risk_weight": 0},
    "wavg": {"loss": "wavg"},
    "selection": {"passage_weight": 5},
    "risk": {"risk_weight": 10},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("folder", type=Path, help="for the models; those already there are kept")
    parser.add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()

    parts = mrctools.split(given.train, ratio="8:2:0").parts
    test = [record for record in mrctools.load(given.test) if record.answers]
    before = None
    for name, settings in zip(STEPS, accumulate(STEPS.values(), or_), strict=True):
        model = given.folder / name
        if not model.exists():
            started = time.process_time()
            with progress_bar(name) as progress:
                options = {"preset": "cpu", "settings": settings, "seeds": given.seeds, "progress": progress}
                mrctools.train(
                    parts["train"], parts["dev"], model, reader="multi-answer", resume=True, **options
                )
            print(f"{name}: trained in {time.process_time() - started:.0f} CPU seconds")
        runs = [mrctools.predict(each, test).predictions for each in sorted(model.glob("seed-*")) or [model]]
        print(name, [mrctools.score(run, test).metrics["rouge_l"] for run in runs], flush=True)
        if before:
            print(
                "over the row before:", mrctools.compare(before, runs, test).to_dict()["metrics"]["rouge_l"]
            )
        before = runs
    lead = [mrctools.Prediction(record.id, record.passages[0].text[:200]) for record in test]
    print("the first 200 characters", mrctools.score(lead, test).metrics["rouge_l"])


if __name__ == "__main__":
    main()
