"""What `convert` and `split` made, as tables."""

from collections.abc import Sequence

from mrctools.errors import counted
from mrctools.prepare.convert import Composition, Conversion
from mrctools.views.table import Cell, Figure, Table
lazy from mrctools.prepare.split.run import Split

_MOVES_SHOWN = 20
_SECTIONS = {"datasets": "data set", "domains": "domain", "answer_types": "answer", "evidence": "evidence"}


def share(count: int, total: int) -> Figure:
    return Figure(count, f"{count:,} " + f"({count / total:.1%})".rjust(8))


def make_up_rows(columns: Sequence[Composition]) -> list[list[Cell]]:
    return [
        [f"{label}: {value}", *(share(getattr(c, field)[value], c.questions) for c in columns)]
        for field, label in _SECTIONS.items()
        for value in sorted({value for column in columns for value in getattr(column, field)})
    ]


def conversion_tables(result: Conversion) -> list[Table]:
    title = f"Wrote {counted(result.make_up.questions, 'question')} to {result.output} as {result.format}"
    return [Table(title, ["", "questions"], make_up_rows([result.make_up]))]


def split_tables(result: Split) -> list[Table]:
    parts = result.parts.values()
    total = sum(part.make_up.questions for part in parts)
    rows: list[list[Cell]] = [
        ["questions", *(share(part.make_up.questions, total) for part in parts)],
        ["groups", *(Figure(part.groups, f"{part.groups:,}{'':9}") for part in parts)],
        *make_up_rows([part.make_up for part in parts]),
    ]
    title = f"Split {counted(total, 'question')} with seed {result.settings['seed']}"
    notes = [
        f"Contexts that stay with a near-duplicate: {result.near_duplicates:,}.",
        f"The largest group has {counted(result.largest_group, 'question')}.",
    ]
    tables = [Table(title, ["", *(part.file or name for name, part in result.parts.items())], rows, notes)]
    if kept := result.kept:
        notes.append(
            f"Questions that stayed: {kept.stayed:,}; moved: {len(kept.moves):,}; new: {kept.new:,}."
        )
        if kept.moves:
            moves: list[list[Cell]] = [[move.id, move.source, move.target] for move in kept.moves]
            rest = [f"manifest.json lists all {len(moves):,}."] * (len(moves) > _MOVES_SHOWN)
            tables.append(Table("Moved to close a leak", ["id", "from", "to"], moves[:_MOVES_SHOWN], rest))
    return tables
