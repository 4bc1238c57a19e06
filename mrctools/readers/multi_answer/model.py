"""The multi-answer reader's batches, training and decoding."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mrctools.errors import InputError, counted
from mrctools.readers.contract import Metrics, Run
from mrctools.readers.decoding import SPAN, Array, Decoder, Reading, best_spans, kind_of, tune
from mrctools.readers.multi_answer import MultiAnswerSettings
from mrctools.readers.multi_answer.labels import NOT_A_SPAN, Label, labels_of, references_of, rouge_table
from mrctools.readers.multi_answer.network import Inputs, MultiAnswerNetwork, Targets, Texts
from mrctools.readers.multi_answer.passages import Example, Words, examples_of, in_source
from mrctools.readers.neural import hardware
from mrctools.readers.neural.loop import Loop
from mrctools.readers.neural.sharing import shared_out
from mrctools.readers.neural.windows import IGNORE
from mrctools.readers.storing import read_json, write_json
from mrctools.readers.wordlevel.model import Vocabulary, WordModel
from mrctools.schema import Prediction, Record

_DECODER = "decoder.json"
# A table can take a megabyte. Those that do not fit are worked out again in each epoch.
_TABLE_BYTES = 2**30


class Lesson(NamedTuple):
    example: Example
    kind: int
    labels: list[Label]


class MultiAnswerModel(WordModel):
    settings: MultiAnswerSettings
    network: MultiAnswerNetwork
    decoder = Decoder()

    def build(self, vocabulary: Vocabulary) -> MultiAnswerNetwork:
        return MultiAnswerNetwork(vocabulary, self.settings)

    def fit(self, train: list[Record], dev: list[Record], run: Run) -> None:
        settings = self.settings
        lessons = self.lessons(train, run)
        self.begin((text.lower for each, *_ in lessons for text in (each.question, *each.passages)), run)
        questions = examples_of([record.unlabelled() for record in dev], settings)

        def evaluate() -> Metrics:
            readings = shared_out(self.read, questions)
            self.decoder, metrics = tune(Decoder(), [each.record for each in questions], readings, run)
            return metrics

        # Example n is lesson n, and example n + count is the same with the risk.
        count = len(lessons)
        tables: dict[int, Array] = {}
        room = _TABLE_BYTES

        def table_of(number: int) -> Array:
            nonlocal room
            if number in tables:
                return tables[number]
            table = self.rouge(lessons[number])
            if table.nbytes <= room:
                tables[number], room = table, room - table.nbytes
            return table

        def batch_of(numbers: list[int]) -> tuple[Inputs, Targets]:
            chosen = [lessons[number % count] for number in numbers]
            rouge = [table_of(number - count) for number in numbers if number >= count]
            return self.inputs([lesson.example for lesson in chosen]), self.targets(chosen, rouge)

        plain = max(settings.epochs - settings.risk_epochs, 1) if settings.risk_weight else settings.epochs
        epochs = [range(count) if n < plain else range(count, 2 * count) for n in range(settings.epochs)]
        lengths = [len(lesson.example.regions) for lesson in lessons] * 2
        Loop(self.network, settings, run).fit(epochs, lengths, batch_of, evaluate)
        # The thresholds must be those of the checkpoint that was kept.
        evaluate()

    def lessons(self, train: list[Record], run: Run) -> list[Lesson]:
        lessons = []
        for number, example in enumerate(examples_of(train, self.settings), 1):
            assert example.record.answer is not None
            kind = kind_of(example.record.answer)
            labels = labels_of(example, self.settings.max_answer) if kind == SPAN else []
            if labels or kind != SPAN:
                lessons.append(Lesson(example, kind, labels))
            run.watcher.advance(number, len(train))
        if not lessons:
            raise InputError(
                "No training answer shares a character with its passages. Give data with contexts."
            )
        lost = len(train) - len(lessons)
        left_out = f" Left out {lost:,} whose answers share nothing with the passages." * bool(lost)
        labelled = sum(len(lesson.labels) for lesson in lessons)
        run.watcher.say(f"{counted(len(lessons), 'question')}, {counted(labelled, 'span')}.{left_out}")
        return lessons

    def rouge(self, lesson: Lesson) -> Array:
        example = lesson.example
        references = [answer.text for answer in references_of(example) if lesson.labels]
        return rouge_table(example.written, example.regions, references, self.settings.max_answer).astype(
            np.float16
        )

    def inputs(self, examples: list[Example]) -> Inputs:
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
        return Inputs(
            self._texts([example.question for example in examples]),
            self._texts(passages),
            in_question.float(),
            torch.tensor(owner, device=self.device),
            self.padded(places),
            self.padded([example.regions for example in examples], -1) >= 0,
        )

    def _texts(self, texts: list[Words]) -> Texts:
        tags = self.padded([text.tags for text in texts], -1)
        return Texts(self.padded([self.numbers(text.lower) for text in texts]), tags.clamp(min=0), tags >= 0)

    def targets(self, lessons: list[Lesson], tables: list[Array]) -> Targets:
        def stacked(rows: list[Tensor], fill: float) -> Tensor:
            return pad_sequence(rows, batch_first=True, padding_value=fill).to(self.device)

        spans = [torch.tensor(lesson.labels or [Label(0, 0, 0.0)]) for lesson in lessons]
        first, last, match = stacked(spans, 0).unbind(-1)
        spanned = any(lesson.labels for lesson in lessons)
        return Targets(
            torch.tensor([lesson.kind for lesson in lessons], device=self.device),
            first.long(),
            last.long(),
            match,
            torch.tensor([label for lesson in lessons for label in _selected(lesson)], device=self.device),
            stacked(list(map(torch.from_numpy, tables)), NOT_A_SPAN).float() if tables and spanned else None,
        )

    def predict(self, records: list[Record]) -> list[Prediction]:
        examples = examples_of(records, self.settings)
        predictions = self.decoder.decode_all([each.record for each in examples], self.read(examples))
        return [
            replace(each, spans=in_source(each.spans[0], example.record, source)) if each.spans else each
            for each, example, source in zip(predictions, examples, records, strict=True)
        ]

    @torch.no_grad()
    def read(self, examples: list[Example]) -> list[Reading]:
        self.network.eval()
        order = sorted(range(len(examples)), key=lambda number: len(examples[number].regions))
        readings = {}
        for at in range(0, len(order), self.settings.batch_size):
            numbers = order[at : at + self.settings.batch_size]
            inputs = self.inputs([examples[number] for number in numbers])
            with hardware.autocast(self.settings, self.device):
                kinds, start, end, selection = self.network.read(inputs)
            if self.settings.weigh_passages:
                start = start + selection.sigmoid().log()[inputs.joined // inputs.in_question.shape[1]]
            rows = zip(
                numbers, kinds.softmax(-1).tolist(), start.cpu().numpy(), end.cpu().numpy(), strict=True
            )
            for number, chances, opening, closing in rows:
                example = examples[number]
                best = best_spans(opening, closing, example.regions, self.settings.max_answer, count=1)
                spans = [(example.span(first, last), float(np.exp(score))) for first, last, score in best]
                readings[number] = Reading(chances, spans, {})
        return [readings[number] for number in range(len(examples))]

    def save(self, folder: Path) -> None:
        super().save(folder)
        write_json(folder / _DECODER, self.decoder)

    def load(self, folder: Path) -> None:
        super().load(folder)
        self.decoder = read_json(folder / _DECODER, Decoder)


def _selected(lesson: Lesson) -> list[int]:
    """Whether each passage holds an answer. A lone passage is no choice, and yes or no stands nowhere."""
    passages = lesson.example.passages
    if len(passages) == 1 or not lesson.labels:
        return [IGNORE] * len(passages)
    ends = np.cumsum([len(passage.lower) for passage in passages])
    holders = np.searchsorted(ends, [label.first for label in lesson.labels], side="right")
    return [int(number in holders) for number in range(len(passages))]
