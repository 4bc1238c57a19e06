"""`scr` on two invented two-hop tasks, beside a rule that follows shared words.

python benchmarks/scr.py
"""

import tempfile
import time
from pathlib import Path

from two_hops import workplaces

import mrctools

SYSTEMS = {
    "scr": {},
    "scr without our additions": {"follow_overlap": False, "every_hop": False},
}
TASKS = {"shared names": False, "aliases": True}


def by_overlap(record):
    """Twice, go to an unread fact that holds the last word, and take that fact's own last word."""
    facts, word = (
        [passage.text.rstrip(".").split() for passage in record.passages],
        record.question.split()[-1],
    )
    for _ in range(2):
        fact = max(facts, key=lambda words: word in words)
        facts.remove(fact)
        word = fact[-1]
    return mrctools.Prediction(record.id, word if word in record.candidates else record.candidates[0])


def main():
    for task, aliases in TASKS.items():
        train, dev, test = (workplaces(n, seed, aliases=aliases) for seed, n in enumerate([5000, 300, 1000]))
        accuracy = mrctools.score(list(map(by_overlap, test)), test).metrics["accuracy"]
        print(f"{task}, the overlap rule: accuracy {accuracy:.1f}", flush=True)
        for name, settings in SYSTEMS.items():
            with tempfile.TemporaryDirectory() as folder:
                started, model = time.process_time(), Path(folder, "model")
                mrctools.train(
                    train, dev, model, reader="scr", preset="cpu", settings={"epochs": 4} | settings
                )
                seconds = time.process_time() - started
                predictions = mrctools.predict(model, test).predictions
            accuracy = mrctools.score(predictions, test).metrics["accuracy"]
            print(f"{task}, {name}: accuracy {accuracy:.1f}, {seconds:.0f} CPU seconds", flush=True)


if __name__ == "__main__":
    main()
