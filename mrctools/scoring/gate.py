"""Pass or fail, for CI. Whatever cannot be decided is an error, never a pass."""

import os
from itertools import chain
from typing import Any, Unpack

import msgspec
from msgspec import Struct

from mrctools.errors import InputError, counted, suggest
from mrctools.files import Path, read_content
from mrctools.formats.corpus import Data
from mrctools.formats.runs.run import RECORDS, Run
from mrctools.scoring.alignment import ReadOptions, Scorer, collector_paused
from mrctools.scoring.baseline import Saved, read_saved, require_comparable
from mrctools.scoring.compare import Change, Comparison, difference_of
from mrctools.scoring.conditions import Condition, Limits, Settings, conditions_of, read_settings
from mrctools.scoring.gold import Gold
from mrctools.scoring.intervals import Bounds, level_of
from mrctools.scoring.metrics import METRICS
from mrctools.scoring.score import Score
from mrctools.scoring.summary import Summary

# A score that equals its limit must not fail on the last bit of a sum.
_ROUNDING = 1e-9


class Outcome(Struct, kw_only=True):
    """`margin` is in points, below zero where the condition is missed. `interval` is that of the change."""

    condition: str
    passed: bool
    questions: int
    value: float
    margin: float
    baseline: float | None = None
    interval: Bounds | None = None
    p: float | None = None
    within_noise: bool = False


class Verdict(Struct):
    """`missing` counts the failed predictions too. `new` are the questions that the baseline lacks."""

    outcomes: list[Outcome]
    missing: int
    allow_missing: int
    score: Score
    warnings: list[str]
    baseline: object = None
    broken: list[Change] = []
    new: int = 0

    @property
    def passed(self) -> bool:
        return self.missing <= self.allow_missing and all(outcome.passed for outcome in self.outcomes)

    def __bool__(self) -> bool:
        """So that `assert gate(...)` means what it says."""
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "conditions": msgspec.to_builtins(self.outcomes),
            "missing": self.missing,
            "failed": self.score.failed,
            "new": self.new,
            "allow_missing": self.allow_missing,
            "broken": msgspec.to_builtins(self.broken),
            "rules": self.score.rules,
            "questions": self.score.questions,
            "metrics": self.score.metrics,
            "signature": self.score.signature,
            "warnings": self.warnings,
        }


@collector_paused()
def gate(
    predictions: Data,
    gold: Data | Gold | None = None,
    *,
    min: Limits = (),
    max: Limits = (),
    max_drop: Limits = (),
    baseline: Data | Score | None = None,
    significant: bool | None = None,
    allow_missing: int | None = None,
    confidence: float | None = None,
    config: Path | None = None,
    rules: str | None = None,
    clean: bool | None = None,
    **options: Unpack[ReadOptions],
) -> Verdict:
    """Hold predictions to limits, and to a baseline. `config` names a TOML file with further settings."""
    given = {"significant": significant, "allow_missing": allow_missing, "confidence": confidence}
    reading: dict[str, Any] = {"rules": rules, "clean": clean, **options}
    settings = msgspec.structs.replace(
        read_settings(config) if config else Settings(),
        **{name: value for name, value in given.items() if value is not None},
    )
    saved_reading = {
        k: v for k, v in msgspec.structs.asdict(settings).items() if k in Scorer.__struct_fields__
    }
    scorer = Scorer(**saved_reading | {name: value for name, value in reading.items() if value is not None})
    named = settings.baseline if baseline is None else baseline
    # Read once: it may be a pipe.
    earlier = read_content(named) if isinstance(named, str | os.PathLike) else named
    limits = conditions_of("min", min, settings.min) + conditions_of("max", max, settings.max)
    drops = conditions_of("max-drop", max_drop, settings.max_drop)
    saved = read_saved(earlier)
    _require_sense(settings, limits, drops, earlier is not None, saved is not None)

    whole, (runs, *others) = scorer.read(gold, predictions, *[earlier] * (bool(drops) and not saved))
    for run in chain(runs, *others):
        if run.layout == RECORDS:
            raise InputError(f"{run.name}: holds records, not predictions. Give PRED first, then GOLD.")
    level = level_of(settings.confidence)

    def scored(runs: list[Run], gold: Gold) -> Score:
        return Score(scorer.score(runs, whole, gold)[1], gold, level, scorer.flags)

    score = scored(runs, whole)
    outcomes = [_against_limit(condition, score) for condition in limits]
    score.warnings += _partly_blank(limits + drops, score)
    verdict = Verdict(
        outcomes, _gaps(score, limits + drops), settings.allow_missing, score, score.warnings, named
    )
    if saved:
        name, gaps = saved.name, saved.missing + saved.failed + saved.missing_evidence * _uses_evidence(drops)
        outcomes += [_against_baseline(condition, score, saved, False) for condition in drops]
    elif others:
        covered = whole.only(set().union(*(run.answers.keys() | (run.evidence or ()) for run in others[0])))
        verdict.new = len(whole.ids) - len(covered.ids)
        now = scored(runs, covered) if verdict.new else score
        before = scored(others[0], now.gold)
        name, gaps = before.runs[0].name, _gaps(before, drops)
        outcomes += [_against_baseline(condition, now, before, settings.significant) for condition in drops]
        verdict.broken = Comparison(before, now).broken
        verdict.warnings = list(dict.fromkeys(score.warnings + before.warnings))
        if verdict.new:
            verdict.warnings.append(
                f"{name}: has no prediction for {counted(verdict.new, 'question')}, taken as new. "
                f"The drop is measured on the other {len(covered.ids):,}."
            )
    else:
        return verdict
    if verdict.passed and gaps > settings.allow_missing:
        raise InputError(
            f"{name}: has {counted(gaps, 'missing or failed prediction')}, so it is too easy to match. "
            "Complete it, or raise --allow-missing."
        )
    return verdict


