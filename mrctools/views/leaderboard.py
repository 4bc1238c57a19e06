"""A leaderboard as a table."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from mrctools.errors import counted
from mrctools.scoring.leaderboard import Board, Leaderboard, RankedSystem
from mrctools.scoring.metrics import METRICS
from mrctools.views.comparison import p_figure
from mrctools.views.scores import unofficial_notes
from mrctools.views.table import MARKS, Cell, Estimate, Figure, Table

Column = tuple[str, list[Cell]]

# Each is shown only where some system differs from the usual count.
_COUNTS: dict[str, tuple[Callable[[RankedSystem], int], int]] = {
    "Seeds": (lambda system: len(system.score.runs), 1),
    "Missing": (lambda system: system.score.missing, 0),
    "Failed": (lambda system: system.score.failed, 0),
}


def leaderboard_table(result: Leaderboard, style: str) -> Table:
    header: list[str] = ["system" if style == "csv" else "System"]
    rows: list[list[Cell]] = [[name] for name in result.names]
    groups = [("", 1)]
    for board in result.boards:
        by_name = {system.name: system for system in board.systems}
        systems = [by_name.get(name) for name in result.names]
        columns = list((_for_programs if style == "csv" else _for_people)(result, board, systems))
        prefix = f"{board.name} " if style == "csv" and len(result.boards) > 1 else ""
        header += [prefix + name for name, _ in columns]
        for number, row in enumerate(rows):
            row += [cells[number] for _, cells in columns]
        groups.append((board.name, len(columns)))
    title = "; ".join(
        f"{board.name}: {counted(len(board.gold.ids), 'question')}, {board.gold.rules} rules"
        for board in result.boards
    )
    notes = list(notes_of(result, MARKS.get(style, MARKS["table"])))
    return Table(title, header, rows, notes, groups if len(result.boards) > 1 else [], notes_in_caption=True)


def mark_of(result: Leaderboard, system: RankedSystem, metric: str) -> str:
    """`best`, `tied`, `above`, `below`, or nothing."""
    standing = system.standings[metric]
    if result.baseline is None:
        return "best" if standing.best else "tied" if standing.tied_with_best else ""
    if standing.against_baseline and standing.differs_from_baseline:
        return "above" if (standing.against_baseline.difference or 0) > 0 else "below"
    return ""


def _cells(
    systems: Sequence[RankedSystem | None], cell: Callable[[RankedSystem], Cell], metric: str = ""
) -> list[Cell]:
    """A dash for a system that has no file here, or lacks the metric."""
    return [cell(system) if system and metric in ("", *system.standings) else None for system in systems]


def _figure(result: Leaderboard, metric: str, is_ranged: bool, system: RankedSystem) -> Estimate:
    marks = {mark_of(result, system, metric), "best" * system.standings[metric].best} - {""}
    interval = system.score.interval(metric) if is_ranged else None
    return Estimate(system.score.mean(metric), interval, marks=tuple(sorted(marks, reverse=True)))


def label_of(board: Board, metric: str) -> str:
    return METRICS[metric].label + "†" * (metric in board.gold.unofficial)


def p_of(result: Leaderboard, metric: str, system: RankedSystem) -> Figure | None:
    """Against the baseline if there is one, and otherwise against the best."""
    standing = system.standings[metric]
    if result.baseline is None:
        return p_figure(standing.p_against_best)
    return p_figure(standing.against_baseline.p if standing.against_baseline else None)


def _difference(metric: str, system: RankedSystem) -> Estimate | None:
    change = system.standings[metric].against_baseline
    return Estimate(change.difference, signed=True) if change else None


def _length(system: RankedSystem) -> Figure | None:
    length = system.score.answer_length["predictions"]
    return None if length is None else Figure(length, f"{length:.1f}")


def _for_people(result: Leaderboard, board: Board, systems: list[RankedSystem | None]) -> Iterator[Column]:
    first, is_alone = board.metrics[0], len(result.boards) == 1
    for metric in board.metrics:
        # An interval on every figure would not fit a page. JSON and CSV have them all.
        is_ranged = metric == first or (is_alone and len(board.metrics) < 3)
        yield label_of(board, metric), _cells(systems, partial(_figure, result, metric, is_ranged), metric)
    if result.baseline is not None and is_alone:
        yield f"{METRICS[first].label} difference", _cells(systems, partial(_difference, first))
        yield "p", _cells(systems, partial(p_of, result, first))
    if any(METRICS[metric].favours_length for metric in board.metrics):
        yield "Length", _cells(systems, _length)
    for label, (count, usual) in _COUNTS.items():
        if any(count(system) != usual for system in board.systems):
            yield label, _cells(systems, count)


def _for_programs(result: Leaderboard, board: Board, systems: list[RankedSystem | None]) -> Iterator[Column]:
    for metric in board.metrics:
        yield metric, _cells(systems, partial(_figure, result, metric, True), metric)
        yield f"{metric} mark", _cells(systems, partial(mark_of, result, metric=metric), metric)
        yield f"{metric} p", _cells(systems, partial(p_of, result, metric), metric)
    for label, (count, _) in _COUNTS.items():
        yield label.lower(), _cells(systems, count)
    yield "signature", _cells(systems, lambda system: system.score.signature)


def notes_of(result: Leaderboard, names: dict[str, str]) -> Iterator[str]:
    """`names` says what each mark looks like."""
    test = (
        f"a paired t test, clustered by passage, at p < {1 - result.level:.4g}, with Holm's correction over"
    )
    if result.baseline is None:
        yield f"{names['best']}: the best. {names['tied']}: cannot be told from the best by {test} all pairs."
    else:
        yield (
            f"{names['best']}: the best. {names['above']} and {names['below']}: above and below "
            f"{result.baseline} by {test} the systems."
        )
    has_seeds = any(len(system.score.runs) > 1 for board in result.boards for system in board.systems)
    yield f"Brackets: {100 * result.level:g}% intervals across questions" + (
        ", or across seeds where there are several. The test allows for both." if has_seeds else "."
    )
    for board in result.boards:
        score = max((system.score for system in board.systems), key=lambda score: len(score.headlines))
        yield from unofficial_notes(score, board.metrics)
        if board.is_uneven:
            yield f"On {board.name} the systems answered different questions; a missing answer scores 0."
    for board in result.boards:
        yield f"{board.name}: {board.signature}" if len(result.boards) > 1 else board.signature
