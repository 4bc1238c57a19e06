"""`th-net` against `baseline` on whole SQuAD articles, split by article.

Both learn from the same questions, each with its own paragraph and the one most like the question. Times are
CPU seconds, tokenising included, and the rows take turns so that a busy machine slows them alike.

    python benchmarks/th_net.py data/squad/dev_v1.json runs/th-net
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from pathlib import Path

from msgspec.structs import replace

import mrctools
from mrctools.prepare.extract.extractor import best_first
from mrctools.prepare.extract.tfidf import cosines, vectors
from mrctools.views.progress import progress_bar

QUESTIONS = {"train": 2000, "dev": 80, "test": 200}
PARAGRAPHS = {"train": 2, "dev": 6}
ALL = 1000
SHARED = {
    "encoder": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "epochs": 1,
    "learning_rate": 1e-4,
    "head_learning_rate": 1e-3,
    "attention_dropout": False,
    "max_length": 192,
    "overlap": 32,
    "max_answer": 30,
    "max_passages": ALL,
    "evidence_weight": 1,
}
OWN = {
    "baseline": {"batch_size": 10},
    "th-net": {"batch_size": 4, "selector_layers": 2, "train_segments": 2},
}
ROWS = {
    "baseline, all windows": ("baseline", {"batch_size": 16}),
    "th-net, all windows": ("th-net", {"segments": 4}),
}
# One trained model, with a part left out of the answer's score.
PRUNED = {"segments": 4, "max_passages": 10, "content_weight": 1}
ABLATIONS = {
    "th-net": ("th-net", PRUNED),
    "without the verifier": ("th-net", PRUNED | {"verifier_weight": 0}),
    "without the content branch": ("th-net", PRUNED | {"content_weight": 0}),
}
TURN = 20


def narrowed(record, paragraphs):
    """Without titles; and if `paragraphs` is set, on its own paragraph and those most like the question."""
    article, own = record.passages, record.answer.spans[0].passage
    kept = range(len(article))
    if paragraphs:
        question, *texts = vectors(record.question, [passage.text for passage in article], chinese=False)
        others = [number for number in best_first(cosines(question, texts)) if number != own]
        kept = sorted([own, *others[: paragraphs - 1]])
    place = kept.index(own)
    answers = [
        replace(each, spans=[replace(span, passage=place) for span in each.spans], evidence=None)
        for each in record.answers
    ]
    return replace(
        record,
        passages=[replace(article[number], title="") for number in kept],
        answers=answers,
        evidence=None,
        evidence_source=None,
        extra="{}",
    )


def parts_of(data, questions):
    for name, part in mrctools.split(data, group_by="title").parts.items():
        records = mrctools.convert(part.records, whole_article=True).records
        articles = len({record.group for record in records})
        # The intervals are clustered by paragraph, since ten articles are too few groups.
        records = [replace(whole, group=own.group) for whole, own in zip(records, part.records, strict=True)]
        sample = random.Random(0).sample(records, questions[name])
        sample.sort(key=lambda record: record.passages[0].title)
        print(f"{name}: {len(sample)} questions on {articles} articles")
        yield [narrowed(record, PARAGRAPHS.get(name)) for record in sample]


def race(folder, test, rows):
    readers = {
        row: mrctools.load_model(folder / name, settings=changes) for row, (name, changes) in rows.items()
    }
    seconds, predictions = Counter(), defaultdict(list)
    for start in range(0, len(test), TURN):
        for row, reader in readers.items():
            started = time.process_time()
            predictions[row] += reader.predict(test[start : start + TURN]).predictions
            seconds[row] += time.process_time() - started
    first = next(iter(rows))
    for row, given in predictions.items():
        scores = mrctools.score(given, test).metrics
        gain = mrctools.compare(predictions[first], given, test).to_dict()["metrics"]["f1"]
        speed = f"{len(test) / seconds[row]:.2f} questions a second, {seconds[first] / seconds[row]:.2f}x"
        print(f"{row}: EM {scores['em']:.1f}, F1 {scores['f1']:.1f}, {speed}; {gain}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data")
    parser.add_argument("folder", type=Path, help="for the models; those already there are kept")
    parser.add_argument("--only-train", choices=OWN)
    parser.add_argument("--ablate", action="store_true", help="th-net with and without its parts")
    parser.add_argument("--questions", type=int, default=QUESTIONS["train"], help="for training")
    given = parser.parse_args()

    train, dev, test = parts_of(given.data, QUESTIONS | {"train": given.questions})
    rows = ABLATIONS if given.ablate else ROWS
    for name in [given.only_train] if given.only_train else dict(rows.values()):
        if not (given.folder / name).exists():
            started = time.process_time()
            with progress_bar(name) as progress:
                options = {"preset": "gpu", "settings": SHARED | OWN[name], "progress": progress}
                mrctools.train(train, dev, given.folder / name, reader=name, resume=True, **options)
            print(f"{name}: trained in {time.process_time() - started:.0f} CPU seconds", flush=True)
    if not given.only_train:
        race(given.folder, test, rows)


if __name__ == "__main__":
    main()
