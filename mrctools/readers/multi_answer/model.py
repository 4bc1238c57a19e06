"""The multi-answer reader's batches, training and decoding."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mrctools.errors import InputError, counted
from mrctools.readers.base import Metrics, TrainingRun
from mrctools.readers.decoding import SPAN, Array, Decoder, Reading, best_spans, kind_of, tune
from mrctools.readers.multi_answer.examples import Example, Words, examples_of, in_source
from mrctools.readers.multi_answer.labels import (
    NOT_A_SPAN,
    SpanLabel,
    holders_of,
    labels_of,
    references_of,
    rouge_table,
)
from mrctools.readers.multi_answer.network import MultiAnswerInputs, MultiAnswerNetwork, TaggedWords, Targets
from mrctools.readers.multi_answer.settings import MultiAnswerSettings
from mrctools.readers.neural.batches import IGNORE
from mrctools.readers.neural.distributed import map_distributed
from mrctools.readers.neural.model import TunedModel
from mrctools.readers.neural.words.model import WordModel
from mrctools.schema import Prediction, Record

# A table can take a megabyte. Those that do not fit are worked out again in each epoch.
_TABLE_BYTES = 2**30


class LabelledExample(NamedTuple):
    example: Example
    kind: int
    labels: list[SpanLabel]


class MultiAnswerModel(WordModel, TunedModel):
    settings: MultiAnswerSettings
    network: MultiAnswerNetwork

    def fit(self, train: list[Record], dev: list[Record], run: TrainingRun) -> None:
        settings = self.settings
        labelled = self.labelled(train, run)
        self.begin((text.lower for each, *_ in labelled for text in (each.question, *each.passages)), run)
        questions = examples_of([record.unlabelled() for record in dev], settings)

        def tune_on_dev() -> tuple[Decoder, Metrics]:
            readings = map_distributed(self.read, questions)
            return tune(Decoder(), [each.record for each in questions], readings, run)

        # Example n is labelled[n], and example n + count is the same with the risk.
        count = len(labelled)
        tables: dict[int, Array] = {}
        room = _TABLE_BYTES

        def table_of(number: int) -> Array:
            nonlocal room
            if number in tables:
                return tables[number]
            table = self.rouge(labelled[number])
            if table.nbytes <= room:
                tables[number], room = table, room - table.nbytes
            return table

        def batch_of(numbers: list[int]) -> tuple[MultiAnswerInputs, Targets]:
            chosen = [labelled[number % count] for number in numbers]
            rouge = [table_of(number - count) for number in numbers if number >= count]
            return self.inputs([item.example for item in chosen]), self.targets(chosen, rouge)

        plain = max(settings.epochs - settings.risk_epochs, 1) if settings.risk_weight else settings.epochs
        epochs = [range(count) if n < plain else range(count, 2 * count) for n in range(settings.epochs)]
        lengths = [len(item.example.regions) for item in labelled] * 2
        self.fit_and_tune(run, epochs, lengths, batch_of, tune_on_dev)

    def labelled(self, train: list[Record], run: TrainingRun) -> list[LabelledExample]:
        labelled = []
        for number, example in enumerate(examples_of(train, self.settings), 1):
            assert example.record.answer is not None
            kind = kind_of(example.record.answer)
            labels = labels_of(example, self.settings.max_answer) if kind == SPAN else []
            if labels or kind != SPAN:
                labelled.append(LabelledExample(example, kind, labels))
            run.watcher.advance(number, len(train))
        if not labelled:
            raise InputError(
                "No training answer shares a character with its passages. Give data with contexts."
            )
        lost = len(train) - len(labelled)
        left_out = f" Left out {lost:,} whose answers share nothing with the passages." * bool(lost)
        spans = sum(len(item.labels) for item in labelled)
        run.watcher.say(f"{counted(len(labelled), 'question')}, {counted(spans, 'span')}.{left_out}")
        return labelled

    def rouge(self, item: LabelledExample) -> Array:
        example = item.example
        references = [answer.text for answer in references_of(example) if item.labels]
        return rouge_table(example.written, example.regions, references, self.settings.max_answer).astype(
            np.float16
        )

    def inputs(self, examples: list[Example]) -> MultiAnswerInputs:
        passages = [passage for example in examples for passage in example.passages]
        owner = [number for number, example in enumerate(examples) for _ in example.passages]
        asked = [set(example.question.lower) for example in examples]
        in_question = self.padded(
            [[word in asked[n] for word in passage.lower] for n, passage in zip(owner, passages, strict=True)]
        )
        places: list[list[int]] = [[] for _ in examples]
        for row, (number, passage) in enumerate(zip(owner, passages, strict=True)):
            start = row * in_question.shape[1]
            places[number] += range(start, start + len(passage.lower))
        return MultiAnswerInputs(
            self._texts([example.question for example in examples]),
            self._texts(passages),
            in_question.float(),
            torch.tensor(owner, device=self.device),
            self.padded(places),
            self.padded([example.regions for example in examples], -1) >= 0,
        )

    def _texts(self, texts: list[Words]) -> TaggedWords:
        tags = self.padded([text.tags for text in texts], -1)
        return TaggedWords(
            self.padded([self.numbers(text.lower) for text in texts]), tags.clamp(min=0), tags >= 0
        )

    def targets(self, labelled: list[LabelledExample], tables: list[Array]) -> Targets:
        def stacked(rows: list[Tensor], fill: float) -> Tensor:
            return pad_sequence(rows, batch_first=True, padding_value=fill).to(self.device)

        spans = [torch.tensor(item.labels or [SpanLabel(0, 0, 0.0)]) for item in labelled]
        first, last, match = stacked(spans, 0).unbind(-1)
        spanned = any(item.labels for item in labelled)
        return Targets(
            torch.tensor([item.kind for item in labelled], device=self.device),
            first.long(),
            last.long(),
            match,
            torch.tensor([label for item in labelled for label in _selected(item)], device=self.device),
            stacked(list(map(torch.from_numpy, tables)), NOT_A_SPAN).float() if tables and spanned else None,
        )

    def predict(self, records: list[Record]) -> list[Prediction]:
        examples = examples_of(records, self.settings)
        predictions = self.decoder.decode_all([each.record for each in examples], self.read(examples))
        return [
            replace(each, spans=in_source(each.spans[0], example.record, source)) if each.spans else each
            for each, example, source in zip(predictions, examples, records, strict=True)
        ]

    def read(self, examples: list[Example]) -> list[Reading]:
        return self.inference().results(self._read_batch, examples, lambda example: len(example.regions))

    def _read_batch(self, examples: list[Example]) -> Iterator[Reading]:
        inputs = self.inputs(examples)
        kinds, start, end, selection = self.network.read(inputs)
        if self.settings.weigh_passages:
            start = start + selection.sigmoid().log()[inputs.joined // inputs.in_question.shape[1]]
        rows = zip(examples, kinds.softmax(-1).tolist(), start.cpu().numpy(), end.cpu().numpy(), strict=True)
        for example, probabilities, opening, closing in rows:
            best = best_spans(opening, closing, example.regions, self.settings.max_answer, count=1)
            spans = [(example.span(first, last), float(np.exp(score))) for first, last, score in best]
            yield Reading(probabilities, spans, {})


def _selected(item: LabelledExample) -> list[int]:
    """Whether each passage holds an answer. A lone passage is no choice, and yes or no stands nowhere."""
    passages = item.example.passages
    if len(passages) == 1 or not item.labels:
        return [IGNORE] * len(passages)
    return list(map(int, holders_of(item.example, item.labels)))
