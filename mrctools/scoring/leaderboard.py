"""Several systems side by side, on one data set or several."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import msgspec
from msgspec import Struct

from mrctools.errors import InputError, counted, suggest
from mrctools.files import Path
from mrctools.formats.corpus import Data
from mrctools.formats.runs.run import Run
from mrctools.scoring.alignment import ReadOptions, Scorer, collector_paused
from mrctools.scoring.compare import Difference, difference_of
from mrctools.scoring.gold import Gold
from mrctools.scoring.intervals import level_of
from mrctools.scoring.metrics import METRICS
from mrctools.scoring.pairwise import holm, pairwise_p
from mrctools.scoring.score import Score
from mrctools.scoring.systems import read_config, systems_of

# A few questions are often lost to a crash. More than this share means that a system saw other data.
_MISSING_SHARE = 0.05


class Standing(Struct):
    """A system's place by one metric. Each p-value has Holm's correction."""

    best: bool
    tied_with_best: bool
    p_against_best: float | None
    # The system minus the baseline, and whether that is more than noise. None without a baseline.
    against_baseline: Difference | None = None
    differs_from_baseline: bool | None = None


class RankedSystem(Struct):
    name: str
    score: Score
    # By metric, for those that are shown and that the system has.
    standings: dict[str, Standing] = {}

    @property
    def metrics(self) -> dict[str, float | None]:
        return self.score.metrics

    @property
    def intervals(self) -> dict[str, tuple[float, float] | None]:
        return self.score.intervals

    @property
    def tied_with_best(self) -> bool:
        """By the metric that ranks."""
        return next(iter(self.standings.values())).tied_with_best


class Board(Struct):
    """One data set's systems, best first by the first of `metrics`."""

    name: str
    gold: Gold
    metrics: list[str]
    systems: list[RankedSystem]
    signature: str
    # Whether some systems have no prediction for questions that others have.
    is_uneven: bool

    def to_dict(self) -> dict[str, Any]:
        def entry(system: RankedSystem) -> dict[str, Any]:
            score, first = system.score, system.standings[self.metrics[0]]
            return {
                "name": system.name,
                "metrics": score.metrics,
                "intervals": score.intervals,
                **msgspec.to_builtins(first),
                "standings": msgspec.to_builtins(system.standings),
                "seeds": len(score.runs),
                "missing": score.missing,
                "failed": score.failed,
                "answer_length": score.answer_length["predictions"],
                "signature": score.signature,
            }

        return {
            "name": self.name,
            "rules": self.gold.rules,
            "questions": len(self.gold.ids),
            "ranked_by": self.metrics[0],
            "unofficial": [m for m in self.systems[0].score.names if m in self.gold.unofficial],
            "systems": list(map(entry, self.systems)),
            "signature": self.signature,
        }


class Leaderboard(Struct):
    """`names` is the order of the rows: best first for one data set, and the config's for several."""

    boards: list[Board]
    names: list[str]
    baseline: str | None
    level: float
    warnings: list[str]

    @property
    def systems(self) -> list[RankedSystem]:
        """Those of the only data set."""
        if len(self.boards) > 1:
            raise InputError("There are several data sets. Take each one's systems from `boards`.")
        return self.boards[0].systems

    def to_dict(self) -> dict[str, Any]:
        boards = [board.to_dict() for board in self.boards]
        test = {"kind": "paired clustered t", "correction": "holm", "confidence": round(100 * self.level, 6)}
        shared = {"test": test, "baseline": self.baseline, "warnings": self.warnings}
        return (boards[0] if len(boards) == 1 else {"datasets": boards}) | shared


class _Request(Struct):
    name: str | None
    systems: dict[str, Any]
    gold: Data | Gold | None
    metrics: Sequence[str]
    scorer: Scorer


@collector_paused()
def leaderboard(
    systems: Mapping[str, Data] | Sequence[Path] = (),
    gold: Data | Gold | None = None,
    *,
    config: Path | None = None,
    metrics: str | Sequence[str] = (),
    baseline: str | None = None,
    allow_missing: int | None = None,
    rules: str | None = None,
    confidence: float = 95,
    only_predicted: bool = False,
    clean: bool = False,
    **options: Unpack[ReadOptions],
) -> Leaderboard:
    """Rank systems, and mark those that cannot be told from the best, or that differ from `baseline`.

    `systems` maps names to predictions, or lists paths and `NAME=FILE`. `config` gives several data sets.
    """
    level, metrics = level_of(confidence), [metrics] if isinstance(metrics, str) else metrics
    scorer = Scorer(rules=rules, clean=clean, only_predicted=only_predicted, **options)
    if bool(systems) == bool(config) or (config and gold is not None):
        raise InputError("Give the systems' predictions and GOLD, or else --config alone.")
    if config:
        table = read_config(config)
        names, baseline, requests = list(table.systems), baseline or table.baseline, []
        for name, entry in table.datasets.items():
            own = {
                k: v for k, v in msgspec.structs.asdict(entry).items() if v is not None and hasattr(scorer, k)
            }
            adapted = msgspec.structs.replace(scorer, **own)
            requests.append(
                _Request(name, table.files_of(name), entry.gold, metrics or entry.metrics, adapted)
            )
    else:
        requests = [_Request(None, systems_of(systems), gold, metrics, scorer)]
        names = list(requests[0].systems)
    if baseline is not None and baseline not in names:
        raise InputError(f"--baseline: there is no system {baseline!r}. {suggest(baseline, names)}")
    warnings: list[str] = []
    boards = [_board(request, baseline, allow_missing, level, warnings) for request in requests]
    if len(boards) == 1:
        names = list(dict.fromkeys([*(system.name for system in boards[0].systems), *names]))
    if sum(bool(re.search(r"seed.?\d", name)) for name in names) > 1:
        warnings.append("Some systems look like seeds of one. To join them, give them one name: NAME=FILE.")
    return Leaderboard(boards, names, baseline, level, list(dict.fromkeys(warnings)))


