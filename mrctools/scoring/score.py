"""Scoring one system."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from mrctools import __version__
from mrctools.formats.corpus import Data
from mrctools.scoring.alignment import Reading, collector_paused
from mrctools.scoring.error_kinds import errors_of, has_wrong_number
from mrctools.scoring.gold import Gold
from mrctools.scoring.intervals import level_of
from mrctools.scoring.per_question import ScoredRun, mark
from mrctools.scoring.rules import EVIDENCE
from mrctools.scoring.spelling import type_of
from mrctools.scoring.summary import Summary

# Of the JSON document, which users keep as a baseline.
VERSION = 1


class Score(Summary):
    """`metrics` and `intervals` are for the whole gold; `slices` and `seeds` break them down."""

    def __init__(
        self, runs: Sequence[ScoredRun], gold: Gold, level: float, flags: Sequence[str] = ()
    ) -> None:
        super().__init__(runs, gold.whole, level)
        self.gold, self.rules, self.flags = gold, gold.rules, list(flags)
        self.warnings = [*gold.warnings, *(warning for run in runs for warning in run.warnings)]
        # The scores before cleaning.
        self.raw: Summary | None = None
        if any(run.columns == other.columns for i, run in enumerate(runs) for other in runs[:i]):
            self.warnings.append(
                "Two of the seeds score alike on every question. A copy makes the interval too narrow."
            )

    @cached_property
    def slices(self) -> dict[str, dict[str, Summary]]:
        return {
            name: {value: Summary(self.runs, subset, self.level) for value, subset in values.items()}
            for name, values in self.gold.slices.items()
        }

    @cached_property
    def seeds(self) -> list[Summary]:
        """Each prediction file alone, with its interval across questions."""
        return [Summary([run], self.subset, self.level) for run in self.runs]

    @property
    def groups(self) -> int:
        return self.subset.clusters.count

    @property
    def interval_kind(self) -> str:
        return "t across seeds" if len(self.runs) > 1 else "clustered t"

    @property
    def headline(self) -> str:
        """The metric that says whether an answer is right."""
        return next(metric for metric in ("f1", "accuracy", "rouge_l") if metric in self.runs[0].columns)

    @property
    def evidence_source(self) -> str:
        scored = all(EVIDENCE[0] in run.columns for run in self.runs)
        return "+".join(self.gold.evidence_sources) if scored else "none"

    @property
    def evidence_hash(self) -> str | None:
        return None if self.evidence_source == "none" else self.gold.evidence_hash

    @property
    def signature(self) -> str:
        """All that another score must share to be comparable."""
        evidence = self.evidence_source + (f"-{self.evidence_hash[:8]}" if self.evidence_hash else "")
        fields = [
            f"mrctools:{__version__}",
            f"rules:{self.rules}",
            f"gold:{self.gold.hash[:8]}",
            f"evidence:{evidence}",
        ]
        return "|".join(fields + self.flags)

    @cached_property
    def wrong_numbers(self) -> int:
        """How many answers got credit although a number in them differs; the most in any run."""
        return max(
            sum(
                has_wrong_number(run, i)
                for i, agree in enumerate(run.columns.get("number_em", ()))
                if agree == 0
            )
            for run in self.runs
        )

    def per_question(self) -> Iterator[dict[str, Any]]:
        """A row for each question of each run. Corpus BLEU has no value for one question."""
        names = [name for name in self.gold.slices if name not in ("dataset", "answer_type")]
        groups: dict[object, int] = {}
        for run in self.runs:
            columns = {
                m: run.columns.get(m)
                for m in self.names
                if m != "bleu_4" and any(m in r.columns for r in self.runs)
            }
            for position, (question, answer) in enumerate(zip(self.gold.questions, run.answers, strict=True)):
                row: dict[str, Any] = {"file": run.name} if len(self.runs) > 1 else {}
                row |= {
                    "id": question.id,
                    "group": groups.setdefault(question.group, len(groups)),
                    "dataset": question.dataset,
                    "answer_type": question.type,
                    "predicted_type": None if answer is None else type_of(answer, question),
                    "reference": question.reference,
                    "prediction": answer,
                    "errors": " ".join(errors_of(run, position, question)),
                }
                for metric, column in columns.items():
                    row[metric] = (
                        None if column is None or column[position] is None else 100 * column[position]
                    )
                own = dict(question.slices)
                yield row | {f"slice_{name}" if name in row else name: own.get(name) for name in names}

    def to_dict(self) -> dict[str, Any]:
        several = len(self.runs) > 1
        estimates = {metric: estimate for metric in self.names if (estimate := self.estimate(metric))}
        return {
            "rules": self.rules,
            **super().to_dict(),
            "interval": {
                "kind": self.interval_kind,
                "confidence": round(100 * self.level, 6),
                "groups": self.groups,
                "degrees_of_freedom": (len(self.runs) if several else self.groups) - 1,
                "half_widths": {metric: 100 * estimate.half_width for metric, estimate in estimates.items()},
                "widened": [metric for metric, estimate in estimates.items() if estimate.widened],
            },
            "deviations": {metric: self.deviation(metric) for metric in self.names} if several else None,
            "unofficial": [
                metric for metric in self.names if metric in self.gold.unofficial and self.count(metric)
            ],
            "missing": max(run.missing() for run in self.runs),
            "missing_evidence": max(len(run.missing_evidence()) for run in self.runs),
            "extra": max(run.extra for run in self.runs),
            "wrong_numbers": self.wrong_numbers,
            "seeds": [{"file": s.runs[0].name, "metrics": s.metrics} for s in self.seeds]
            if several
            else None,
            "raw_metrics": self.raw.metrics if self.raw else None,
            "slices": {
                name: {v: s.to_dict() for v, s in values.items()} for name, values in self.slices.items()
            },
            "signature": self.signature,
            "gold_hash": self.gold.hash,
            "evidence_source": self.evidence_source,
            "evidence_hash": self.evidence_hash,
            "flags": self.flags,
            "version": VERSION,
            "warnings": self.warnings,
        }


def flags_of(clean: bool, only_predicted: bool = False) -> list[str]:
    return ["clean"] * clean + ["only-predicted"] * only_predicted


@collector_paused()
def score(
    predictions: Data,
    gold: Data | Gold,
    *,
    rules: str | None = None,
    confidence: float = 95,
    only_predicted: bool = False,
    clean: bool = False,
    id_field: str | None = None,
    answer_field: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> Score:
    """Score predictions by the gold's official rules. A list of prediction files is taken as seeds."""
    level = level_of(confidence)
    reading = Reading(
        rules=rules,
        format=format,
        encoding=encoding,
        clean=clean,
        id_field=id_field,
        answer_field=answer_field,
    )
    gold, systems = reading.gold(gold), reading.predictions(predictions)
    scored, runs = reading.runs(systems, gold, only_predicted)
    result = Score(runs, scored, level, flags_of(clean, only_predicted))
    if clean:
        result.raw = Summary([mark(predicted, scored) for predicted in systems], scored.whole, level)
    return result
