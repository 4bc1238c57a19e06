"""A score as tables."""

from collections.abc import Iterator, Sequence

from mrctools.errors import InputError, counted, suggest
from mrctools.scoring.rules import ANSWER, EVIDENCE, JOINT
from mrctools.scoring.score import Score
from mrctools.scoring.summary import Summary
from mrctools.views.table import Cell, Estimate, Table

_TASKS = {"answer": ANSWER, "evidence": EVIDENCE, "joint": JOINT}
_HEADLINES = ("accuracy", "em", "f1", "sp_f1", "joint_f1", "rouge_l", "bleu_4")
_MOST_VALUES = 12
# Intervals on every figure would not fit a terminal or a page. JSON and CSV have them all.
_RANGED_IN_SLICES = ("accuracy", "f1", "joint_f1", "rouge_l")


def estimate(summary: Summary, metric: str) -> Estimate:
    return Estimate(summary.mean(metric), summary.interval(metric))


def marked(score: Score, metric: str) -> str:
    return metric + "†" * (metric in score.gold.unofficial)


def headlines(score: Score) -> list[str]:
    metrics = [metric for metric in _HEADLINES if score.count(metric)]
    return [metric for metric in metrics if metric != "em" or "f1" in metrics]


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
    if score.raw:
        metrics = headlines(score)
        sides = (("raw", score.raw), ("cleaned", score))
        tables.append(
            Table(
                "Before and after cleaning",
                ["predictions", *metrics],
                [[name, *map(s.mean, metrics)] for name, s in sides],
            )
        )
    few = [name for name, values in score.slices.items() if 1 < len(values) <= _MOST_VALUES]
    if rows := list(_slice_rows(score, by or few, headlines(score), _RANGED_IN_SLICES)):
        tables.append(
            Table("By slice", ["slice", "questions", *(marked(score, m) for m in headlines(score))], rows)
        )
    tables[-1].notes = list(notes_of(score))
    return tables


def _overall(score: Score) -> Table:
    rows: list[list[Cell]] = []
    header = ["", "questions", "score"]
    if score.count("f1"):
        header = [
            "",
            "questions",
            "EM",
            "F1",
            *(name + marked(score, "prec")[4:] for name in ("precision", "recall")),
        ]
        rows = [
            [
                task + "†" * (metrics[0] in score.gold.unofficial),
                score.count(metrics[0]),
                *(estimate(score, m) for m in metrics[:2]),
                *map(score.mean, metrics[2:]),
            ]
            for task, metrics in _TASKS.items()
            if score.count(metrics[0])
        ]
    for metric in score.names[12:]:
        if score.count(metric):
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
    metrics = headlines(score)
    rows: list[list[Cell]] = [[seed.runs[0].name, *map(seed.mean, metrics)] for seed in score.seeds]
    rows.append(["mean", *map(score.mean, metrics)])
    rows.append(["standard deviation", *map(score.deviation, metrics)])
    return Table(
        "Each file is taken as one seed", ["file", *(marked(score, metric) for metric in metrics)], rows
    )


def _slice_rows(
    score: Score, names: Sequence[str], metrics: Sequence[str], ranged: Sequence[str]
) -> Iterator[list[Cell]]:
    for name in names:
        if name not in score.slices:
            raise InputError(f"{score.gold.name}: has no slice {name!r}. {suggest(name, score.slices)}")
        for value, summary in score.slices[name].items():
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


def notes_of(score: Score) -> Iterator[str]:
    yield interval_note(score)
    if any(score.count(metric) for metric in score.gold.unofficial):
        yield "† Unofficial: the data set's own scorer has no such figure."
    if score.wrong_numbers:
        yield f"Answers with credit although a number in them differs: {score.wrong_numbers:,}."
    missing, extra = max(run.missing() for run in score.runs), max(run.extra for run in score.runs)
    if missing or extra:
        yield f"Predictions: {missing:,} missing, {extra:,} extra."
    yield score.signature
