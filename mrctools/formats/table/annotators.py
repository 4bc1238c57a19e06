"""Bringing together the rows in which several people answered one question."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from xxhash import xxh3_64_hexdigest

from mrctools.formats import base
from mrctools.formats.source import Source
from mrctools.formats.table.columns import columns_of
from mrctools.formats.table.rows import Label, Row, rows_of
from mrctools.schema import Answer, Record

# Excel cuts a cell at 32,767 characters, and counts a rare Chinese character as two.
_LONGEST_CELL = 30_000


def context_cell(context: str) -> str:
    """A context as it comes back from Excel. A hash stands for the end of one that no cell can hold."""
    text = re.sub("(?<!\r)\r+\n", "\n", context.strip()) if "\r" in context else context.strip()
    if len(text) <= _LONGEST_CELL:
        return text
    ending = f"… [{xxh3_64_hexdigest(text.encode(errors='replace'))}]"
    return text[: _LONGEST_CELL - len(ending)] + ending


def _text(row: Row) -> tuple[str, str]:
    """Ids are often row numbers, so a question is known by its words."""
    return context_cell(row.context), row.question


def gather(sources: Sequence[Source]) -> list[Source]:
    """The tables to read. One that repeats a question of an earlier table is read together with that."""
    # A pattern such as *.csv can name a file again, and nobody is their own second annotator.
    files = [os.path.realpath(source.path) if source.path else source for source in sources]
    sources = [source for number, source in enumerate(sources) if files.index(files[number]) == number]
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
    # Wherever a sheet of disagreements is given, it does not change how the questions are numbered.
    for row in sorted(rows, key=lambda row: row.only_settles):
        text = _text(row)
        own = (text, row.source, row.worksheet, row.annotator)
        seen[own] += 1
        questions.setdefault((text, seen[own]), []).append(row)
    return [_counted_once(rows) if len(rows) > 1 else rows for rows in questions.values()]


def _counted_once(rows: list[Row]) -> list[Row]:
    """Without a person's repeated rows. A row that only settles gets the whole context."""
    firsts: dict[str, Row] = {}
    for row in rows:
        if row.only_settles:
            row.context = rows[0].context
        if row.annotator and row.labels and (earlier := firsts.setdefault(row.annotator, row)) is not row:
            if list(map(_meaning, earlier.labels)) != list(map(_meaning, row.labels)):
                row.report(
                    f"{row.annotator} gives this question another answer in {earlier.place} of "
                    f"{earlier.source.name}. Remove one, or give two people different names."
                )
            row.labels = []
    return rows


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


def file_names(sources: Sequence[Source]) -> dict[Source, str]:
    """As much of each path as tells the files apart. A file that is read alone needs no name."""
    paths = {source: os.path.abspath(source.path) for source in sources if source.path and len(sources) > 1}
    stems = {source: os.path.splitext(os.path.basename(path))[0] for source, path in paths.items()}
    counts = Counter(stems.values())
    return {
        source: stem if counts[stem] == 1 else "/".join(paths[source].split(os.sep)[-2:])
        for source, stem in stems.items()
    }


def _name_of(row: Row, label: Label, file: str) -> str:
    """Whatever tells this annotator from the others: a name, or else a file, a worksheet and a column."""
    return " ".join(filter(None, [row.annotator or f"{file} {row.worksheet}".strip(), label.column]))


def names_of(labels: Sequence[tuple[Row, Label]], files: dict[Source, str]) -> list[str]:
    """Who gave each reference. People whom nothing tells apart are numbered."""
    names = [_name_of(row, label, files.get(row.source, "")) for row, label in labels]
    if not all(names) or len(set(names)) < len(names):
        names = [str(number + 1) for number in range(len(names))]
    return [name for name, (_, label) in zip(names, labels, strict=True) for _ in label.references]


def answers_by_annotator(record: Record) -> dict[str, list[Answer]]:
    """Where nobody is named, each reference is another person's, known by its number."""
    names, answers = base.unpack(record, "table").get("annotators"), record.answers or []
    if not (isinstance(names, list) and len(names) == len(answers) and all(names)):
        names = range(1, len(answers) + 1)
    by_name: dict[str, list[Answer]] = {}
    for name, answer in zip(names, answers, strict=True):
        by_name.setdefault(str(name), []).append(answer)
    return by_name
