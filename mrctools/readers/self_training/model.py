"""The rounds of self-training, and prediction."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from msgspec import Struct
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mrctools.errors import InputError, counted
from mrctools.formats.base import sample_of
from mrctools.readers.base import TrainingRun
from mrctools.readers.decoding import NO, YES
from mrctools.readers.model_files import read_json, write_json
from mrctools.readers.neural import distributed
from mrctools.readers.neural.checkpoint import learned_weights, load_weights, save_weights
from mrctools.readers.neural.distributed import map_distributed
from mrctools.readers.neural.encoder.model import EncoderModel
from mrctools.readers.neural.loop import Loop
from mrctools.readers.selection import evidence_to_learn, right_choice, select_passages
from mrctools.readers.self_training.examples import QuestionRows, rows_of
from mrctools.readers.self_training.network import RowBatch, SoftEvidenceNetwork, question_means
from mrctools.readers.self_training.pseudo_labels import Attended, Pool, pseudo_label, select
from mrctools.readers.self_training.settings import SelfTrainingSettings
from mrctools.schema import Fact, Prediction, Record

_ANSWERS = {YES: "yes", NO: "no"}
_STANDARDISED_ON = 500


class Rounds(Struct):
    """What a resumed run needs of the rounds that are over."""

    pool: list[tuple[tuple[int, int], list[int]]]
    dev_scores: list[float] = []
    finished: bool = False

    @property
    def best(self) -> int:
        return self.dev_scores.index(max(self.dev_scores))


class SelfTrainingModel(EncoderModel):
    settings: SelfTrainingSettings
    network: SoftEvidenceNetwork

    def fit(self, train: list[Record], dev: list[Record], run: TrainingRun) -> None:
        rights = list(map(_right, train))
        others = sum(not (right or record.candidates) for right, record in zip(rights, train, strict=True))
        if others == len(train):
            raise InputError("self-training needs yes/no or multiple-choice questions. Use another reader.")
        self.begin(train, run)
        examples, dev_documents = (
            self.documents([each.unlabelled() for each in part]) for part in (train, dev)
        )
        unknown = f" {others:,} are neither yes/no nor multiple choice, and are taught as unknown."
        run.watcher.say(f"{counted(len(train), 'question')}.{unknown * bool(others)}")
        with self.states_kept([window for each in examples + dev_documents for window in each.windows], run):
            if shortcut := self.network.shortcut:
                sample = sample_of(examples, _STANDARDISED_ON)
                shortcut.standardise(torch.cat([question_means(self.rows([each])) for each in sample]))
            self._fit_rounds(examples, rights, _known(train, examples), dev_documents, run)

    def _fit_rounds(
        self,
        examples: list[QuestionRows],
        rights: list[int],
        known: Pool,
        dev: list[QuestionRows],
        run: TrainingRun,
    ) -> None:
        processes = distributed.processes()
        saved = run.scratch / "rounds.json"
        rounds = read_json(saved, Rounds) if saved.exists() else Rounds([*known.items()])
        pretrained = learned_weights(self.network)
        while not rounds.finished:
            number, pool = len(rounds.dev_scores), dict(rounds.pool)
            # Each round starts again, or the model would only grow surer of its own labels.
            self.network.load_state_dict(pretrained, strict=False)
            loop = Loop(self.network, self.settings, _in_round(run, number), f"round-{number}")
            loop.fit(
                [range(len(examples))] * self.settings.epochs,
                [example.length for example in examples],
                partial(self._batch, examples, rights, pool),
                lambda: run.score(map_distributed(self._answer, dev)),
            )
            dev_score = loop.position.best_dev_score or 0.0
            answers = Counter(_ANSWERS.get(rights[n]) for n, _ in pool if not examples[n].record.candidates)
            sizes = {"labelled": len(pool), "yes": answers["yes"], "no": answers["no"]}
            run.log({"round": number, **sizes, run.objective: dev_score})
            run.watcher.say(
                f"Round {number}, {len(pool):,} with evidence: dev {run.objective} {dev_score:.2f}."
            )
            more = number < self.settings.rounds
            added = (
                select(map_distributed(self.attend, examples), rights, pool, self.settings) if more else {}
            )
            rounds = Rounds([*(pool | added).items()], [*rounds.dev_scores, dev_score], finished=not added)
            if processes.is_main_process:
                if rounds.best == number:
                    save_weights(self.network, _kept(run, rounds))
                write_json(saved, rounds)
                for spent in {loop.checkpoint, *run.scratch.glob("best-*")} - {_kept(run, rounds)}:
                    spent.unlink()
        processes.wait_for_everyone()
        load_weights(self.network, _kept(run, rounds))
        processes.wait_for_everyone()
        run.watcher.say(f"Keeping round {rounds.best}.")

    def documents(self, records: list[Record]) -> list[QuestionRows]:
        return [
            QuestionRows(record, rows_of(record, self.windower, self.settings.prior_weight > 0))
            for record in select_passages(records, self.settings.max_passages)
        ]

    def rows(self, documents: Sequence[QuestionRows]) -> RowBatch:
        def padded(parts: list[Tensor], fill: float) -> Tensor:
            return pad_sequence(parts, batch_first=True, padding_value=fill).to(self.device)

        rows = [row for document in documents for row in document.rows]
        # One more than any row has, so that even a batch of empty contexts has a sentence slot.
        prior = padded([torch.tensor([*row.prior, -torch.inf]) for row in rows], -torch.inf)
        return RowBatch(
            self.collate([window for row in rows for window in row.windows]),
            torch.tensor([n for n, row in enumerate(rows) for _ in row.windows], device=prior.device),
            padded([torch.from_numpy(each) for row in rows for each in row.sentences], -1),
            prior.isfinite(),
            prior.nan_to_num(neginf=0.0),
            [len(document.record.candidates) for document in documents],
        )

    def _batch(
        self, examples: list[QuestionRows], rights: list[int], pool: Pool, numbers: list[int]
    ) -> tuple[RowBatch, Tensor, Tensor]:
        rows = self.rows([examples[number] for number in numbers])
        evidence = torch.zeros_like(rows.real)
        keys = [(number, row) for number in numbers for row in range(len(examples[number].rows))]
        for line, key in zip(evidence, keys, strict=True):
            line[pool.get(key, [])] = True
        return rows, torch.tensor([rights[number] for number in numbers], device=evidence.device), evidence

    def attend(self, documents: list[QuestionRows]) -> list[Attended]:
        self.prepare([window for document in documents for window in document.windows])
        return self.inference().results(self._attend_batch, documents, lambda document: document.length)

    def _attend_batch(self, documents: list[QuestionRows]) -> Iterator[Attended]:
        answers, scores = self.network.attend(self.rows(documents))
        lines = iter(scores.cpu().double().numpy())
        for document, probabilities in zip(
            documents, answers.cpu().double().softmax(-1).numpy(), strict=True
        ):
            own = [next(lines)[: len(row.places)] for row in document.rows]
            yield Attended(probabilities, own, bool(document.record.candidates))

    def evidence(self, document: QuestionRows, output: Attended, row: int = 0) -> tuple[list[Fact], float]:
        sentences, confidence = pseudo_label(output.scores[row], self.settings.max_evidence)
        places = sorted(document.rows[row].places[number] for number in sentences)
        return [Fact(document.record.passages[p].title, sentence, p) for p, sentence in places], confidence

    def predict(self, records: list[Record]) -> list[Prediction]:
        return self._answer(self.documents(records))

    def _answer(self, documents: list[QuestionRows]) -> list[Prediction]:
        predictions = []
        for document, output in zip(documents, self.attend(documents), strict=True):
            record, choice = document.record, int(output.answers.argmax())
            answer = record.candidates[choice] if record.candidates else _ANSWERS.get(choice, "")
            facts, _ = self.evidence(document, output, choice if record.candidates else 0)
            confidence = float(output.answers[choice])
            predictions.append(Prediction(record.id, answer, facts if answer else [], confidence=confidence))
        return predictions


def _right(record: Record) -> int:
    """The right option; or yes, no, or 0 for none, which is any other kind of answer."""
    assert record.answer is not None
    return right_choice(record) if record.candidates else {"yes": YES, "no": NO}.get(record.answer.type, 0)


def _known(train: list[Record], examples: list[QuestionRows]) -> Pool:
    """Evidence that came with the data is in the labelled pool from round 0."""
    pool: Pool = {}
    for number, (record, trusted) in enumerate(zip(train, evidence_to_learn(train), strict=True)):
        facts = {(fact.passage, fact.sentence) for fact in record.evidence or () if trusted}
        for row, each in enumerate(examples[number].rows):
            if sentences := [n for n, place in enumerate(each.places) if place in facts]:
                pool[number, row] = sentences
    return pool


def _kept(run: TrainingRun, rounds: Rounds) -> Path:
    return run.scratch / f"best-{rounds.best}.safetensors"


def _in_round(run: TrainingRun, number: int) -> TrainingRun:
    return replace(run, log=lambda entry: run.log({"round": number, **entry}))
