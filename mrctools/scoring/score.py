"""Scoring one system."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import fsum
from typing import Any, Unpack

import msgspec

from mrctools import __version__
from mrctools.errors import InputError, suggest
from mrctools.formats.corpus import Data
from mrctools.scoring.alignment import ReadOptions, Scorer, collector_paused
from mrctools.scoring.calibration import ConfidenceScores, confidence_scores
from mrctools.scoring.error_kinds import changed_number, errors_of, suspects
from mrctools.scoring.gold import Gold, Slices
from mrctools.scoring.intervals import level_of
from mrctools.scoring.metrics import METRICS, PASSAGES
from mrctools.scoring.per_question import ScoredRun, score_run
from mrctools.scoring.slices import GOLD_PASSAGES, own_name
from mrctools.scoring.spelling import type_of
from mrctools.scoring.summary import Summary

# Of the JSON document, which users keep as a baseline.
VERSION = 2


class ChangedNumber(msgspec.Struct):
    id: str
    reference: str
    prediction: str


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

    def _summaries(self, slices: Slices) -> dict[str, dict[str, Summary]]:
        return {
            name: {value: Summary(self.runs, subset, self.level) for value, subset in values.items()}
            for name, values in slices.items()
        }

    @cached_property
    def basic_slices(self) -> dict[str, dict[str, Summary]]:
        """Those that the data names, and whether all the gold passages were there."""
        slices = dict(self.gold.slices)
        found = self.runs[0].columns.get(PASSAGES[1])
        # Seeds that retrieved different passages have no such slice in common.
        if found and all(run.columns.get(PASSAGES[1]) == found for run in self.runs):
            values = map({1.0: "all_there", 0.0: "some_absent"}.get, found)
            slices[GOLD_PASSAGES] = self.gold.sliced(values, ("all_there", "some_absent"))
        return self._summaries(slices)

    @cached_property
    def slices(self) -> dict[str, dict[str, Summary]]:
        return self.basic_slices | self._summaries(self.gold.rule_slices)

    def slice(self, name: str) -> dict[str, Summary]:
        """One slice's values, or an error that names the choices."""
        slices = self.basic_slices if name in self.basic_slices else self.slices
        if name not in slices:
            raise InputError(f"{self.gold.name}: has no slice {name!r}. {suggest(name, slices)}")
        return slices[name]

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
        mains = {rules.main for rules in self.gold.rule_sets}
        return next(metric for metric in METRICS if metric in mains and metric in self.runs[0].columns)

    @property
    def headlines(self) -> list[str]:
        """The few metrics to show where there is no room for all. Accuracy is EM, and stands for it."""
        exact = {rules.exact for rules in self.gold.rule_sets if not rules.columns}
        repeated = {rules.exact for rules in self.gold.rule_sets if rules.exact != rules.main} - exact
        return [m for m in self.names if METRICS[m].headline and m not in repeated and self.count(m)]

    @property
    def missing(self) -> int:
        """With seeds, this and the next are the worst file's."""
        return max(run.missing() for run in self.runs)

    @property
    def failed(self) -> int:
        return max(len(run.failed) for run in self.runs)

    @cached_property
    def answer_length(self) -> dict[str, float | None]:
        """Mean characters. A system that copies the passage contains every answer, and shows here."""
        given = [answer for run in self.runs for answer in run.answers if answer is not None]
        return {
            "predictions": sum(map(len, given)) / len(given) if given else None,
            "references": self.gold.reference_length,
        }

    @cached_property
    def calibration(self) -> ConfidenceScores | None:
        """With seeds, the mean of theirs."""
        metric, each = self.headline, []
        sample = self.sample(metric)
        for run, scores in zip(self.runs, sample.values, strict=False):
            if run.confidence is None:
                return None
            each.append(
                msgspec.structs.astuple(confidence_scores(metric, sample.subset.pick(run.confidence), scores))
            )
        means = [fsum(values) / len(each) for values in list(zip(*each, strict=True))[2:]]
        return ConfidenceScores(metric, len(sample.subset), *means) if each else None

    @property
    def evidence_source(self) -> str:
        scored = all(run.has_evidence for run in self.runs)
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
    def changed_numbers(self) -> list[ChangedNumber]:
        """Answers that got credit although a number was replaced; with seeds, the worst file's."""
        return max(
            (
                [
                    ChangedNumber(question.id, *pair)
                    for position, question in suspects(run, self.gold.questions)
                    if (pair := changed_number(run, position, question))
                ]
                for run in self.runs
            ),
            key=len,
        )

    @property
    def wrong_numbers(self) -> int:
        return len(self.changed_numbers)

    def per_question(self) -> Iterator[dict[str, Any]]:
        """A row for each question of each run. Corpus BLEU has no value for one question."""
        names = [name for name in self.gold.slices if name not in ("dataset", "answer_type")]
        groups: dict[object, int] = {}
        for run in self.runs:
            columns = {
                m: run.columns.get(m)
                for m in self.names
                if not METRICS[m].of_corpus and any(m in r.columns for r in self.runs)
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
                    "changed_number": " -> ".join(changed_number(run, position, question) or ()),
                }
                if run.raw_answers:
                    row["raw_prediction"] = run.raw_answers[position]
                for metric, column in columns.items():
                    row[metric] = (
                        None if column is None or column[position] is None else 100 * column[position]
                    )
                own = {own_name(name): value for name, value in question.slices}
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
            "unofficial_reasons": {m: why for m, why in self.gold.unofficial.items() if self.count(m)},
            "missing": self.missing,
            "failed": self.failed,
            "missing_evidence": max(len(run.missing_evidence()) for run in self.runs),
            "extra": max(run.extra for run in self.runs),
            "joined_by": "question" if any(run.joined_by_text for run in self.runs) else "id",
            "answer_length": self.answer_length,
            "wrong_numbers": self.wrong_numbers,
            "changed_numbers": msgspec.to_builtins(self.changed_numbers),
            "calibration": msgspec.to_builtins(self.calibration),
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


@collector_paused()
def score(
    predictions: Data,
    gold: Data | Gold | None = None,
    *,
    rules: str | None = None,
    confidence: float = 95,
    only_predicted: bool = False,
    clean: bool = False,
    **options: Unpack[ReadOptions],
) -> Score:
    """Score predictions by the gold's official rules. A list of prediction files is taken as seeds."""
    level = level_of(confidence)
    scorer = Scorer(rules=rules, clean=clean, only_predicted=only_predicted, **options)
    whole, [runs] = scorer.read(gold, predictions)
    gold, scored = scorer.score(runs, whole)
    result = Score(scored, gold, level, scorer.flags)
    if scorer.cleans:
        result.raw = Summary([score_run(run, gold) for run in runs], gold.whole, level)
    return result
