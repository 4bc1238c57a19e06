"""Fit the weights of `extract --method ranked` and `label --method question`. Needs the `train` extra.

    python benchmarks/fit_ranked.py DATA_FOLDER [OUTPUT]

Only the train parts of `mrctools split`, with its default seed, are used. Half of the questions are
also asked of their passage among others, so that the weights hold for long documents.
"""

import json
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from long_judgments import LAYOUTS, lengthened
from torch import nn

import mrctools
from mrctools.prepare.ranking.passage_features import pair_signals
from mrctools.prepare.ranking.relevance import FOLDS, features, fold_of

CHINESE = ("cail2020/train.json", "cjrc/dev.json")
ENGLISH = ("hotpotqa/distractor.json", "squad/dev_v1.json")
PAIRS = "hotpotqa/distractor.json"

HIDDEN, WINDOWS = 12, (1, 5, 5)
EPOCHS, BATCH, PEAK_RATE, DECAY = 12, 48, 0.015, 0.2
PAIR_DECAY = 0.1
LENGTHS = (2_000, 4_000, 10_000)
GAP = max(WINDOWS) // 2


def part(folder, name, which, seed=0):
    return mrctools.split(Path(folder, name), seed=seed).parts[which].records


def short_and_long_examples(records):
    single = [record for record in records if len(record.passages) == 1]
    long = lengthened(single, LENGTHS, [*LAYOUTS, None])
    # A long example has many more sentences, so a short one counts twice.
    return 2 * sentence_examples(records) + sentence_examples(islice(long, 0, None, 2))


def sentence_examples(records):
    """(fold, features, is evidence) for each passage that holds evidence."""
    examples = []
    for record in records:
        for number, passage in enumerate(record.passages):
            cited = [fact.sentence for fact in record.evidence or () if fact.passage == number]
            if cited:
                values = features(record.question, passage.sentences, record.chinese).astype(np.float16)
                examples.append((fold_of(record.question), values, np.isin(np.arange(len(values)), cited)))
    return examples


def pack(examples):
    """Passages end to end, with a gap of zeros between them: signals [S, L], then labels and mask [L]."""
    rows = [np.pad(np.column_stack([x, y, np.ones(len(y))]), ((0, GAP), (0, 0))) for x, y in examples]
    columns = torch.tensor(np.vstack(rows).T, dtype=torch.float32)
    return columns[:-2], columns[-2], columns[-1]


def fit_sentences(examples):
    """One network's layers, as `relevance.Weights` reads them."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    order = np.random.default_rng(0).permutation(len(examples))
    batches = [pack([examples[i] for i in order[at : at + BATCH]]) for at in range(0, len(order), BATCH)]
    sizes = [len(batches[0][0]), *[HIDDEN] * (len(WINDOWS) - 1), 1]
    layers = nn.ModuleList(nn.Conv1d(*sizes[i : i + 2], w, padding="same") for i, w in enumerate(WINDOWS))
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, PEAK_RATE, total_steps=EPOCHS * len(batches))
    for _ in range(EPOCHS):
        for index in torch.randperm(len(batches)):
            values, labels, mask = batches[index]
            for layer in layers[:-1]:
                values = layer(values).relu() * mask
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(layers[-1](values)[0], labels, mask).backward()
            optimiser.step()
            schedule.step()
    return [(plain(layer.weight.permute(2, 1, 0)), plain(layer.bias)) for layer in layers]


def fit_pairs(records):
    """A softmax over ordered pairs, in which either order of the two gold passages is right."""
    tables, golds = [], []
    for record in records:
        gold = {fact.passage for fact in record.evidence}
        if len(record.passages) == 10 and len(gold) == 2:
            anchors, values = pair_signals(record.question, record.passages, record.chinese)
            pairs = [(row, b) for row, a in enumerate(anchors) for b in range(10) if a != b]
            tables.append([values[pair] for pair in pairs])
            golds.append([{anchors[row], b} == gold for row, b in pairs])
    values, right = torch.tensor(np.array(tables)), torch.tensor(golds)
    weights = torch.zeros(values.shape[-1], dtype=values.dtype, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=500, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        likelihood = (values @ weights).log_softmax(1).masked_fill(~right, -torch.inf).logsumexp(1)
        total = PAIR_DECAY * weights.square().sum() - likelihood.sum()
        total.backward()
        return total

    optimiser.step(loss)
    return plain(weights)


def plain(tensor):
    return tensor.detach().double().numpy().round(3)


def fit(folder, seed=0):
    """The content of weights.json."""
    paired = part(folder, PAIRS, "train", seed)
    stored = [
        {"pairs": fit_pairs([r for r in paired if fold_of(r.question) != n]).tolist()} for n in range(FOLDS)
    ]
    for language, names in (("chinese", CHINESE), ("english", ENGLISH)):
        examples = short_and_long_examples([r for name in names for r in part(folder, name, "train", seed)])
        for fold, own in enumerate(stored):
            layers = fit_sentences([example for number, *example in examples if number != fold])
            own[language] = [{"kernel": kernel.tolist(), "bias": bias.tolist()} for kernel, bias in layers]
    return json.dumps(stored, separators=(",", ":")).encode() + b"\n"


def main(folder, output=Path(mrctools.__file__).parent / "prepare" / "ranking" / "weights.json"):
    Path(output).write_bytes(fit(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
