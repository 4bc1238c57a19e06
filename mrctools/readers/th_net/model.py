"""TH-Net's training examples, and prediction with an early exit."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mrctools.errors import counted
from mrctools.readers.base import Metrics, TrainingRun
from mrctools.readers.decoding import CANDIDATES, UNANSWERABLE, Array, Decoder, Reading, tune
from mrctools.readers.neural.distributed import map_distributed
from mrctools.readers.neural.encoder.merging import trimmed
from mrctools.readers.neural.encoder.model import SpanModel
from mrctools.readers.neural.encoder.windows import Window
from mrctools.readers.neural.inference import Inference
from mrctools.readers.selection import evidence_to_learn
from mrctools.readers.th_net.candidates import NULL, Ends, prune_passages
from mrctools.readers.th_net.network import SegmentBatch, ThNet, tokens_inside
from mrctools.readers.th_net.settings import ThNetSettings
from mrctools.schema import Prediction, Record, Span

# The usual one first, so that it wins a tie.
_CONTENT_WEIGHTS = (1.0, 0.0, 2.0, 4.0)
# The kept segments' states are held for this many questions.
_QUESTIONS_AT_ONCE = 32


class Segment(NamedTuple):
    question: int
    window: Window
    selection: float  # p
    early: Tensor


class Verified(NamedTuple):
    """What was found in one kept segment."""

    window: Window
    kinds: list[float]
    evidence: list[float]
    spans: list[Ends]
    scores: Array  # [M], all of the final score but γ·b
    content: Array  # [M], the mean of b


class ThNetModel(SpanModel):
    settings: ThNetSettings
    network: ThNet

    def fit(self, train: list[Record], dev: list[Record], run: TrainingRun) -> None:
        settings = self.settings
        self.begin(train, run)
        examples = [self._labelled(*pair) for pair in zip(train, evidence_to_learn(train), strict=True)]
        everything = list(chain.from_iterable(examples))
        run.watcher.say(f"{counted(len(train), 'question')} in {counted(len(everything), 'segment')}.")
        questions = [record.unlabelled() for record in dev]
        untuned = self.untuned_decoder(everything)
        weights = _CONTENT_WEIGHTS if settings.content_weight is None else [settings.content_weight]

        def tune_on_dev() -> tuple[Decoder, Metrics]:
            found = map_distributed(self._verified, questions)
            trials = {
                weight: tune(untuned, questions, _readings(questions, found, weight), run)
                for weight in weights
            }
            settings.content_weight = max(trials, key=lambda weight: trials[weight][1][run.objective] or 0.0)
            return trials[settings.content_weight]

        def batch_of(numbers: list[int]) -> SegmentBatch:
            groups = [_sample(examples[number], settings.train_windows) for number in numbers]
            windows = list(chain.from_iterable(groups))
            return SegmentBatch(self.collate(windows), windows, list(map(len, groups)))

        lengths = [sum(len(each.tokens) for each in own[: settings.train_windows]) for own in examples]
        self.fit_and_tune(run, [range(len(examples))] * settings.epochs, lengths, batch_of, tune_on_dev)

    def _labelled(self, record: Record, with_evidence: bool) -> list[Window]:
        assert record.answer is not None
        needed = {span.passage for span in record.answer.spans} | {f.passage for f in record.evidence or ()}
        return self.labelled(prune_passages(record, self.settings.train_passages, needed), with_evidence)

    def predict(self, records: list[Record]) -> list[Prediction]:
        return self.decoder.decode_all(records, self.read(records))

    def read(self, records: list[Record]) -> list[Reading]:
        weight = self.settings.content_weight
        return _readings(records, self._verified(records), _CONTENT_WEIGHTS[0] if weight is None else weight)

    def _verified(self, records: list[Record]) -> list[list[Verified]]:
        found: list[list[Verified]] = [[] for _ in records]
        inference = self.inference(self.settings.batch_size * self.settings.segments)
        for start in range(0, len(records), _QUESTIONS_AT_ONCE):
            kept = self._select(records[start : start + _QUESTIONS_AT_ONCE], inference)
            for number, verified in inference.stream(self._resume, kept, lambda each: len(each.early)):
                found[start + kept[number].question].append(verified)
        return found

    def _select(self, records: list[Record], inference: Inference) -> list[Segment]:
        """Each question's S best segments. The others never reach the upper layers."""
        windows = [
            (number, window)
            for number, record in enumerate(records)
            for window in self.windower.cut(prune_passages(record, self.settings.max_passages))
        ]
        kept: list[list[Segment]] = [[] for _ in records]
        for _, segment in inference.stream(self._scored, windows, lambda pair: pair[1].size()):
            own = sorted([*kept[segment.question], segment], key=lambda each: -each.selection)
            kept[segment.question] = own[: self.settings.segments]
        return list(chain.from_iterable(kept))

    def _scored(self, windows: list[tuple[int, Window]]) -> Iterator[Segment]:
        early, logits = self.network.select(self.collate([window for _, window in windows]))
        for (number, window), states, score in zip(windows, early, logits[:, 1].tolist(), strict=True):
            yield Segment(number, window, score, states[: window.size()].clone())

    def _resume(self, segments: list[Segment]) -> Iterator[Verified]:
        network, settings = self.network, self.settings
        windows = [segment.window for segment in segments]
        batch = self.collate(windows)
        early = pad_sequence([segment.early for segment in segments], batch_first=True)
        states, logits, content = network.resume(early, batch)
        proposed = network.propose(windows, logits)
        # The null span is no answer, but the verifier learned with it in view.
        inside = tokens_inside([[NULL, *spans] for spans in proposed], batch.real)
        verifier_scores = network.verifier(states, batch.real, inside)[:, 1:]
        content = ((content.sigmoid()[:, None] * inside).sum(-1) / inside.sum(-1).clamp(min=1))[:, 1:]
        kinds, evidence = logits.kinds.float().softmax(-1), logits.evidence.float().sigmoid()
        start, end, verified, mean = (
            each.cpu().double().numpy() for each in (logits.start, logits.end, verifier_scores, content)
        )
        for row, (segment, spans) in enumerate(zip(segments, proposed, strict=True)):
            first, last = np.array(spans, int).reshape(-1, 2).T
            # Raw logits: probabilities within a segment would make an empty one look sure of itself.
            scores = start[row, first] + end[row, last] - settings.length_penalty * (last - first + 1)
            scores += settings.selector_weight * segment.selection
            scores += settings.verifier_weight * verified[row, : len(spans)]
            yield Verified(
                segment.window,
                kinds[row].tolist(),
                evidence[row].tolist(),
                spans,
                scores,
                mean[row, : len(spans)],
            )


