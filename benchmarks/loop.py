"""Time `score` in a training loop, with the gold loaded, beside the official script's functions.

python benchmarks/loop.py GOLD PRED OFFICIAL_SCRIPT

For CAIL2020 and HotpotQA. The wrong answers end in another letter each round, so that no cache holds them.
"""

import json
import runpy
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

import mrctools


def official_joint_f1(script: dict[str, Any], predicted: dict[str, Any], gold: list[dict[str, Any]]) -> float:
    totals: dict[str, float] = defaultdict(float)
    for item in gold:
        id = str(item["_id"])
        _, precision, recall = script["update_answer"](totals, predicted["answer"][id], item["answer"])
        _, sp_precision, sp_recall = script["update_sp"](
            totals, predicted["sp"][id], item["supporting_facts"]
        )
        precision, recall = precision * sp_precision, recall * sp_recall
        totals["joint_f1"] += 2 * precision * recall / (precision + recall or 1)
    return 100 * totals["joint_f1"] / len(gold)


def main(gold_path: str, pred_path: str, script_path: str) -> None:
    script = runpy.run_path(script_path)
    items, given = (json.loads(Path(path).read_bytes()) for path in (gold_path, pred_path))
    gold, ids = mrctools.load_gold(gold_path), [str(item["_id"]) for item in items]
    facts = {id: given["sp"].get(id, []) for id in ids}
    times: dict[str, list[float]] = defaultdict(list)
    for letter in "bcdefghijkl":
        texts = zip(ids, items, (given["answer"].get(id, "") for id in ids), strict=True)
        answers = {id: text + letter * (text != item["answer"]) for id, item, text in texts}
        objects = [mrctools.Prediction(id, answers[id], [mrctools.Fact(*f) for f in facts[id]]) for id in ids]
        started = time.perf_counter()
        ours = mrctools.score(objects, gold).metrics["joint_f1"]
        between = time.perf_counter()
        theirs = official_joint_f1(script, {"answer": answers, "sp": facts}, items)
        times["ours"].append(between - started)
        times["official"].append(time.perf_counter() - between)
        assert abs(ours - theirs) < 1e-9
    ours, theirs = map(median, times.values())
    print(f"ours {ours:.3f} s, official {theirs:.3f} s, {theirs / ours:.1f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
