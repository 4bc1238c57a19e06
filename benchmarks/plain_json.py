"""The peer of `convert` and `split`: what one writes in ten minutes with the json module.

python benchmarks/plain_json.py convert|split HOTPOTQA_FILE OUTPUT
"""

import hashlib
import json
import random
import sys
from pathlib import Path
from typing import Any


def record_of(item: dict[str, Any]) -> dict[str, Any]:
    passages = [{"title": title, "sentences": sentences} for title, sentences in item["context"]]
    texts = ["".join(passage["sentences"]) for passage in passages]
    titles = {passage["title"]: number for number, passage in enumerate(passages)}
    starts = ((number, text.find(item["answer"])) for number, text in enumerate(texts))
    return {
        "id": str(item["_id"]),
        "group": hashlib.sha1("".join(sorted(texts)).encode()).hexdigest(),
        "question": item["question"],
        "passages": passages,
        "answer": item["answer"],
        "span": next((found for found in starts if found[1] >= 0), None),
        "evidence": [(title, index, titles.get(title)) for title, index in item["supporting_facts"]],
    }


def write(path: Path, records: list[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def main(job: str, source: str, output: str) -> None:
    with open(source, encoding="utf-8") as file:
        records = list(map(record_of, json.load(file)))
    if job == "convert":
        write(Path(output), records)
        return
    groups = sorted({record["group"] for record in records})
    random.Random(0).shuffle(groups)
    parts = {group: ("train", "train", "train", "dev", "test")[i % 5] for i, group in enumerate(groups)}
    Path(output).mkdir(exist_ok=True)
    for name in ("train", "dev", "test"):
        write(Path(output, f"{name}.jsonl"), [r for r in records if parts[r["group"]] == name])


if __name__ == "__main__":
    main(*sys.argv[1:])
