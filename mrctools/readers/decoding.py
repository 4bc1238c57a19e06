"""From a model's probabilities to a prediction, and the thresholds that this takes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from mrctools.readers.base import Metrics, TrainingRun
from mrctools.readers.model_files import read_json, write_json
from mrctools.schema import Answer, Fact, Prediction, Record, Span
from mrctools.spans import facts_of, span_text

Array = NDArray[Any]

# The four kinds of answer, as every model numbers them.
SPAN, YES, NO, UNANSWERABLE = range(4)
CANDIDATES = 20
_FILE = "decoder.json"
_KINDS = {"yes": YES, "no": NO, "unanswerable": UNANSWERABLE}


def kind_of(answer: Answer) -> int:
    return _KINDS.get(answer.type, SPAN)


def sigmoid(logits: Array | float) -> Array:
    probabilities: Array = np.exp(-np.logaddexp(0, -logits))
    return probabilities


class Reading(Struct):
    """What a model makes of one question."""

    # The probability of each kind of answer.
    kinds: list[float]
    # Spans with their probabilities if the answer is a span, the likeliest first.
    spans: list[tuple[Span, float]]
    # The probability that each (passage, sentence) is evidence.
    evidence: dict[tuple[int, int], float]


class Decoder(Struct, frozen=True, forbid_unknown_fields=True):
    """With `consistent` off and these defaults, this is the official CAIL2020 baseline's decoding."""

    consistent: bool = True
    # Off for a model that was taught no evidence, whose guesses would be scored as if it had been.
    gives_evidence: bool = True
    no_answer_threshold: float = 0.5
    evidence_threshold: float = 0.5
    min_evidence: int = 0

    def save(self, folder: Path) -> None:
        write_json(folder / _FILE, self)

    @staticmethod
    def load(folder: Path) -> Decoder:
        return read_json(folder / _FILE, Decoder)

    def decode(self, record: Record, reading: Reading) -> Prediction:
        reading = self.settled(record, reading)
        kind = self._kind(reading)
        spans = [reading.spans[0][0]] if kind == SPAN else []
        answer = span_text(record.passages, spans[0]) if spans else {YES: "yes", NO: "no"}.get(kind, "")
        cited = {
            place for place, probability in reading.evidence.items() if probability > self.evidence_threshold
        }
        if self.consistent and kind == UNANSWERABLE:
            cited.clear()
        elif self.consistent:
            own = facts_of(record.passages, Answer("span", answer, spans)) or []
            cited.update((fact.passage or 0, fact.sentence) for fact in own)
            rest = sorted(
                reading.evidence.keys() - cited, key=lambda place: (-reading.evidence[place], place)
            )
            cited.update(rest[: max(self.min_evidence - len(cited), 0)])
        facts = [
            Fact(record.passages[passage].title, sentence, passage) for passage, sentence in sorted(cited)
        ]
        confidence = min(reading.kinds[kind] * (reading.spans[0][1] if spans else 1.0), 1.0)
        return Prediction(record.id, answer, facts if self.gives_evidence else None, spans, confidence)

    def decode_all(self, records: Sequence[Record], readings: Sequence[Reading]) -> list[Prediction]:
        return [self.decode(record, reading) for record, reading in zip(records, readings, strict=True)]

    def settled(self, record: Record, reading: Reading) -> Reading:
        """With one span left: the one that can expect the best F1 against the others, and that F1."""
        if not self.consistent or len(reading.spans) < 2:
            return reading
        texts = [span_text(record.passages, span).lower() for span, _ in reading.spans]
        bags = [
            Counter(filter(str.isalnum, text) if record.chinese else re.findall(r"\w+", text))
            for text in texts
        ]
        units = sorted(set().union(*bags))
        counts = np.array([[bag[unit] for unit in units] for bag in bags])  # [span, unit]
        shared, sizes = np.minimum(counts[:, None], counts).sum(-1), counts.sum(-1)
        expected = (
            2
            * shared
            / np.maximum(sizes[:, None] + sizes, 1)
            @ [probability for _, probability in reading.spans]
        )
        best = int(expected.round(9).argmax())
        return replace(reading, spans=[(reading.spans[best][0], min(float(expected[best]), 1.0))])

    def _kind(self, reading: Reading) -> int:
        probabilities = reading.kinds
        best = max([SPAN, YES, NO] if reading.spans else [YES, NO], key=lambda kind: probabilities[kind])
        worth = probabilities[best] * (reading.spans[0][1] if best == SPAN and self.consistent else 1)
        # In plain decoding, at a threshold of a half, this is the arg-max of the four.
        doubt = probabilities[UNANSWERABLE] / max(probabilities[UNANSWERABLE] + worth, 1e-30)
        no_span_to_give = not reading.spans and probabilities[SPAN] > probabilities[best]
        return UNANSWERABLE if doubt > self.no_answer_threshold or no_span_to_give else best


_GRID: dict[str, list[Any]] = {
    "min_evidence": [0, 1, 2],
    "evidence_threshold": [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8],
    "no_answer_threshold": [0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0],
}


def tune(
    decoder: Decoder, dev: Sequence[Record], readings: Sequence[Reading], run: TrainingRun
) -> tuple[Decoder, Metrics]:
    """The best thresholds on dev, sought one at a time, and their scores. Plain decoding has none to seek."""

    def rank(trial: tuple[Decoder, Metrics]) -> tuple[float, float]:
        # Where the objective ignores evidence, the evidence still deserves its best threshold.
        return trial[1][run.objective] or 0.0, trial[1].get("sp_f1") or 0.0

    def trials(decoders: list[Decoder]) -> Iterator[tuple[Decoder, Metrics]]:
        return ((each, run.score(each.decode_all(dev, readings))) for each in decoders)

    readings = [decoder.settled(*pair) for pair in zip(dev, readings, strict=True)]
    [best] = trials([decoder])
    for name, values in _GRID.items() if decoder.consistent else ():
        best = max([best, *trials([replace(best[0], **{name: value}) for value in values])], key=rank)
    return best


def best_spans(
    start: Array, end: Array, regions: Array, longest: int, count: int = CANDIDATES
) -> list[tuple[int, int, float]]:
    """The `count` best (first, last, start[first] + end[last]) of at most `longest` tokens; `last` is inside.

    A span lies within one region, and a negative region holds none.
    """
    first = np.flatnonzero(regions >= 0)[:, None]
    last = first + np.arange(min(longest, len(regions)))
    inside = last < len(regions)
    last = np.where(inside, last, first)
    scores = np.where(inside & (regions[last] == regions[first]), start[first] + end[last], -np.inf)
    flat = scores.ravel()
    top = np.argpartition(-flat, count)[:count] if len(flat) > count else np.arange(len(flat))
    rows, columns = np.divmod(top[np.lexsort((top, -flat[top]))], last.shape[1])
    found = zip(
        first[rows, 0].tolist(), last[rows, columns].tolist(), scores[rows, columns].tolist(), strict=True
    )
    return [span for span in found if span[2] > -np.inf]
