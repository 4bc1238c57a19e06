"""Whether system b is better than system a: paired, clustered, and allowing for seeds."""

from collections.abc import Sequence
from functools import cached_property
from math import fsum, isclose
from typing import Any, Unpack

import msgspec
from msgspec import Struct

from mrctools.formats.corpus import Data
from mrctools.scoring.alignment import ReadOptions, Scorer, collector_paused
from mrctools.scoring.gold import Gold
from mrctools.scoring.intervals import Bounds, level_of, paired_test
from mrctools.scoring.per_question import ScoredRun
from mrctools.scoring.score import Score
from mrctools.scoring.subset import Subset
from mrctools.scoring.summary import Summary


class Difference(Struct):
    """b minus a, in points. Null where a side lacks the metric."""

    a: float | None
    b: float | None
    difference: float | None = None
    interval: Bounds | None = None
    p: float | None = None


class Change(Struct):
    """A question that one system gets right and the other does not. The answers are a telling seed's."""

    id: str
    reference: str
    a: str | None
    b: str | None
    difference: float


class MovedSlice(Struct):
    name: str
    value: str
    questions: int
    metric: str
    change: Difference


def difference_of(a: Summary, b: Summary, metric: str, subset: Subset | None = None) -> Difference:
    """With a `subset`, on those questions. A slice of one system is not always the other's slice."""
    if subset is not None:
        a, b = (Summary(side.runs, subset, side.level) for side in (a, b))
    of_a, of_b = a.sample(metric), b.sample(metric)
    if of_a.mean is None or of_b.mean is None:
        return Difference(of_a.mean, of_b.mean)
    bounds, p = paired_test(of_a.values, of_b.values, of_a.subset.clusters, a.level)
    return Difference(
        of_a.mean, of_b.mean, of_b.mean - of_a.mean, bounds and (100 * bounds[0], 100 * bounds[1]), p
    )


class Comparison:
    def __init__(self, a: Score, b: Score, by: Sequence[str] = ()) -> None:
        self.a, self.b = a, b
        self.by = [piece for name in by for piece in self.by_slice(name)]
        self.warnings = list(dict.fromkeys(a.warnings + b.warnings))

    @cached_property
    def metrics(self) -> dict[str, Difference]:
        return {
            metric: difference_of(self.a, self.b, metric)
            for metric in dict.fromkeys(self.a.names + self.b.names)
        }

    @cached_property
    def slices(self) -> list[MovedSlice]:
        """By the headline metric, those that moved most first."""
        moved = [piece for name in self.a.gold.slices for piece in self.by_slice(name)]
        moved = [piece for piece in moved if piece.questions < self.a.questions]
        return sorted(moved, key=lambda piece: -abs(piece.change.difference or 0))

    def by_slice(self, name: str) -> list[MovedSlice]:
        """One slice's values, in their own order. The gold passages are those of system a."""
        return [
            self.on_slice(name, value)
            for value, of_a in self.a.slice(name).items()
            if of_a.count(self.a.headline)
        ]

    def on_slice(self, name: str, value: str) -> MovedSlice:
        of_a, metric = self.a.slice(name)[value], self.a.headline
        return MovedSlice(
            name, value, of_a.questions, metric, difference_of(self.a, self.b, metric, of_a.subset)
        )

    def changes(self, metric: str, sign: int) -> list[Change]:
        """Where a question's score crosses one half, upward or downward; the furthest moves first."""
        if not all(metric in run.columns for run in (*self.a.runs, *self.b.runs)):
            return []
        changes = []
        for position in self.a.sample(metric).subset.positions:
            before, after = (
                fsum(run.columns[metric][position] for run in s.runs) / len(s.runs) for s in (self.a, self.b)
            )
            if (after > 0.5) - (before > 0.5) == sign and not isclose(before, after):
                question = self.a.gold.questions[position]
                a, b = (
                    _answer(self.a.runs, metric, position, -sign),
                    _answer(self.b.runs, metric, position, sign),
                )
                changes.append(
                    Change(
                        question.id,
                        question.reference,
                        a,
                        b,
                        100 * (after - before),
                    )
                )
        return sorted(changes, key=lambda change: -abs(change.difference))

    @property
    def right_by(self) -> str:
        """The metric by which a question counts as fixed or broken."""
        exact = {rules.exact for rules in self.a.gold.rule_sets}
        return next(metric for metric in self.a.names if metric in exact)

    @cached_property
    def fixed(self) -> list[Change]:
        return self.changes(self.right_by, 1)

    @cached_property
    def broken(self) -> list[Change]:
        return self.changes(self.right_by, -1)

    @property
    def interval_kind(self) -> str:
        return "paired clustered t" + (
            " with seed variance" if len(self.a.runs) + len(self.b.runs) > 2 else ""
        )

    def to_dict(self) -> dict[str, Any]:
        result: dict[str, Any] = msgspec.to_builtins(
            {
                "rules": self.a.rules,
                "questions": self.a.questions,
                "metrics": self.metrics,
                "interval": {
                    "kind": self.interval_kind,
                    "confidence": round(100 * self.a.level, 6),
                    "groups": self.a.groups,
                },
                "files": {"a": [run.name for run in self.a.runs], "b": [run.name for run in self.b.runs]},
                "slices": self.by or self.slices,
                "failed": {"a": self.a.failed, "b": self.b.failed},
                "fixed": self.fixed,
                "broken": self.broken,
                "signature": self.a.signature,
                "warnings": self.warnings,
            }
        )
        return result

    def per_question(self) -> list[dict[str, Any]]:
        """Each side's rows, as `Score.per_question` gives them."""
        sides = (("a", self.a), ("b", self.b))
        return [
            {"system": side, "file": s.runs[0].name} | row for side, s in sides for row in s.per_question()
        ]


def _answer(runs: Sequence[ScoredRun], metric: str, position: int, sign: int) -> str | None:
    return max(runs, key=lambda run: sign * run.columns[metric][position]).answers[position]


@collector_paused()
def compare(
    a: Data,
    b: Data,
    gold: Data | Gold | None = None,
    *,
    rules: str | None = None,
    confidence: float = 95,
    only_predicted: bool = False,
    clean: bool = False,
    by: str | Sequence[str] = (),
    **options: Unpack[ReadOptions],
) -> Comparison:
    """b minus a for every metric. Each side is one prediction file, or a list of seeds."""
    level = level_of(confidence)
    scorer = Scorer(rules=rules, clean=clean, only_predicted=only_predicted, **options)
    whole, (of_a, of_b) = scorer.read(gold, a, b)
    gold, runs = scorer.score(of_a + of_b, whole)
    sides = (Score(side, gold, level, scorer.flags) for side in (runs[: len(of_a)], runs[len(of_a) :]))
    return Comparison(next(sides), next(sides), [by] if isinstance(by, str) else by)
