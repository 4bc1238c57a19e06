"""The rounds of self-training, and prediction."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from msgspec import Struct
from safetensors.torch import save_model
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mrctools.errors import InputError, counted
from mrctools.readers.choices import right_choice
from mrctools.readers.contract import Run
from mrctools.readers.decoding import NO, YES
from mrctools.readers.neural import hardware
from mrctools.readers.neural.checkpoint import learned_weights
from mrctools.readers.neural.frozen import cache_folder
from mrctools.readers.neural.loop import Loop
from mrctools.readers.neural.model import Model
from mrctools.readers.neural.sharing import shared_out
from mrctools.readers.neural.weights import load_weights
from mrctools.readers.selecting import evidence_to_learn, select_passages
from mrctools.readers.self_training import SelfTrainingSettings
from mrctools.readers.self_training.documents import Row, rows_of
from mrctools.readers.self_training.network import Rows, SoftEvidenceNetwork
from mrctools.readers.self_training.selector import Pool, Verdict, pseudo_label, select
from mrctools.readers.storing import read_json, write_json
from mrctools.schema import Fact, Prediction, Record

_ANSWERS = {YES: "yes", NO: "no"}


class Question(Struct):
    record: Record
    rows: list[Row]

    @property
    def length(self) -> int:
        return sum(len(window.tokens) for row in self.rows for window in row.windows)


class Progress(Struct):
    """What a resumed run needs of the rounds that are over."""

    pool: list[tuple[tuple[int, int], list[int]]]
    merits: list[float] = []
    finished: bool = False

    @property
    def best(self) -> int:
        return self.merits.index(max(self.merits))


class SelfTrainingModel(Model):
    settings: SelfTrainingSettings
    network: SoftEvidenceNetwork

    def fit(self, train: list[Record], dev: list[Record], run: Run) -> None:
        rights = list(map(_right, train))
        others = sum(not (right or record.candidates) for right, record in zip(rights, train, strict=True))
        if others == len(train):
            raise InputError("self-training needs yes/no or multiple-choice questions. Use another reader.")
        lessons, tests = (self.questions([record.unlabelled() for record in part]) for part in (train, dev))
        run.watcher.say(f"Encoder {self.settings.encoder}, {hardware.describe(self.settings)}.")
        unknown = f" {others:,} are neither yes/no nor multiple choice, and are taught as unknown."
        run.watcher.say(f"{counted(len(train), 'question')}.{unknown * bool(others)}")
        self.freeze([w for each in lessons + tests for row in each.rows for w in row.windows], run)
        saved = run.scratch / "rounds.json"
        progress = (
            read_json(saved, Progress) if saved.exists() else Progress([*_known(train, lessons).items()])
        )
        pretrained = learned_weights(self.network)
        while not progress.finished:
            number, pool = len(progress.merits), dict(progress.pool)
            # Each round starts again, or the model would only grow surer of its own labels.
            self.network.load_state_dict(pretrained, strict=False)
            loop = Loop(self.network, self.settings, _in_round(run, number), f"round-{number}")
            loop.fit(
                [range(len(lessons))] * self.settings.epochs,
                [lesson.length for lesson in lessons],
                partial(self._batch, lessons, rights, pool),
                lambda: run.score(shared_out(self._answer, tests)),
            )
            merit = loop.position.best_merit or 0.0
            run.log({"round": number, "labelled": len(pool), run.objective: merit})
            run.watcher.say(f"Round {number}, {len(pool):,} with evidence: dev {run.objective} {merit:.2f}.")
            more = number < self.settings.rounds
            added = select(shared_out(self.judge, lessons), rights, pool, self.settings) if more else {}
            progress = Progress([*(pool | added).items()], [*progress.merits, merit], finished=not added)
            if self.accelerator.is_main_process:
                if progress.best == number:
                    save_model(self.network, str(_kept(run, progress)))
                write_json(saved, progress)
                for spent in {loop.checkpoint, *run.scratch.glob("best-*")} - {_kept(run, progress)}:
                    spent.unlink()
        self.accelerator.wait_for_everyone()
        load_weights(self.network, _kept(run, progress))
        self.accelerator.wait_for_everyone()
        run.watcher.say(f"Keeping round {progress.best}.")
        if self.frozen:
            self.frozen.folder = cache_folder()

    def questions(self, records: list[Record]) -> list[Question]:
        return [
            Question(record, rows_of(record, self.windower, self.settings.prior_weight > 0))
            for record in select_passages(records, self.settings.max_passages)
        ]

    def rows(self, questions: Sequence[Question]) -> Rows:
        def padded(parts: list[Tensor], fill: float) -> Tensor:
            return pad_sequence(parts, batch_first=True, padding_value=fill).to(self.accelerator.device)

        rows = [row for question in questions for row in question.rows]
        # One more than any row has, so that even a batch of empty contexts has a sentence slot.
        prior = padded([torch.tensor([*row.prior, -torch.inf]) for row in rows], -torch.inf)
        return Rows(
            self.collate([window for row in rows for window in row.windows]),
            torch.tensor([n for n, row in enumerate(rows) for _ in row.windows], device=prior.device),
            padded([torch.from_numpy(each) for row in rows for each in row.sentences], -1),
            prior.isfinite(),
            prior.nan_to_num(neginf=0.0),
            [len(question.record.candidates) for question in questions],
        )

    def _batch(
        self, lessons: list[Question], rights: list[int], pool: Pool, numbers: list[int]
    ) -> tuple[Rows, Tensor, Tensor]:
        rows = self.rows([lessons[number] for number in numbers])
        evidence = torch.zeros_like(rows.real)
        keys = [(number, row) for number in numbers for row in range(len(lessons[number].rows))]
        for line, key in zip(evidence, keys, strict=True):
            line[pool.get(key, [])] = True
        return rows, torch.tensor([rights[number] for number in numbers], device=evidence.device), evidence

    @torch.no_grad()
    def judge(self, questions: list[Question]) -> list[Verdict]:
        self.network.eval()
        if self.frozen:
            self.frozen.prepare(
                ids for each in questions for row in each.rows for ids in row.windows[0].texts
            )
        order = sorted(range(len(questions)), key=lambda number: questions[number].length)
        verdicts = {}
        for at in range(0, len(order), self.settings.batch_size):
            numbers = order[at : at + self.settings.batch_size]
            with hardware.autocast(self.settings, self.accelerator.device):
                answers, scores = self.network.attend(self.rows([questions[number] for number in numbers]))
            lines = iter(scores.cpu().double().numpy())
            for number, chances in zip(numbers, answers.cpu().double().softmax(-1).numpy(), strict=True):
                own = [next(lines)[: len(row.places)] for row in questions[number].rows]
                verdicts[number] = Verdict(chances, own, bool(questions[number].record.candidates))
        return [verdicts[number] for number in range(len(questions))]

    def evidence(self, question: Question, verdict: Verdict, row: int = 0) -> tuple[list[Fact], float]:
        sentences, confidence = pseudo_label(verdict.scores[row], self.settings.max_evidence)
        places = sorted(question.rows[row].places[number] for number in sentences)
        return [Fact(question.record.passages[p].title, sentence, p) for p, sentence in places], confidence

    def predict(self, records: list[Record]) -> list[Prediction]:
        return self._answer(self.questions(records))

    def _answer(self, questions: list[Question]) -> list[Prediction]:
        predictions = []
        for question, verdict in zip(questions, self.judge(questions), strict=True):
            record, choice = question.record, int(verdict.answers.argmax())
            answer = record.candidates[choice] if record.candidates else _ANSWERS.get(choice, "")
            facts, _ = self.evidence(question, verdict, choice if record.candidates else 0)
            predictions.append(Prediction(record.id, answer, facts if answer else []))
        return predictions


def _right(record: Record) -> int:
    """The right option; or yes, no, or 0 for none, which is any other kind of answer."""
    assert record.answer is not None
    return right_choice(record) if record.candidates else {"yes": YES, "no": NO}.get(record.answer.type, 0)


def _known(train: list[Record], lessons: list[Question]) -> Pool:
    """Evidence that came with the data is in the labelled pool from round 0."""
    pool: Pool = {}
    for number, (record, trusted) in enumerate(zip(train, evidence_to_learn(train), strict=True)):
        facts = {(fact.passage, fact.sentence) for fact in record.evidence or () if trusted}
        for row, each in enumerate(lessons[number].rows):
            if sentences := [n for n, place in enumerate(each.places) if place in facts]:
                pool[number, row] = sentences
    return pool


def _kept(run: Run, progress: Progress) -> Path:
    return run.scratch / f"best-{progress.best}.safetensors"


def _in_round(run: Run, number: int) -> Run:
    return replace(run, log=lambda entry: run.log({"round": number, **entry}))
