"""`scr` on an invented two-hop task, with six hops and with one.

python benchmarks/scr.py
"""

import tempfile
import time
from pathlib import Path
from statistics import fmean

from two_hops import workplaces

import mrctools

SYSTEMS = {
    "six hops": {},
    "one hop": {"hops": 1},
    # How much the network's way of starting solves by itself.
    "six hops, untrained": {"epochs": 1, "learning_rate": 1e-12, "head_learning_rate": 1e-12},
}


def follows_the_chain(record, prediction):
    """Whether the first two sentences of the path are the person's firm, then that firm's town."""
    path = [record.passages[fact.passage].text for fact in prediction.evidence]
    person, town = record.question.split()[-1], record.answer.text
    return len(path) > 1 and path[0].startswith(f"{person} ") and path[1].endswith(f" {town}.")


def main():
    train, dev, test = workplaces(5000), workplaces(300, seed=1), workplaces(1000, seed=2)
    for name, settings in SYSTEMS.items():
        with tempfile.TemporaryDirectory() as folder:
            started, model = time.process_time(), Path(folder, "model")
            mrctools.train(train, dev, model, reader="scr", preset="cpu", settings={"epochs": 4} | settings)
            seconds = time.process_time() - started
            predictions = mrctools.predict(model, test).predictions
        accuracy = mrctools.score(predictions, test).metrics["accuracy"]
        chains = 100 * fmean(map(follows_the_chain, test, predictions))
        print(
            f"{name}: accuracy {accuracy:.1f}, right path {chains:.1f}%, {seconds:.0f} CPU seconds",
            flush=True,
        )


if __name__ == "__main__":
    main()
