"""Bringing together the rows in which several people answered one question."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence

from mrctools.formats import base
from mrctools.formats.source import Source
from mrctools.formats.table.columns import columns_of
from mrctools.formats.table.rows import Label, Row, rows_of
from mrctools.schema import Record


def _text(row: Row) -> tuple[str, str]:
    """Ids are often row numbers, so a question is known by its words. Excel rewrites line ends."""
    return row.context.strip().replace("\r\n", "\n"), row.question


def gather(sources: Sequence[Source]) -> list[Source]:
    """The tables to read. One that repeats a question of an earlier table is read together with that."""
    if len(sources) == 1 and "context_file" not in columns_of(sources[0].first):
        return list(sources)
    leader = list(range(len(sources)))
    first_with: dict[tuple[str, str], int] = {}
    for number, source in enumerate(sources):
        texts = [_text(row) for row in rows_of(source) if row.context and row.question]
        joined = {number, *(leader[first_with.setdefault(text, number)] for text in texts)}
        leader = [min(joined) if own in joined else own for own in leader]
    for number, source in enumerate(sources):
        source.companions = [other for n, other in enumerate(sources) if leader[n] == number != n]
    return [source for number, source in enumerate(sources) if leader[number] == number]


def by_question(rows: Iterable[Row]) -> list[list[Row]]:
    """Each question's rows. One person who has the same question twice has two questions."""
    questions: dict[object, list[Row]] = {}
    seen: Counter[object] = Counter()
    for row in rows:
        text = _text(row)
        own = (text, row.source, row.worksheet, row.annotator)
        seen[own] += 1
        questions.setdefault((text, seen[own]), []).append(row)
    return list(questions.values())


def labels_of(rows: Sequence[Row]) -> list[tuple[Row, Label]]:
    """What counts of all that was written for a question. The last settled answer replaces the others."""
    if settled := [(row, row.settled) for row in rows if row.settled]:
        # Whoever gave the same answer gave its offset and its evidence too.
        row, last = settled[-1]
        same = ((r, label) for r in rows for label in r.labels if _meaning(label) == _meaning(last))
        return [next(same, (row, last))]
    counted = []
    for row in rows:
        filled = [label for label in row.labels if not label.blank]
        if filled and len(filled) < len(row.labels):
            row.source.note("skipped-answer", row.id or str(row.position))
        counted += [(row, label) for label in filled or row.labels[:1]]
    return counted


def _meaning(label: Label) -> list[str]:
    return [each.text if each.type == "span" else each.type for each in label.references if each.text]


def name_of(row: Row, label: Label, several_files: bool) -> str:
    """Whatever tells this annotator from the others: a name, or else a file, a worksheet and a column."""
    file = os.path.splitext(os.path.basename(row.source.path or ""))[0] if several_files else ""
    return " ".join(filter(None, [row.annotator or f"{file} {row.worksheet}".strip(), label.column]))


def annotators_of(record: Record) -> list[str]:
    """Who gave each reference, or its number where that is not known."""
    names, count = base.unpack(record, "table").get("annotators"), len(record.answers or ())
    if isinstance(names, list) and len(names) == len(set(map(str, names))) == count and all(names):
        return list(map(str, names))
    return [str(number + 1) for number in range(count)]
