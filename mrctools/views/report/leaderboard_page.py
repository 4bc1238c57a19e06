"""The report of a leaderboard: for each data set and metric, the systems' intervals on one scale."""

from math import ceil, floor

from mrctools.errors import counted
from mrctools.scoring.leaderboard import Board, Leaderboard
from mrctools.scoring.metrics import METRICS
from mrctools.views.leaderboard import label_of, mark_of, notes_of, p_of
from mrctools.views.report.model import Page, ReportCell, ReportTable, Row, figure, tally
from mrctools.views.report.paths import without_paths

_STEP = 5


def leaderboard_page(result: Leaderboard) -> Page:
    title = f"{counted(len(result.names), 'system')} on {', '.join(board.name for board in result.boards)}"
    notes = list(notes_of(result, {"best": "Bold", "tied": "Tied", "above": "Above", "below": "below"}))
    tables = [_chart(result, board, metric) for board in result.boards for metric in board.metrics]
    page = Page(title, result.warnings, notes, tables)
    return without_paths(page, [system.score for board in result.boards for system in board.systems])


def _chart(result: Leaderboard, board: Board, metric: str) -> ReportTable:
    systems = [system for system in board.systems if metric in system.standings]
    systems.sort(
        key=lambda system: system.score.mean(metric) or 0, reverse=not METRICS[metric].lower_is_better
    )
    ends = [end for s in systems for end in s.score.interval(metric) or [s.score.mean(metric) or 0]]
    # Only as wide as the systems reach, or close ones would look alike.
    low = min(_STEP * floor(min(ends) / _STEP), 100 - _STEP)
    high = max(_STEP * ceil(max(ends) / _STEP), low + _STEP)
    rows: list[Row] = []
    for system in systems:
        score, standing = system.score, system.standings[metric]
        cell = figure(score.mean(metric), score.interval(metric), (low, high))
        if isinstance(cell, ReportCell):
            cell.strong = standing.best
        p = p_of(result, metric, system)
        mark = "baseline" if system.name == result.baseline else mark_of(result, system, metric)
        rows.append(
            [
                system.name,
                cell,
                mark,
                ReportCell(p.text, p.value) if p else "",
                tally(score.missing + score.failed),
            ]
        )
    label = label_of(board, metric)
    header = ["system", label, "standing", "p", "missing or failed"]
    if not any(system.score.missing or system.score.failed for system in systems):
        header, rows = header[:-1], [row[:-1] for row in rows]
    title = f"{label} on {board.name}: {counted(len(board.gold.ids), 'question')}, {board.gold.rules} rules"
    note = f"The scale runs from {low} to {high}." + " Lower is better." * METRICS[metric].lower_is_better
    return ReportTable(f"{board.name}.{metric}", title, header, rows, "chart", note)