def _board(
    request: _Request, baseline: str | None, allow_missing: int | None, level: float, warnings: list[str]
) -> Board:
    scorer = request.scorer
    whole, read = scorer.read(request.gold, *request.systems.values())
    runs = [run for seeds in read for run in seeds]
    is_uneven = not scorer.only_predicted and _is_uneven(runs, whole, allow_missing)
    gold, scored = scorer.score(runs, whole)
    remaining = iter(scored)
    systems = [
        RankedSystem(name, Score([next(remaining) for _ in seeds], gold, level, scorer.flags))
        for name, seeds in zip(request.systems, read, strict=True)
    ]
    name = request.name or "+".join(gold.datasets)
    warnings += [warning for system in systems for warning in system.score.warnings]
    if is_uneven:
        warnings.append(
            f"{name}: the systems answered different questions, and a missing answer scores 0. "
            "--only-predicted ranks them on those that all answered."
        )
    metrics = _metrics(request.metrics, systems, name)
    systems.sort(key=lambda system: _merit(system, metrics[0]), reverse=True)
    base = next((system for system in systems if system.name == baseline), None)
    if baseline is not None and base is None:
        warnings.append(f"{name}: the baseline {baseline} has no file here, so nothing is tested against it.")
    for metric in metrics:
        _place([system for system in systems if system.score.count(metric)], metric, base, 1 - level)
    fullest = max((system.score for system in systems), key=lambda score: len(score.signature))
    return Board(name, gold, metrics, systems, fullest.signature, is_uneven)


def _is_uneven(runs: Sequence[Run], gold: Gold, allowed: int | None) -> bool:
    everything = set(gold.ids)
    answered = [everything.intersection(run.answers) for run in runs]
    by_any = len(set().union(*answered))
    run, own = min(zip(runs, answered, strict=True), key=lambda pair: len(pair[1]))
    if by_any - len(own) > (_MISSING_SHARE * by_any if allowed is None else allowed):
        raise run.error(
            f"has no prediction for {counted(by_any - len(own), 'question')} that other systems answered. "
            "Add --only-predicted to rank on the questions that all answered, or "
            f"--allow-missing {by_any - len(own)} to score the missing ones 0."
        )
    return len(own) < by_any


def _metrics(wanted: Sequence[str], systems: Sequence[RankedSystem], dataset: str) -> list[str]:
    """The first ranks, so every system must have it. By default it is the joint score, if official."""
    scores = [system.score for system in systems]
    known = [metric for metric in METRICS if any(score.count(metric) for score in scores)]
    for metric in wanted:
        if metric not in known:
            raise InputError(f"{dataset}: no system has the metric {metric!r}. {suggest(metric, known)}")
    if wanted:
        if lacking := [system.name for system in systems if not system.score.count(wanted[0])]:
            raise InputError(
                f"{dataset}: {lacking[0]} has no {wanted[0]} to rank by. Name another metric first."
            )
        return list(dict.fromkeys(wanted))
    shown = [metric for metric in known if any(metric in score.headlines for score in scores)]
    joint = [metric for metric in shown if METRICS[metric].family == "joint"]
    is_shared = all(
        score.count(metric) and metric not in score.gold.unofficial for metric in joint for score in scores
    )
    return list(dict.fromkeys([*joint * is_shared, scores[0].headline, *shown]))


def _merit(system: RankedSystem, metric: str) -> float:
    # Rounded, so that the last bit of a sum does not part two equal systems.
    return round(system.score.mean(metric) or 0, 9) * (-1 if METRICS[metric].lower_is_better else 1)


def _place(systems: Sequence[RankedSystem], metric: str, base: RankedSystem | None, alpha: float) -> None:
    """The best is picked after the fact, so the correction is over all pairs, and not only over its own."""
    raw = pairwise_p([system.score.sample(metric) for system in systems])
    adjusted, merits = holm(raw), [_merit(system, metric) for system in systems]
    top = merits.index(max(merits))
    for number, system in enumerate(systems):
        p = adjusted.get((min(top, number), max(top, number)))
        system.standings[metric] = Standing(merits[number] == merits[top], p is None or p >= alpha, p)
    for place in [number for number, system in enumerate(systems) if system is base]:
        own = holm({sum(pair) - place: p for pair, p in raw.items() if place in pair})
        for number, p in own.items():
            standing = systems[number].standings[metric]
            change = difference_of(systems[place].score, systems[number].score, metric)
            standing.against_baseline = msgspec.structs.replace(change, p=p)
            standing.differs_from_baseline = p < alpha
