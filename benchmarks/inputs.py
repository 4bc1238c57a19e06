"""Large inputs for the benchmarks, built from the data folder."""

import gzip
import json
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import mrctools


def _read(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))


def _write_array(path: Path, items: Iterator[object], escaped: bool) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, item in enumerate(items):
            file.write(("," if number else "[") + json.dumps(item, ensure_ascii=escaped))
        file.write("]")


def hotpotqa(data: Path, work: Path, size: int) -> tuple[Path, Path]:
    """Predictions and gold: the distractor questions repeated under new ids, ASCII-escaped as officially."""
    pred, gold = work / f"hotpotqa_{size}_pred.json", work / f"hotpotqa_{size}.json"
    if pred.exists():
        return pred, gold
    items, system = _read(data / "hotpotqa/distractor.json"), _read(data / "hotpotqa/pred_player.json")
    predicted: dict[str, dict[str, object]] = {"answer": {}, "sp": {}}

    def copies() -> Iterator[object]:
        for number, item in enumerate(islice(cycle(items), size)):
            id = f"{number:024x}"
            # A mark makes each copy's context and answers its own, so that no cache or grouping is flattered.
            mark = f" x{chr(97 + number // len(items) % 26)}{chr(97 + number // len(items) // 26)}"
            texts = item["answer"], system["answer"][item["_id"]]
            answer, guess = (text if text in ("yes", "no") else text + mark for text in texts)
            predicted["answer"][id], predicted["sp"][id] = guess, system["sp"][item["_id"]]
            context = [[title, sentences.copy()] for title, sentences in item["context"]]
            title, index = item["supporting_facts"][0]
            dict(context)[title][index] += f" {answer}, {guess},{mark}."
            yield item | {"_id": id, "answer": answer, "context": context}

    _write_array(gold, copies(), escaped=True)
    pred.write_text(json.dumps(predicted))
    return pred, gold


def cmrc2018(data: Path, work: Path) -> Path:
    """Unpacked, as the official script needs it."""
    path = work / "cmrc2018.json"
    path.write_bytes(gzip.decompress((data / "cmrc2018/trial.json.gz").read_bytes()))
    return path


def converted(gold: Path, work: Path) -> Path:
    path = work / f"{gold.parent.name}_{gold.stem}.jsonl"
    if not path.exists():
        mrctools.convert(gold, path)
    return path


def cail2020(data: Path, work: Path, times: int) -> Path:
    """CAIL2020 several times over. Each copy has other Han characters, so copies are not twins."""
    path = work / f"cail2020_x{times}.json"
    if not path.exists():
        text = json.dumps(_read(data / "cail2020/train.json"), ensure_ascii=False)

        def copy(number: int) -> Iterator[object]:
            shifted = text.translate({0x4E00 + i: 0x4E00 + (i + number) % 20902 for i in range(20902)})
            return (item | {"_id": f"{number}-{item['_id']}"} for item in json.loads(shifted))

        _write_array(path, (item for number in range(times) for item in copy(number)), escaped=False)
    return path
