"""Means and intervals over some questions, worked out only when they are asked for. The scale is 0 to 100."""

from collections.abc import Sequence
from functools import cached_property
from math import fsum, sqrt
from typing import Any

from mrctools.scoring.intervals import Bounds, Interval, across_questions, across_seeds, variance_of
from mrctools.scoring.metrics import FAMILIES, METRICS
from mrctools.scoring.per_question import ScoredRun
from mrctools.scoring.subset import Subset


class Sample:
    """One metric's values on the questions that have it, for each run, from 0 to 1."""

    def __init__(self, runs: Sequence[ScoredRun], subset: Subset, metric: str) -> None:
        columns = [run.columns[metric] for run in runs if metric in run.columns]
        # A metric that one run lacks is null for them all.
        self.subset = subset if len(columns) == len(runs) else subset.part([])
        self._of_corpus = METRICS[metric].of_corpus if metric in METRICS else None
        try:
            self._take(columns)
        except TypeError:  # Some questions have no value, which is rare enough not to look first.
            self.subset = subset.known(columns[0])
            self._take(columns)

    def _take(self, columns: Sequence[Sequence[Any]]) -> None:
        self.values = list(map(self.subset.pick, columns)) if len(self.subset) else []
        if self._of_corpus:
            self.values = list(map(self._of_corpus, self.values))
        self.means = [fsum(values) / len(values) for values in self.values]

    @property
    def mean(self) -> float | None:
        return 100 * (fsum(self.means) / len(self.means)) if self.means else None


class Summary:
    """The scores of one system, in one run or several, on the whole gold or a slice of it."""

    def __init__(self, runs: Sequence[ScoredRun], subset: Subset, level: float) -> None:
        self.runs, self.subset, self.level = runs, subset, level
        self.questions = len(subset)
        self._samples: dict[str, Sample] = {}
        self._intervals: dict[str, Interval | None] = {}

    @cached_property
    def names(self) -> list[str]:
        """The metrics of each family, and those that these rules add."""
        return [
            name
            for name, metric in METRICS.items()
            if metric.family in (*FAMILIES, "passages") or any(name in run.columns for run in self.runs)
        ]

    def sample(self, metric: str) -> Sample:
        if metric not in self._samples:
            self._samples[metric] = Sample(self.runs, self.subset, metric)
        return self._samples[metric]

    def mean(self, metric: str) -> float | None:
        return self.sample(metric).mean

    def count(self, metric: str) -> int:
        """How many questions the metric covers."""
        return len(self.sample(metric).subset)

    def estimate(self, metric: str) -> Interval | None:
        if metric not in self._intervals:
            sample, interval = self.sample(metric), None
            if len(sample.means) > 1:
                interval = across_seeds(sample.means, self.level)
            elif sample.means:
                interval = across_questions(
                    sample.values[0], sample.means[0], sample.subset.clusters, self.level
                )
            self._intervals[metric] = interval
        return self._intervals[metric]

    def interval(self, metric: str) -> Bounds | None:
        estimate = self.estimate(metric)
        return (100 * estimate.low, 100 * estimate.high) if estimate else None

    def deviation(self, metric: str) -> float | None:
        """The sample standard deviation across seeds."""
        means = self.sample(metric).means
        return 100 * sqrt(variance_of(means)) if len(means) > 1 else None

    @cached_property
    def metrics(self) -> dict[str, float | None]:
        return {metric: self.mean(metric) for metric in self.names}

    @cached_property
    def intervals(self) -> dict[str, Bounds | None]:
        return {metric: self.interval(metric) for metric in self.names}

    def to_dict(self) -> dict[str, Any]:
        return {
            "questions": self.questions,
            "metrics": self.metrics,
            "intervals": self.intervals,
            "counts": {metric: self.count(metric) for metric in self.names},
        }
