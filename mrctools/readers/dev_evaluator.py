"""Scores a reader's predictions for the dev questions, and chooses the metric to maximise."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from mrctools.progress import Progress
from mrctools.readers.base import Metrics, TrainingRun
from mrctools.schema import ANNOTATED, Prediction, Record
from mrctools.scoring.gold import load_gold
from mrctools.scoring.score import score

_ANSWER_METRICS = ("f1", "rouge_l", "accuracy")


class DevEvaluator:
    def __init__(self, records: list[Record]) -> None:
        self.records = records
        self._gold = load_gold(records)
        # Derived evidence only repeats where the answer is, so it is no reason to prefer a model.
        annotated = any(record.evidence_source == ANNOTATED for record in records)
        blank = self.score([Prediction(record.id, "", []) for record in records])
        wanted = ["joint_f1"] * annotated + [*_ANSWER_METRICS, *blank]
        self.objective = next(name for name in wanted if blank.get(name) is not None)

    def score(self, predictions: list[Prediction]) -> Metrics:
        return dict(score(predictions, self._gold).metrics)

    def answer_scores(self, predictions: list[Prediction]) -> list[float]:
        """Each answer's F1, or what the data's rules have in its place, from 0 to 1."""
        rows = {row["id"]: row for row in score(predictions, self._gold).per_question()}
        return [
            next(row[name] for name in (*_ANSWER_METRICS, "contains") if row.get(name) is not None) / 100
            for row in (rows[prediction.id] for prediction in predictions)
        ]

    def run(
        self,
        seed: int,
        scratch: Path,
        shared: Path,
        progress: Progress,
        log: Callable[[dict[str, Any]], None] = lambda entry: None,
    ) -> TrainingRun:
        return TrainingRun(
            seed=seed,
            scratch=scratch,
            shared=shared,
            score=self.score,
            objective=self.objective,
            log=log,
            watcher=progress,
        )
