"""Questions a second: our loop against a plain float32 loop that pads to 512, on the same encoder.

Every row trains all of the encoder's layers and truncates at 512 tokens. Times include tokenising. They are
CPU seconds, or elapsed seconds on a GPU. The rows take turns, so that a busy machine slows them alike.

    python benchmarks/throughput.py data/cail2020/train.json
"""

import argparse
import random
import time
from collections import Counter
from pathlib import Path

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

import mrctools
from mrctools.progress import Progress
from mrctools.readers.base import TrainingRun
from mrctools.readers.neural.encoder.loading import load_encoder
from mrctools.readers.neural.hardware import default_device
from mrctools.readers.neural.loop import Loop
from mrctools.readers.neural.schedule import plan_epoch
from mrctools.readers.neural.settings import NeuralSettings
from mrctools.readers.registry import find_reader

DEVICE = default_device()


def clock():
    if DEVICE.type == "cpu":
        return time.process_time()
    torch.accelerator.synchronize()
    return time.perf_counter()


class Plain:
    """The usual script. Its targets are constants, and it decodes by arg-max: both flatter it."""

    def __init__(self, encoder, layers, batch_size):
        self.batch_size = batch_size
        self.encoder, self.tokenizer, _ = load_encoder(encoder, NeuralSettings(layers=layers), weights=True)
        self.heads = torch.nn.Linear(self.encoder.config.hidden_size, 7).to(DEVICE)
        self.encoder.to(DEVICE)
        self.optimizer = torch.optim.AdamW([*self.encoder.parameters(), *self.heads.parameters()], 2e-5)

    def logits(self, records):
        for start in range(0, len(records), self.batch_size):
            batch = records[start : start + self.batch_size]
            pairs = [(record.question, "".join(p.text for p in record.passages)) for record in batch]
            inputs = self.tokenizer(
                pairs, padding="max_length", truncation=True, max_length=512, return_tensors="pt"
            )
            yield self.heads(self.encoder(**inputs.to(DEVICE))[0])

    def train(self, records):
        self.encoder.train()
        for logits in self.logits(records):
            target, evidence = logits.new_ones(len(logits), dtype=torch.long), logits[..., 2]
            loss = sum(cross_entropy(x, target) for x in (logits[..., 0], logits[..., 1], logits[:, 0, 3:]))
            (loss + binary_cross_entropy_with_logits(evidence, torch.zeros_like(evidence))).backward()
            self.optimizer.step()
            self.optimizer.zero_grad()

    @torch.no_grad()
    def predict(self, records):
        self.encoder.eval()
        return [logits.argmax(1) for logits in self.logits(records)]


class Ours:
    def __init__(self, name, encoder, layers, batch_size, **changes):
        reader_class = find_reader(name)
        self.settings = reader_class.Settings(layers=layers, batch_size=batch_size, windows=False, **changes)
        self.model = reader_class(self.settings).new_model()
        self.model.make(encoder, seed=0)
        unused = {"scratch": Path(), "shared": Path(), "score": None, "objective": "", "log": None}
        self.loop = Loop(self.model.network, self.settings, TrainingRun(seed=0, watcher=Progress(), **unused))
        self.predict = self.model.predict

    def train(self, records):
        windows = [window for record in records for window in self.model.labelled(record, True)]
        lengths = [len(window.tokens) for window in windows]
        for step in plan_epoch(range(len(windows)), lengths, self.settings, [0], processes=1):
            self.loop.step([self.model.collate([windows[n] for n in batch]) for batch in step], factor=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data")
    parser.add_argument("--encoder", default="google-bert/bert-base-chinese")
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--batch-size", type=int, default=4)
    parser.add_argument("--questions", type=int, default=32, help="in each round")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", choices=["train", "predict"])
    given = parser.parse_args()

    records = mrctools.load(given.data)
    shape = (given.encoder, given.layers, given.batch_size)
    loops = {
        "plain": Plain(*shape),
        "baseline": Ours("baseline", *shape),
        "baseline, attention_dropout=false": Ours("baseline", *shape, attention_dropout=False),
        "fetsf, attention_dropout=false": Ours("fetsf", *shape, attention_dropout=False),
    }
    seconds = Counter()
    for number in range(given.rounds + 1):
        # Round 0 only warms up.
        sample = random.Random(number).sample(records, given.questions if number else given.batch_size)
        for name, loop in loops.items():
            for task in [given.only] if given.only else ["train", "predict"]:
                started = clock()
                getattr(loop, task)(sample)
                seconds[name, task] += (clock() - started) * bool(number)
    for (name, task), spent in seconds.items():
        speed = given.rounds * given.questions / spent
        print(f"{name:36}{task:8}{speed:7.2f} questions a second{seconds['plain', task] / spent:6.2f}x")


if __name__ == "__main__":
    main()
