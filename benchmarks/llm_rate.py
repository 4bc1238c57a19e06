"""The reader llm against a mock that answers from the gold: its request rate, and the scores that it loses.

python benchmarks/llm_rate.py data/cail2020/train.json data/hotpotqa/distractor.json
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mock_llm import GoldModel, serving

import mrctools

# The simplest alternative: the openai package in a pool of threads, on the same requests.
PLAIN = """
import json, sys, openai
from concurrent.futures import ThreadPoolExecutor
client = openai.OpenAI(base_url=sys.argv[2], api_key="none")
bodies = [json.loads(line)["body"] for line in open(sys.argv[1], encoding="utf-8")]
with ThreadPoolExecutor(int(sys.argv[3])) as pool:
    list(pool.map(lambda body: client.chat.completions.create(**body), bodies))
"""


def timed(name, command, server, ideal):
    server.arrivals.clear()
    start = time.monotonic()
    subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)
    whole, sending = time.monotonic() - start, server.last_reply - min(server.arrivals)
    count = len(server.arrivals)
    print(
        f"  {name}: {count / sending:.1f} requests a second, {count / sending / ideal:.1%} of the ideal; "
        f"the whole command takes {whole:.1f} s, {count / whole / ideal:.1%}"
    )


def measure(path, delay, concurrency, folder):
    records, ideal = mrctools.load(path), concurrency / delay
    output, batch = folder / "pred.jsonl", folder / "batch.jsonl"
    print(f"{path}: {len(records):,} questions")
    with serving(GoldModel(records), delay) as server:
        command = ["-m", "mrctools", "predict", path, "-o", output, "--reader", "llm", "--set", "model=gold"]
        command += ["--set", f"base_url={server.url}", "--set", f"concurrency={concurrency}"]
        timed("mrctools", command, server, ideal)
        mrctools.prompt(path, batch, model="gold")
        timed("threads ", ["-c", PLAIN, batch, server.url, concurrency], server, ideal)
    gold = [
        mrctools.Prediction(r.id, "" if r.answer.type == "unanswerable" else r.answer.text, r.evidence)
        for r in records
    ]
    for name, predictions in (("the mock", output), ("the gold", gold)):
        metrics = mrctools.score(predictions, path).metrics
        print(f"  {name}:", *(f"{key} {metrics[key]:.3f}" for key in ("f1", "sp_f1", "joint_f1")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--delay", type=float, default=0.2)
    parser.add_argument("--concurrency", type=int, default=32)
    arguments = parser.parse_args()
    for file in arguments.files:
        with tempfile.TemporaryDirectory() as name:
            measure(file, arguments.delay, arguments.concurrency, Path(name))
