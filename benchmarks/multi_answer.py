"""`multi-answer` on a 6:2:2 split of CJRC dev: the single-answer loss against wavg with risk training.

python benchmarks/multi_answer.py data/cjrc/dev.json runs/multi-answer
"""

import argparse
import time
from pathlib import Path

import mrctools
from mrctools.views.progress import progress_bar

SYSTEMS = {"single": {"loss": "single", "risk_epochs": 0}, "wavg-risk": {"loss": "wavg"}}
SHARED = {"max_answer": 80}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data")
    parser.add_argument("folder", type=Path, help="for the models; those already there are kept")
    parser.add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()

    train, dev, test = (part.records for part in mrctools.split(given.data).parts.values())
    files = {name: [] for name in SYSTEMS}
    for seed in range(given.seeds):
        for name, settings in SYSTEMS.items():
            model, file = given.folder / f"{name}-{seed}", given.folder / f"{name}-{seed}.json"
            if not model.exists():
                started = time.process_time()
                with progress_bar(name) as progress:
                    options = {
                        "preset": "cpu",
                        "settings": SHARED | settings,
                        "seed": seed,
                        "progress": progress,
                    }
                    mrctools.train(train, dev, model, reader="multi-answer", resume=True, **options)
                print(f"{model.name}: trained in {time.process_time() - started:.0f} CPU seconds", flush=True)
            mrctools.predict(model, test, file)
            files[name].append(file)
    print(
        "F1 by seed:",
        {name: [mrctools.score(f, test).metrics["f1"] for f in own] for name, own in files.items()},
    )
    for metric, row in mrctools.compare(*files.values(), test).to_dict()["metrics"].items():
        print(metric, row)


if __name__ == "__main__":
    main()
