import json

import pytest
from web_questions import marco_items, write_trivia

import mrctools


@pytest.mark.parametrize("kind", ["msmarco", "Wikipedia", "Web"])
def test_every_command_takes_it_and_conversion_changes_no_score(cli, save, tmp_path, kind):
    gold = save("dev.jsonl", marco_items()) if kind == "msmarco" else write_trivia(tmp_path, kind)
    format = kind if kind == "msmarco" else "triviaqa"

    def scores(run, gold):
        return json.loads(cli("score", run, gold, "--json").stdout) | {"warnings": None}

    cli("convert", gold, "-o", "ours.jsonl")
    for data in (gold, "ours.jsonl"):
        assert json.loads(cli("check", data, "--json").stdout)["passed"]
    cli("stats", gold)
    cli("label", gold, "-o", "labelled.jsonl")
    cli("prompt", gold, "-o", "batch.jsonl", "--model", "m")
    cli("extract", gold, "-o", "short.jsonl", "--max-length", "6")
    cli("convert", "short.jsonl", "-o", "short.json", "--to", format)
    assert [[p.text for p in r.passages] for r in mrctools.convert("short.json").records] == [
        [p.text for p in r.passages] for r in mrctools.load("short.jsonl")
    ]
    cli("split", gold, "-o", "parts", "--to", format)
    train, dev, test = (next(tmp_path.glob(f"parts/{name}.*")) for name in ("train", "dev", "test"))
    cli("check", train, dev, test)
    cli("train", train, "--dev", dev, "-o", "model", "--reader", "lexical")
    cli("predict", "model", gold, "-o", "own.jsonl")
    cli("predict", "model", gold, "-o", "official.json", "--to", format)
    result = scores("official.json", gold)
    assert (
        result
        == scores("official.json", "ours.jsonl")
        == scores("official.json", "short.jsonl") | {name: result[name] for name in ("slices",)}
    )
    main = "rouge_l" if kind == "msmarco" else "f1"
    assert result["metrics"][main] == scores("own.jsonl", gold)["metrics"][main] > 0
    save("plain.json", {record.id: "Dunby" for record in mrctools.load("ours.jsonl")})
    cli("score", "own.jsonl", gold, "--html", "score.html")
    cli("compare", "-a", "plain.json", "-b", "official.json", gold, "--html", "compare.html")
    cli("leaderboard", "plain.json", "official.json", gold, "--html", "board.html")
    cli(
        "gate",
        "official.json",
        gold,
        "--min",
        f"{main}=2",
        "--baseline",
        "own.jsonl",
        "--max-drop",
        f"{main}=0",
    )
    cli(
        "gate",
        "official.json",
        gold,
        "--min",
        "contains=100.0",
        code=int(result["metrics"]["contains"] < 100),
    )