def _sample(windows: list[Window], most: int) -> list[Window]:
    """Those that hold the answer, and others at random."""
    if len(windows) <= most:
        return windows
    shuffled = [windows[number] for number in torch.randperm(len(windows)).tolist()]
    return sorted(shuffled, key=lambda window: window.kind == UNANSWERABLE)[:most]


def _readings(records: Sequence[Record], found: Sequence[list[Verified]], weight: float) -> list[Reading]:
    return [_reading(record, parts, weight) for record, parts in zip(records, found, strict=True)]


def _reading(record: Record, parts: list[Verified], content_weight: float) -> Reading:
    scores: dict[Span, float] = {}
    evidence: dict[tuple[int, int], float] = {}
    for part in parts:
        for ends, score in zip(part.spans, part.scores + content_weight * part.content, strict=True):
            if span := trimmed(record, part.window.span(*ends)):
                scores[span] = max(scores.get(span, -np.inf), score)
        for place, probability in zip(part.window.places, part.evidence, strict=False):
            evidence[place] = max(evidence.get(place, 0.0), probability)
    ranked = sorted(scores, key=lambda span: -scores[span])[:CANDIDATES]
    probabilities = torch.tensor([scores[span] for span in ranked]).softmax(0).tolist()
    kinds = min((part.kinds for part in parts), key=lambda kinds: kinds[UNANSWERABLE])
    return Reading(kinds, list(zip(ranked, probabilities, strict=True)), evidence)
