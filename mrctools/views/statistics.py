"""Data statistics as tables."""

from mrctools.prepare.stats import LONG_CONTEXT, FileStats, Spread, Stats
from mrctools.views.data import make_up_rows
from mrctools.views.table import Cell, Table

_BARS = " ▁▂▃▄▅▆▇█"


def stats_tables(result: Stats, histograms: bool) -> list[Table]:
    files = result.files
    rows: list[list[Cell]] = [
        ["documents", *(file.documents for file in files)],
        ["questions", *(file.make_up.questions for file in files)],
        *make_up_rows([file.make_up for file in files]),
        [f"documents past {LONG_CONTEXT} characters, %", *(file.long_share for file in files)],
    ]
    for name in {name: None for file in files for name in file.lengths}:
        means = (file.lengths[name].mean if name in file.lengths else None for file in files)
        rows.append([f"mean {name.replace('_', ' ')}", *means])
    table = Table("Data statistics", ["", *(file.file for file in files)], rows)
    return [table, *map(_lengths, files)] if histograms else [table]


def _lengths(file: FileStats) -> Table:
    rows: list[list[Cell]] = [
        [name.replace("_", " "), spread.min, spread.median, spread.max, _histogram(spread)]
        for name, spread in file.lengths.items()
    ]
    return Table(f"Lengths in {file.file}", ["", "min", "median", "max", "histogram"], rows)


def _histogram(spread: Spread) -> str:
    tallest = max(spread.histogram)
    bars = "".join(_BARS[-(-count * (len(_BARS) - 1) // tallest)] for count in spread.histogram)
    return f"0 {bars} {spread.bin_width * len(spread.histogram):,}+"
