"""A score as tables."""

from collections.abc import Iterator, Sequence

from mrctools.errors import counted
from mrctools.scoring.gold import NO_SUCH_FIGURE
from mrctools.scoring.metrics import FAMILIES, METRICS
from mrctools.scoring.score import Score
from mrctools.scoring.summary import Summary
from mrctools.views.table import Cell, Estimate, Table

_MOST_VALUES = 12
_NUMBERS_SHOWN = 3


def estimate(summary: Summary, metric: str) -> Estimate:
    return Estimate(summary.mean(metric), summary.interval(metric))


def marked(score: Score, metric: str) -> str:
    return metric + "†" * (metric in score.gold.unofficial)


def title_of(score: Score) -> str:
    subject = "Agreement of the references" if "human" in score.flags else score.runs[0].name
    if len(score.runs) > 1:
        subject = f"Mean of {len(score.runs)} seeds of one system"
    return f"{subject} on {score.gold.name}: {counted(score.questions, 'question')}, {score.rules} rules"


def interval_note(score: Score) -> str:
    level = f"{100 * score.level:g}%"
    if len(score.runs) > 1:
        return f"{level} intervals: Student t across {len(score.runs)} seeds, where they differ."
    if score.groups < 2:
        return "No intervals: the questions form one group."
    groups = counted(score.groups, "group")
    return f"{level} intervals: t, clustered in {groups}; widened to Wilson's where data is thin."


def score_tables(score: Score, by: Sequence[str] = (), one_table: bool = False) -> list[Table]:
    """`one_table` gives a single rectangle with every metric, for programs."""
    if one_table:
        return [_flat(score, by or list(score.slices))]
    tables = [_seeds(score)] if len(score.runs) > 1 else []
    tables.append(_overall(score))
    if sure := score.calibration:
        label = METRICS[sure.metric].label
        header = [f"{label}, all", "surest four fifths", "surest half", "calibration error"]
        figures: list[Cell] = [
            score.mean(sure.metric),
            sure.surest_four_fifths,
            sure.surest_half,
            sure.calibration_error,
        ]
        tables.append(Table("By the system's confidence", header, [figures]))
    if score.raw:
        metrics = score.headlines
        sides = (("raw", score.raw), ("cleaned", score))
        tables.append(
            Table(
                "Before and after cleaning",
                ["predictions", *metrics],
                [[name, *map(s.mean, metrics)] for name, s in sides],
            )
        )
    few = [name for name, values in score.basic_slices.items() if 1 < len(values) <= _MOST_VALUES]
    # Intervals on every figure would not fit a terminal or a page. JSON and CSV have them all.
    ranged = [metric for metric in score.headlines if METRICS[metric].ranged]
    if rows := list(_slice_rows(score, by or few, score.headlines, ranged)):
        tables.append(
            Table("By slice", ["slice", "questions", *(marked(score, m) for m in score.headlines)], rows)
        )
    tables[-1].notes = list(notes_of(score))
    return tables


def _overall(score: Score) -> Table:
    rows: list[list[Cell]] = []
    header = ["", "questions", "score"]
    if score.count(FAMILIES["answer"][1]):
        header = [
            "",
            "questions",
            "EM" + "†" * (marked(score, "em") != "em" and marked(score, "f1") == "f1"),
            "F1",
            *(METRICS[m].label + "†" * (m in score.gold.unofficial) for m in FAMILIES["answer"][2:]),
        ]
        rows = [
            [
                task + "†" * (metrics[1] in score.gold.unofficial),
                score.count(metrics[0]),
                *(estimate(score, m) for m in metrics[:2]),
                *map(score.mean, metrics[2:]),
            ]
            for task, metrics in FAMILIES.items()
            if score.count(metrics[1])
        ]
    for metric in score.names:
        if score.count(metric) and METRICS[metric].family not in FAMILIES:
            rows.append(
                [
                    marked(score, metric),
                    score.count(metric),
                    estimate(score, metric),
                    *[""] * (len(header) - 3),
                ]
            )
    return Table(title_of(score), header, rows)


def _seeds(score: Score) -> Table:
    metrics = score.headlines
    rows: list[list[Cell]] = [[seed.runs[0].name, *map(seed.mean, metrics)] for seed in score.seeds]
    rows.append(["mean", *map(score.mean, metrics)])
    rows.append(["standard deviation", *map(score.deviation, metrics)])
    return Table(
        "Each file is taken as one seed. For different systems, use `mrctools leaderboard`.",
        ["file", *(marked(score, metric) for metric in metrics)],
        rows,
    )


def _slice_rows(
    score: Score, names: Sequence[str], metrics: Sequence[str], ranged: Sequence[str]
) -> Iterator[list[Cell]]:
    for name in names:
        for value, summary in score.slice(name).items():
            yield [
                f"{name}={value}",
                summary.questions,
                *(estimate(summary, m) if m in ranged else summary.mean(m) for m in metrics),
            ]


def _flat(score: Score, names: Sequence[str]) -> Table:
    metrics = [metric for metric in score.names if score.count(metric)]
    sides = [("all", score), *([("raw", score.raw)] if score.raw else [])]
    sides += [(f"file={seed.runs[0].name}", seed) for seed in score.seeds if len(score.runs) > 1]
    rows: list[list[Cell]] = [
        [name, s.questions, *(estimate(s, metric) for metric in metrics)] for name, s in sides
    ]
    if len(score.runs) > 1:
        rows.append(["standard deviation", score.questions, *map(score.deviation, metrics)])
    rows += _slice_rows(score, names, metrics, metrics)
    return Table("", ["slice", "questions", *metrics, "signature"], [[*row, score.signature] for row in rows])


def unofficial_notes(score: Score, metrics: Sequence[str]) -> Iterator[str]:
    """A line for each reason why some of these metrics are not official."""
    by_reason: dict[str, list[str]] = {}
    for metric in metrics:
        if metric in score.gold.unofficial and score.count(metric):
            by_reason.setdefault(score.gold.unofficial[metric], []).append(metric)
    for reason, names in by_reason.items():
        families = {METRICS[name].family for name in names}
        named = sorted(families) if len(names) > 3 and "" not in families else names
        which = "" if reason == NO_SUCH_FIGURE else f" ({', '.join(named)})"
        yield f"† Unofficial{which}: {reason}."


def notes_of(score: Score) -> Iterator[str]:
    yield interval_note(score)
    yield from unofficial_notes(score, score.names)
    lengths = score.answer_length
    if lengths["predictions"] is not None and "human" not in score.flags:
        yield (
            f"Mean answer length: {lengths['predictions']:.1f} characters, and {lengths['references']:.1f} "
            "in the references. Long answers make `contains` easy."
        )
    if changed := score.changed_numbers:
        examples = "; ".join(f"{c.prediction} for {c.reference}" for c in changed[:_NUMBERS_SHOWN])
        yield f"Answers with credit although a number in them differs: {len(changed):,} ({examples})."
    extra = max(run.extra for run in score.runs)
    if score.missing or score.failed or extra:
        yield f"Predictions: {score.missing:,} missing, {score.failed:,} failed, {extra:,} extra."
    if any(run.joined_by_text for run in score.runs):
        yield "The predictions were joined to the gold by the question's text."
    yield score.signature
