"""`pretrained` against a plain transformers loop on the same checkpoint and the same sample.

The plain loop takes one question at a time in float32, with no padding beyond its own longest window. Times
are CPU seconds, tokenising included, and the rows take turns so that a busy machine slows them alike.

    python benchmarks/pretrained.py data/squad/dev_v1.json
"""

import argparse
import random
import time
from collections import Counter, defaultdict

import torch
import transformers

import mrctools

TURN = 500
LONGEST = 30


class Plain:
    def __init__(self, name):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.model = transformers.AutoModelForQuestionAnswering.from_pretrained(name).eval()

    @torch.no_grad()
    def answer(self, record):
        text = record.passages[0].text
        windows = {"max_length": 384, "stride": 128, "truncation": "only_second", "padding": True}
        wanted = {"return_overflowing_tokens": True, "return_offsets_mapping": True, "return_tensors": "pt"}
        given = self.tokenizer(record.question, text, **windows, **wanted)
        output = self.model(
            **{name: given[name] for name in self.tokenizer.model_input_names if name in given}
        )
        inside = torch.tensor([[side == 1 for side in each.sequence_ids] for each in given.encodings])
        allowed = (inside[:, :, None] & inside[:, None]).triu().tril(LONGEST - 1)
        scores = (output.start_logits[:, :, None] + output.end_logits[:, None]).masked_fill(~allowed, -1e9)
        window, first, last = torch.unravel_index(scores.argmax(), scores.shape)
        offsets = given["offset_mapping"][window]
        return mrctools.Prediction(record.id, text[offsets[first, 0] : offsets[last, 1]])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data")
    parser.add_argument("--model", default="distilbert/distilbert-base-cased-distilled-squad")
    parser.add_argument("--questions", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--float32", action="store_true", help="add a row for a processor without bfloat16")
    given = parser.parse_args()

    def ours(**settings):
        model = mrctools.load_model(reader="pretrained", settings={"model": given.model} | settings)
        return lambda records: model.predict(records).predictions

    sample = random.Random(given.seed).sample(mrctools.load(given.data), given.questions)
    plain = Plain(given.model)
    rows = {"plain loop": lambda records: list(map(plain.answer, records)), "pretrained": ours()}
    if given.float32:
        rows["pretrained, float32"] = ours(precision="float32")
    seconds, predictions = Counter(), defaultdict(list)
    for predict in rows.values():
        predict(sample[:4])
    for start in range(0, len(sample), TURN):
        for name, predict in rows.items():
            started = time.process_time()
            predictions[name] += predict(sample[start : start + TURN])
            seconds[name] += time.process_time() - started
    for name, own in predictions.items():
        score = mrctools.score(own, sample)
        low, high = score.intervals["f1"]
        print(
            f"{name}: EM {score.metrics['em']:.1f}, F1 {score.metrics['f1']:.1f} [{low:.1f}, {high:.1f}], "
            f"{sum(not each.answer for each in own)} with no answer, "
            f"{len(sample) / seconds[name]:.1f} a second, {seconds['plain loop'] / seconds[name]:.2f}x"
        )


if __name__ == "__main__":
    main()
