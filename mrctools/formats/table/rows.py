"""A table's rows, each cell read and checked."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from typing import Any

from msgspec import Struct

from mrctools.errors import InputError
from mrctools.formats.attached import attached_text, path_inside
from mrctools.formats.printed import looks_printed
from mrctools.formats.source import Source
from mrctools.formats.table import cells
from mrctools.formats.table.cells import CellError, TypedAnswer, text_of
from mrctools.formats.table.columns import LabelColumns, TableColumns, understand

_EXCEL_ERRORS = frozenset({"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"})


class Label(Struct):
    """What one annotator wrote for a question. `column` is empty unless the row has several of them."""

    column: str
    references: list[TypedAnswer]
    quotes: object = None

    @property
    def blank(self) -> bool:
        return not any(reference.text for reference in self.references)


class Row(Struct, kw_only=True):
    source: Source
    position: int
    worksheet: str
    id: str = ""
    context: str = ""
    question: str = ""
    annotator: str = ""
    labels: list[Label] = []
    settled: Label | None = None
    only_settles: bool = False
    slices: dict[str, str] = {}

    @property
    def place(self) -> str:
        return self.source.place(self.position)

    def report(self, message: str, code: str = "bad-cell") -> None:
        self.source.details.setdefault(code, {})[f"{self.place}: {message}"] = self.position

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Notes a bad cell and goes on, so that one pass finds them all."""
        try:
            yield
        except CellError as error:
            self.report(str(error))


def rows_of(source: Source) -> list[Row]:
    items = source.skim(dict[str, Any])
    titles = (source.sheet and source.sheet.worksheets) or [""] * len(items)
    rows: list[Row] = []
    for title, group in groupby(range(len(items)), titles.__getitem__):
        positions, above = list(group), dict[str, Any]()
        names = {name: None for position in positions for name in items[position]}
        columns = understand(names, f"{source.name}: sheet {title}" if title else source.name)
        own = []
        for position in positions:
            row = Row(source=source, position=position, worksheet=title, only_settles=columns.only_settles)
            above = _with_dittos(row, items[position], above, columns)
            _fill(row, above, columns)
            own.append(row)
        # An answer column with nothing in it is still to be filled in.
        if all(label.blank for row in own for label in row.labels):
            for row in own:
                row.labels = []
        rows += own
    return rows


def _with_dittos(
    row: Row, values: dict[str, Any], above: dict[str, Any], columns: TableColumns
) -> dict[str, Any]:
    dittos = [
        name for name, value in values.items() if isinstance(value, str) and value.strip() in cells.DITTO
    ]
    for name in dittos:
        if name not in above:
            row.report(f"{name} is {values[name].strip()}, and there is no row above. Write it out.")
        elif any(name == label.answer for label in columns.labels[1:]):
            row.report(
                f"{name} is {values[name].strip()}, which may mean above or to the left. Write it out."
            )
    return values | {name: above.get(name, values[name]) for name in dittos}


def _fill(row: Row, values: dict[str, Any], columns: TableColumns) -> None:
    def cell(role: str) -> Any:
        return _checked(row, values, columns.roles.get(role))

    with row.checking():
        row.id = text_of(cell("id")).strip()
    with row.checking():
        row.context = _context(row.source, cell("context"), text_of(cell("context_file")).strip())
    with row.checking():
        row.question = _required("question", text_of(cell("question"))).strip()
    row.annotator = text_of(values.get(columns.roles.get("annotator", ""))).strip()
    kept = [name for name in values if name in columns.slices or name == columns.roles.get("annotator")]
    row.slices = {name: text for name in kept if (text := text_of(values[name]).strip())}
    label = partial(_label, row, values)
    several = len(columns.labels) > 1
    row.labels = [label(own, own.answer * several) for own in columns.labels if own.answer in values]
    if text_of(values.get(settled := columns.roles.get("settled", ""))).strip() and settled:
        row.settled = label(LabelColumns(settled, None, None), "")


def _checked(row: Row, values: dict[str, Any], column: str | None) -> Any:
    if column is None:
        return None
    if row.source.sheet and (address := row.source.sheet.reformatted_cells.get((row.position, column))):
        raise CellError(
            f"cell {address} holds a date, a formatted number or a formula without its result, "
            f"so the {column} is not what it shows. Retype it as text."
        )
    if isinstance(value := values.get(column), str) and value in _EXCEL_ERRORS:
        raise CellError(f"{column} holds the spreadsheet error {value}. Type its text.")
    return value


def _label(row: Row, values: dict[str, Any], columns: LabelColumns, name: str) -> Label:
    try:
        answer, offset = _checked(row, values, columns.answer), values.get(columns.answer_start or "")
        references = cells.references_in(answer, offset if columns.answer_start else None, row.context)
        return Label(name, references, _checked(row, values, columns.evidence))
    except CellError as error:
        row.report(f"{name}: {error}" if name else str(error))
        return Label(name, [TypedAnswer("free", text_of(values[columns.answer]))])


def _required(role: str, text: str) -> str:
    if not text.strip():
        raise CellError(f"the {role} is blank. Fill it in on every row, or write 同上 for the one above.")
    return "" if text == cells.BLANK else text


def _context(source: Source, cell: object, file: str) -> str:
    text = text_of(cell)
    if file and text.strip():
        raise CellError("has both a context and a context_file. Clear one, or rename its column.")
    if file:
        return _required("context_file", _file_text(source, file))
    if isinstance(cell, list | dict) or looks_printed(text):
        raise CellError(f"the context {cells.quoted(text)} is a list, not a text. Give the text itself.")
    return _required("context", text)


def _file_text(source: Source, name: str) -> str:
    """A table may come from anyone, so it can name nothing outside its own folder."""
    if source.path is None or not os.path.isfile(source.path):
        raise CellError("a context_file is found from the table's folder. Give the table as a file.")
    folder = os.path.realpath(os.path.dirname(source.path))
    if (path := path_inside(folder, name)) is None:
        raise CellError(f"the context_file {name!r} is outside the table's folder. Move it there.")
    if path not in source.attached:
        if not os.path.isfile(path):
            raise CellError(f"the context_file {name!r} is not in the table's folder. Check its name.")
        try:
            text = attached_text(path, name, source.encoding)
        except InputError as error:
            raise CellError(str(error)) from None
        if "\0" in text or text.startswith(("%PDF", "{\\rtf")):
            raise CellError(f"the context_file {name!r} is not plain text. Save it as a .txt file.")
        source.attached[path] = text.replace("\r\n", "\n")
    return source.attached[path]
