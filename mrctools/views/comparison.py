"""A comparison as tables."""

from collections.abc import Sequence

from mrctools.errors import counted
from mrctools.scoring.compare import Change, Comparison, Difference
from mrctools.scoring.score import Score
from mrctools.views.scores import marked, unofficial_notes
from mrctools.views.table import Cell, Estimate, Figure, Table

_SLICES_SHOWN = 5
_ANSWER_WIDTH = 24


def p_figure(p: float | None) -> Figure | None:
    return None if p is None else Figure(p, "<0.001" if p < 0.001 else f"{p:.3f}")


def _cells(change: Difference) -> list[Cell]:
    return [change.a, change.b, Estimate(change.difference, change.interval, signed=True), p_figure(change.p)]


def _side(score: Score) -> str:
    return score.runs[0].name + (
        f" and {counted(len(score.runs) - 1, 'more seed')}" if len(score.runs) > 1 else ""
    )


def change_table(title: str, changes: Sequence[Change], sides: Sequence[str], shown: int) -> Table:
    def short(text: str | None) -> str:
        if not text:
            return "(none)" if text is None else "(no answer)"
        return text if len(text) <= _ANSWER_WIDTH else text[: _ANSWER_WIDTH - 1] + "…"

    rows: list[list[Cell]] = [[c.id, short(c.reference), short(c.a), short(c.b)] for c in changes[:shown]]
    rest = [f"And {len(changes) - shown:,} more; --json lists them all."] if len(changes) > shown else []
    return Table(f"{title}: {counted(len(changes), 'question')}", ["id", "reference", *sides], rows, rest)


def comparison_tables(result: Comparison, shown: int = 5, one_table: bool = False) -> list[Table]:
    """`one_table` gives the metrics alone, for programs."""
    a = result.a
    rows: list[list[Cell]] = [
        [metric if one_table else marked(a, metric), *_cells(change)]
        for metric, change in result.metrics.items()
        if (change.a, change.b) != (None, None)
    ]
    notes = [
        f"a: {_side(a)}; b: {_side(result.b)}",
        f"{100 * a.level:g}% intervals and two-sided p: "
        f"{result.interval_kind}, {counted(a.groups, 'group')}.",
        *unofficial_notes(a, list(result.metrics)),
        "No p-value is corrected for the number of rows.",
        a.signature,
    ]
    title = f"b minus a on {a.gold.name}: {counted(a.questions, 'question')}, {a.rules} rules"
    tables = [Table(title, ["metric", "a", "b", "difference", "p"], rows, notes)]
    if one_table:
        return tables
    moved = result.by or [piece for piece in result.slices[:_SLICES_SHOWN] if piece.change.difference]
    if moved:
        rows = [[f"{piece.name}={piece.value}", piece.questions, *_cells(piece.change)] for piece in moved]
        tables.append(
            Table(
                f"{a.headline} by slice" if result.by else f"Slices that moved most, by {a.headline}",
                ["slice", "questions", "a", "b", "difference", "p"],
                rows,
            )
        )
    changes = (("Fixed", result.fixed), ("Broken", result.broken))
    return tables + [
        change_table(title, listed, ["a", "b"], shown) for title, listed in changes if listed and shown
    ]
