"""TH-Net's training examples, and prediction with an early exit."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mrctools.errors import counted
from mrctools.readers.contract import Metrics, Run
from mrctools.readers.decoding import CANDIDATES, UNANSWERABLE, Array, Reading, tune
from mrctools.readers.neural import hardware
from mrctools.readers.neural.loop import Loop
from mrctools.readers.neural.model import Model
from mrctools.readers.neural.readings import trimmed
from mrctools.readers.neural.sharing import shared_out
from mrctools.readers.neural.windows import Window
from mrctools.readers.selecting import evidence_to_learn
from mrctools.readers.th_net import ThNetSettings
from mrctools.readers.th_net.choosing import NULL, Ends, prune
from mrctools.readers.th_net.network import Questions, ThNet, tokens_inside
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


class ThNetModel(Model):
    settings: ThNetSettings
    network: ThNet

    def fit(self, train: list[Record], dev: list[Record], run: Run) -> None:
        settings = self.settings
        run.watcher.say(f"Encoder {settings.encoder}, {hardware.describe(settings)}.")
        lessons = [self._labelled(*pair) for pair in zip(train, evidence_to_learn(train), strict=True)]
        everything = list(chain.from_iterable(lessons))
        run.watcher.say(f"{counted(len(train), 'question')} in {counted(len(everything), 'segment')}.")
        questions = [record.unlabelled() for record in dev]
        untuned = replace(self.decoder, gives_evidence=any(any(each.evidence or ()) for each in everything))
        weights = _CONTENT_WEIGHTS if settings.content_weight is None else [settings.content_weight]

        def evaluate() -> Metrics:
            found = shared_out(self._verified, questions)
            trials = {
                weight: tune(untuned, questions, _readings(questions, found, weight), run)
                for weight in weights
            }
            settings.content_weight = max(trials, key=lambda weight: trials[weight][1][run.objective] or 0.0)
            self.decoder, metrics = trials[settings.content_weight]
            return metrics

        def batch_of(examples: list[int]) -> Questions:
            groups = [_sample(lessons[number], settings.train_windows) for number in examples]
            windows = list(chain.from_iterable(groups))
            return Questions(self.collate(windows), windows, list(map(len, groups)))

        lengths = [sum(len(each.tokens) for each in own[: settings.train_windows]) for own in lessons]
        Loop(self.network, settings, run).fit(
            [range(len(lessons))] * settings.epochs, lengths, batch_of, evaluate
        )
        # The thresholds must be those of the checkpoint that was kept.
        evaluate()

    def _labelled(self, record: Record, with_evidence: bool) -> list[Window]:
        assert record.answer is not None
        needed = {span.passage for span in record.answer.spans} | {f.passage for f in record.evidence or ()}
        return self.windower.labelled(prune(record, self.settings.train_passages, needed), with_evidence)

    def predict(self, records: list[Record]) -> list[Prediction]:
        return self.decoder.decode_all(records, self.read(records))

    def read(self, records: list[Record]) -> list[Reading]:
        weight = self.settings.content_weight
        return _readings(records, self._verified(records), _CONTENT_WEIGHTS[0] if weight is None else weight)

    @torch.no_grad()
    def _verified(self, records: list[Record]) -> list[list[Verified]]:
        self.network.eval()
        found: list[list[Verified]] = [[] for _ in records]
        size = self.settings.batch_size * self.settings.segments
        with hardware.autocast(self.settings, self.accelerator.device):
            for start in range(0, len(records), _QUESTIONS_AT_ONCE):
                kept = self._select(records[start : start + _QUESTIONS_AT_ONCE], size)
                for at in range(0, len(kept), size):
                    group = kept[at : at + size]
                    for segment, verified in zip(group, self._resume(group), strict=True):
                        found[start + segment.question].append(verified)
        return found

    def _select(self, records: list[Record], size: int) -> list[Segment]:
        """Each question's S best segments. The others never reach the upper layers."""
        windows = [
            (number, window)
            for number, record in enumerate(records)
            for window in self.windower.cut(prune(record, self.settings.max_passages))
        ]
        windows.sort(key=lambda item: len(item[1].tokens))
        kept: list[list[Segment]] = [[] for _ in records]
        for start in range(0, len(windows), size):
            group = windows[start : start + size]
            early, logits = self.network.select(self.collate([window for _, window in group]))
            for (number, window), states, score in zip(group, early, logits[:, 1].tolist(), strict=True):
                own = [*kept[number], Segment(number, window, score, states[: len(window.tokens)].clone())]
                kept[number] = sorted(own, key=lambda segment: -segment.selection)[: self.settings.segments]
        return sorted(chain.from_iterable(kept), key=lambda segment: len(segment.early))

    def _resume(self, segments: list[Segment]) -> Iterator[Verified]:
        network, settings = self.network, self.settings
        windows = [segment.window for segment in segments]
        batch = self.collate(windows)
        early = pad_sequence([segment.early for segment in segments], batch_first=True)
        states, logits, content = network.resume(early, batch)
        proposed = network.propose(windows, logits)
        # The null span is no answer, but the verifier learned with it in view.
        inside = tokens_inside([[NULL, *spans] for spans in proposed], batch.real)
        verdicts = network.verifier(states, batch.real, inside)[:, 1:]
        content = ((content.sigmoid()[:, None] * inside).sum(-1) / inside.sum(-1).clamp(min=1))[:, 1:]
        kinds, evidence = logits.kinds.float().softmax(-1), logits.evidence.float().sigmoid()
        start, end, verdict, mean = (
            each.cpu().double().numpy() for each in (logits.start, logits.end, verdicts, content)
        )
        for row, (segment, spans) in enumerate(zip(segments, proposed, strict=True)):
            first, last = np.array(spans, int).reshape(-1, 2).T
            # Raw logits: probabilities within a segment would make an empty one look sure of itself.
            scores = start[row, first] + end[row, last] - settings.length_penalty * (last - first + 1)
            scores += settings.selector_weight * segment.selection
            scores += settings.verifier_weight * verdict[row, : len(spans)]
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
        for place, chance in zip(part.window.places, part.evidence, strict=False):
            evidence[place] = max(evidence.get(place, 0.0), chance)
    ranked = sorted(scores, key=lambda span: -scores[span])[:CANDIDATES]
    chances = torch.tensor([scores[span] for span in ranked]).softmax(0).tolist()
    kinds = min((part.kinds for part in parts), key=lambda kinds: kinds[UNANSWERABLE])
    return Reading(kinds, list(zip(ranked, chances, strict=True)), evidence)
