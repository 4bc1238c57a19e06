"""Time `score` on MS MARCO's sample and on generated TriviaQA questions, beside the official scripts.

python benchmarks/web_sets.py DATA WORK --msmarco 'python ms_marco_eval.py {gold} {pred}'
"""

import argparse
import gzip
import json
import random
import shlex
from pathlib import Path

from speed import Task, measure

from mrctools.text.answers import triviaqa_normalised
from mrctools.views.table import show

# The sizes of TriviaQA's dev sets: questions, and documents a question.
TRIVIAQA = {"Wikipedia": (7993, 2), "Web": (9951, 7)}
ALIASES = 14


def msmarco(data, work):
    """The official script refuses a candidate for a question that has no reference."""
    lines = [
        gzip.decompress((data / f"msmarco/{name}.jsonl.gz").read_bytes()).splitlines()
        for name in ("pred_first_sentence", "dev_references")
    ]
    labelled = {row["query_id"] for row in map(json.loads, lines[1]) if row["answers"]}
    paths = work / "msmarco_pred.jsonl", work / "msmarco.jsonl"
    for path, own in zip(paths, lines, strict=True):
        path.write_bytes(b"".join(line + b"\n" for line in own if json.loads(line)["query_id"] in labelled))
    return paths


def triviaqa(domain, work):
    """Invented names. Half of the predictions are an alias, and the others share a word with one."""
    draw, (questions, documents) = random.Random(0), TRIVIAQA[domain]
    words = ["".join(draw.choices("aeioubdfgklmnprst", k=draw.randint(3, 9))).title() for _ in range(50_000)]
    items, run = [], {}
    for number in range(questions):
        name, id = draw.choice(words), f"q_{number}"
        aliases = [" ".join([name, *draw.sample(words, draw.randint(1, 2))]) for _ in range(ALIASES)]
        normalised = list(map(triviaqa_normalised, aliases))
        pages = [{"Filename": f"{number}_{page}.txt", "Title": name} for page in range(documents)]
        answer = {"Value": aliases[0], "Aliases": aliases, "NormalizedAliases": normalised}
        question = " ".join(draw.sample(words, 14))
        items.append({"QuestionId": id, "Question": question, "Answer": answer, "EntityPages": pages})
        for key in [f"{id}--{page['Filename']}" for page in pages] if domain == "Web" else [id]:
            run[key] = draw.choice(aliases) if draw.random() < 0.5 else f"the {name} {draw.choice(words)}"
    pred, gold = work / f"triviaqa_{domain}_pred.json", work / f"triviaqa_{domain}.json"
    pred.write_text(json.dumps(run))
    gold.write_text(json.dumps({"Data": items, "Domain": domain, "VerifiedEval": False, "Version": 1.0}))
    return pred, gold


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    for name in ("msmarco", "triviaqa"):
        parser.add_argument(
            f"--{name}", metavar="COMMAND", help="the official script; without it, skip the set"
        )
    given = parser.parse_args()
    given.work.mkdir(exist_ok=True)
    jobs = [("MS MARCO sample", given.msmarco, *msmarco(given.data, given.work))] if given.msmarco else []
    for domain in TRIVIAQA if given.triviaqa else ():
        jobs.append((f"TriviaQA {domain}", given.triviaqa, *triviaqa(domain, given.work)))
    print("Work | Command, s | Peer, s | Ratio | Peak, MB | Peer's peak, MB")
    for name, command, pred, gold in jobs:
        peer = [word.format(pred=pred, gold=gold) for word in shlex.split(command)]
        row = measure(Task(name, ["score", pred, gold], peer=peer), given.work, budget=4)
        print(" | ".join(map(show, row[:2] + row[3:])), flush=True)


if __name__ == "__main__":
    main()
