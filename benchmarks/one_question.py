"""A trained model's confidence on a test file, and the time that it takes to answer one question.

The times are CPU seconds on judgments cut to 600 characters, each new to the model and to every cache.

    python benchmarks/one_question.py model/ splits/test.jsonl
"""

import argparse
import os
import time
from statistics import median, quantiles

import mrctools
from mrctools.scoring.calibration import confidence_scores

LENGTH = 600


def confidence_figures(folder, test):
    model = mrctools.load_model(folder)
    predictions = model.predict(test).predictions
    score = mrctools.score(predictions, test)
    print(
        {name: round(score.metrics[name], 2) for name in ("f1", "sp_f1", "joint_f1")},
        score.intervals["joint_f1"],
    )
    f1 = [row["f1"] / 100 for row in score.per_question()]
    confidences = {
        "calibrated": [each.confidence for each in predictions],
        "the reader's own": [
            each.confidence for each in model.reader.predict([r.unlabelled() for r in test])
        ],
        "always dev's F1": [model.manifest.dev_scores["f1"] / 100] * len(test),
    }
    for name, values in confidences.items():
        print(f"{name}: {confidence_scores('f1', values, f1)}")


def latency(folder, test, count):
    os.environ.pop("MRCTOOLS_CACHE", None)
    texts = {record.passages[0].text[:LENGTH]: record.question for record in test}
    first, *asked = [(question, text) for text, question in texts.items() if len(text) == LENGTH][: count + 1]
    started = time.process_time()
    model = mrctools.load_model(folder)
    model.ask(*first)
    print(f"{len(asked)} questions. Loading and one more: {time.process_time() - started:.2f} s")
    for name, ask in (("loaded once", model.ask), ("loaded each time", lambda *a: mrctools.ask(folder, *a))):
        seconds = []
        for question, text in asked:
            started = time.process_time()
            ask(question, text)
            seconds.append(time.process_time() - started)
        slow = quantiles(seconds, n=20)[-1]
        print(f"{name}: median {1000 * median(seconds):.1f} ms, 95% within {1000 * slow:.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("test")
    parser.add_argument("--only", choices=["latency", "confidence"])
    parser.add_argument("--questions", type=int, default=40, help="to time")
    given = parser.parse_args()

    test = mrctools.load(given.test)
    cache = {key: value for key, value in os.environ.items() if key == "MRCTOOLS_CACHE"}
    if given.only != "confidence":
        latency(given.model, test, given.questions)
    if given.only != "latency":
        os.environ |= cache
        confidence_figures(given.model, test)


if __name__ == "__main__":
    main()