def _require_sense(
    settings: Settings, limits: list[Condition], drops: list[Condition], has_baseline: bool, is_saved: bool
) -> None:
    if not limits and not drops:
        raise InputError(
            "There is no condition, so nothing could fail. "
            "Add --min f1=70, or --baseline FILE --max-drop f1=0.5."
        )
    if drops and not has_baseline:
        raise InputError("--max-drop needs something to drop from. Add --baseline FILE.")
    if has_baseline and not drops:
        raise InputError("No condition uses the baseline. Add one, such as --max-drop f1=0.5.")
    if settings.significant and (is_saved or not drops):
        raise InputError("--significant pairs the questions, so it needs a prediction file as --baseline.")
    if settings.allow_missing < 0:
        raise InputError("--allow-missing is a number of questions, 0 or more.")


def _uses_evidence(conditions: list[Condition]) -> bool:
    return any(c.metric in METRICS and METRICS[c.metric].uses_evidence for c in conditions)


def _gaps(score: Score, conditions: list[Condition]) -> int:
    """Missing and failed predictions, and missing evidence where a condition needs it."""
    return max(
        run.answers.count(None) + len(run.missing_evidence()) * _uses_evidence(conditions)
        for run in score.runs
    )


def _slice_of(condition: Condition, score: Score) -> tuple[str, str]:
    """A value alone names a slice of the data's own, so a new built-in slice never makes it ambiguous."""
    own = [(name, value) for name, values in score.gold.slices.items() for value in values]
    found = [pair for pair in own if condition.slice in ("=".join(pair), pair[1])]
    if len(found) > 1:
        raise InputError(f"{condition}: is ambiguous. Write {' or '.join(map('='.join, found))}.")
    if found:
        return found[0]
    known = {f"{name}={value}": (name, value) for name, values in score.slices.items() for value in values}
    if condition.slice not in known:
        raise InputError(
            f"{condition}: no data, as {score.gold.name} has no such slice. "
            f"{suggest(condition.slice, list(known)[:30])}"
        )
    return known[condition.slice]


def _partly_blank(conditions: list[Condition], score: Score) -> list[str]:
    names = {_slice_of(condition, score)[0] for condition in conditions if condition.slice}
    blanks = {
        name: score.questions - sum(each.questions for each in score.slice(name).values())
        for name in sorted(names)
    }
    return [
        f"{score.gold.name}: {name} is blank on {counted(count, 'question')}, which no condition on it "
        "covers."
        for name, count in blanks.items()
        if count
    ]


def _measured(condition: Condition, score: Score) -> tuple[Summary, float]:
    summary: Summary = score
    if condition.metric not in score.names:
        raise InputError(
            f"{condition}: the {score.rules} rules have no such metric. "
            f"{suggest(condition.metric, score.names)}"
        )
    if condition.slice:
        name, value = _slice_of(condition, score)
        summary = score.slice(name)[value]
        if not summary.questions:
            raise InputError(f"{condition}: no data, as that slice of {score.gold.name} has no questions.")
    mean = summary.mean(condition.metric)
    if mean is None:
        cause = "none of these questions has it"
        if _uses_evidence([condition]) and score.runs[0].evidence is None:
            cause = f"{score.runs[0].name} holds no evidence"
        raise InputError(
            f"{condition}: no data: {condition.metric} is null, as {cause}. Gate on another metric."
        )
    return summary, mean


def _against_limit(condition: Condition, score: Score) -> Outcome:
    summary, value = _measured(condition, score)
    margin = value - condition.limit if condition.kind == "min" else condition.limit - value
    return Outcome(
        condition=str(condition),
        passed=margin >= -_ROUNDING,
        questions=summary.count(condition.metric),
        value=value,
        margin=margin,
    )


def _against_baseline(
    condition: Condition, score: Score, before: Saved | Score, significant: bool
) -> Outcome:
    summary, value = _measured(condition, score)
    interval = p = None
    if isinstance(before, Saved):
        earlier = _saved_value(condition, score, summary, before)
    else:
        # On the same questions, even where the two runs retrieved different passages.
        _measured(msgspec.structs.replace(condition, slice=""), before)
        change = difference_of(before, summary, condition.metric, summary.subset)
        earlier, interval, p = change.a or 0.0, change.interval, change.p
    drop = value - earlier if METRICS[condition.metric].lower_is_better else earlier - value
    met = drop <= condition.limit + _ROUNDING
    # With no interval nothing shows that noise explains the drop.
    excused = significant and not met and interval is not None and interval[0] <= 0 <= interval[1]
    return Outcome(
        condition=str(condition),
        passed=met or excused,
        questions=summary.count(condition.metric),
        value=value,
        margin=condition.limit - drop,
        baseline=earlier,
        interval=interval,
        p=p,
        within_noise=excused,
    )


def _saved_value(condition: Condition, score: Score, summary: Summary, saved: Saved) -> float:
    require_comparable(saved, score, METRICS[condition.metric])
    metrics = saved.metrics
    if condition.slice:
        name, value = _slice_of(condition, score)
        piece = saved.slices.get(name, {}).get(value)
        metrics = piece.metrics if piece and piece.questions == summary.questions else {}
    earlier = metrics.get(condition.metric)
    if earlier is None:
        raise InputError(
            f"{saved.name}: has no {condition.target} for these questions. Save the baseline again."
        )
    return earlier
