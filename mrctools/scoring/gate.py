"""Pass or fail, for CI. Whatever cannot be decided is an error, never a pass."""

from typing import Any

import msgspec
from msgspec import Struct

from mrctools.errors import InputError, counted, suggest
from mrctools.files import Path
from mrctools.formats.corpus import Data
from mrctools.scoring.alignment import Reading, collector_paused
from mrctools.scoring.baseline import Saved, read_saved, require_comparable
from mrctools.scoring.compare import Change, Comparison, difference_of
from mrctools.scoring.conditions import Condition, Limits, Settings, conditions_of, read_settings
from mrctools.scoring.gold import Gold
from mrctools.scoring.intervals import Bounds, level_of
from mrctools.scoring.per_question import LOWER_IS_BETTER
from mrctools.scoring.rules import EVIDENCE, JOINT
from mrctools.scoring.score import Score, flags_of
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
    outcomes: list[Outcome]
    missing: int
    allow_missing: int
    broken: list[Change]
    score: Score
    warnings: list[str]
    baseline: object = None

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
    gold: Data | Gold,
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
    id_field: str | None = None,
    answer_field: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> Verdict:
    """Hold predictions to limits, and to a baseline. `config` names a TOML file with further settings."""
    given = {
        "significant": significant,
        "allow_missing": allow_missing,
        "confidence": confidence,
        "rules": rules,
        "clean": clean,
    }
    settings = msgspec.structs.replace(
        read_settings(config) if config else Settings(),
        **{name: value for name, value in given.items() if value is not None},
    )
    baseline = settings.baseline if baseline is None else baseline
    limits = conditions_of("min", min, settings.min) + conditions_of("max", max, settings.max)
    drops = conditions_of("max-drop", max_drop, settings.max_drop)
    saved = read_saved(baseline)
    _require_sense(settings, limits, drops, baseline is not None, saved is not None)

    reading = Reading(
        rules=settings.rules,
        format=format,
        encoding=encoding,
        clean=settings.clean,
        id_field=id_field,
        answer_field=answer_field,
    )
    gold, systems = reading.gold(gold), reading.predictions(predictions)
    earlier = [] if baseline is None or saved else reading.predictions(baseline)
    for predicted in systems + earlier:
        if predicted.layout == "records":
            raise InputError(f"{predicted.name}: holds records, not predictions. Give PRED first, then GOLD.")
    scored, runs = reading.runs(systems + earlier, gold)
    level, flags = level_of(settings.confidence), flags_of(settings.clean)
    score = Score(runs[: len(systems)], scored, level, flags)
    outcomes = [_against_limit(condition, score) for condition in limits]
    score.warnings += _partly_blank(limits + drops, score)
    if not drops:
        return Verdict(outcomes, _missing(score, limits), settings.allow_missing, [], score, score.warnings)

    before = saved or Score(runs[len(systems) :], scored, level, flags)
    outcomes += [_against_baseline(condition, score, before, settings.significant) for condition in drops]
    if isinstance(before, Saved):
        name, gaps = before.name, before.missing + before.missing_evidence * _uses_evidence(drops)
        broken, warnings = [], score.warnings
    else:
        comparison = Comparison(before, score)
        name, gaps = before.runs[0].name, _missing(before, drops)
        broken, warnings = comparison.broken, comparison.warnings
    verdict = Verdict(
        outcomes, _missing(score, limits + drops), settings.allow_missing, broken, score, warnings, baseline
    )
    if verdict.passed and gaps > settings.allow_missing:
        raise InputError(
            f"{name}: lacks {counted(gaps, 'prediction')}, so it is too easy to match. "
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
    return any(condition.metric in EVIDENCE + JOINT for condition in conditions)


def _missing(score: Score, conditions: list[Condition]) -> int:
    return max(run.missing() + len(run.missing_evidence()) * _uses_evidence(conditions) for run in score.runs)


def _slice_of(condition: Condition, score: Score) -> tuple[str, str]:
    known = {
        f"{name}={value}": (name, value) for name, values in score.gold.slices.items() for value in values
    }
    found = [key for text, key in known.items() if condition.slice in (text, key[1])]
    if len(found) > 1:
        raise InputError(
            f"{condition}: is ambiguous. Write {' or '.join(f'{name}={value}' for name, value in found)}."
        )
    if not found:
        raise InputError(
            f"{condition}: no data, as {score.gold.name} has no such slice. "
            f"{suggest(condition.slice, list(known)[:30])}"
        )
    return found[0]


def _partly_blank(conditions: list[Condition], score: Score) -> list[str]:
    names = {_slice_of(condition, score)[0] for condition in conditions if condition.slice}
    blanks = {
        name: score.questions - sum(map(len, score.gold.slices[name].values())) for name in sorted(names)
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
        summary = score.slices[name][value]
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
        earlier_summary, earlier = _measured(condition, before)
        change = difference_of(earlier_summary, summary, condition.metric)
        interval, p = change.interval, change.p
    drop = value - earlier if condition.metric in LOWER_IS_BETTER else earlier - value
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
    require_comparable(saved, score, _uses_evidence([condition]))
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
