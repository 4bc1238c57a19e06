"""xlsx. openpyxl is slow to import, so each function imports what it needs."""

import io
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
lazy from datetime import datetime
lazy from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

lazy from openpyxl import Workbook, load_workbook
lazy from openpyxl.cell.read_only import ReadOnlyCell
lazy from openpyxl.utils.escape import unescape
lazy from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
lazy from openpyxl.worksheet._writer import WorksheetWriter
lazy from openpyxl.writer.excel import ExcelWriter

from mrctools.errors import InputError
from mrctools.files import MAX_UNPACKED
from mrctools.sheets.sheet import HEADER_ROWS, IsHeader, Sheet, sheet_under

_MAX_CELL = 32_767
_MAX_ROWS = 1_048_576
_WIDEST_COLUMN = 50
# Excel keeps 15 digits of a number, and turns the rest of a long one into zeros.
_DIGITS = 15
# Colours and the blanks that align a column change no character.
_LAYOUT_ONLY = re.compile(r"_.|\[(?:Black|Blue|Cyan|Green|Magenta|Red|White|Yellow|Color ?\d+)\]|\\? ")
_NOT_XML = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


class _Cell(NamedTuple):
    text: str
    # Its address, if it shows something other than `text`.
    reformatted: str = ""


_BLANK = _Cell("")
# By row and column. Only the cells that hold something, since formatting can reach a million rows.
_Cells = dict[int, dict[int, _Cell]]


def read_xlsx(content: bytes, name: str, is_header: IsHeader) -> Sheet | None:
    """The rows of every visible worksheet that has a header. None if none has."""
    try:
        unpacked = sum(entry.file_size for entry in ZipFile(io.BytesIO(content)).infolist())
        if unpacked > MAX_UNPACKED // 4:
            raise InputError(f"{name}: unpacks to more than 512 MiB, the limit. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):  # Of drop-down lists and styles that it drops.
            book = load_workbook(io.BytesIO(content), read_only=True, keep_links=False)
            visible = {page.title: _cells(page) for page in book.worksheets if page.sheet_state == "visible"}
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise InputError(f"{name}: is not a readable xlsx file ({error}). Unpack or save it again.") from None
    found = {title: sheet for title, cells in visible.items() if (sheet := _sheet(cells, name, is_header))}
    filled = {title: sheet for title, sheet in found.items() if sheet.rows} or found
    return _joined(filled) if len(filled) > 1 else next(iter(filled.values()), None)


def _cells(page: Any) -> _Cells:
    """Through openpyxl's parser: its worksheets make an object for every empty or merged cell."""

    class Parser(WorkSheetParser):  # type: ignore[misc]
        def parse_cell(self, element: Any) -> Any:
            cell = ReadOnlyCell(page, **super().parse_cell(element))
            # A formula that a script wrote has no result until a spreadsheet has opened the file.
            pending = cell.value is None and cell.data_type == "n" and element.find(FORMULA_TAG) is not None
            return cell.column, _Cell("=", cell.coordinate) if pending else _shown(cell)

    book = page.parent
    with page._get_source() as xml:
        parser = Parser(xml, page._shared_strings, True, book.epoch, book._date_formats)
        rows = ((n, {column: cell for column, cell in row if cell.text}) for n, row in parser.parse())
        cells = {number: row for number, row in rows if row}
    numbers = sorted(cells)
    # One judgment is often merged down beside its questions.
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        if first := cells.get(merged.min_row, {}).get(merged.min_col):
            below = numbers[bisect_right(numbers, merged.min_row) : bisect_right(numbers, merged.max_row)]
            for number in below:
                cells[number][merged.min_col] = first
    return cells


def _shown(cell: Any) -> _Cell:
    value = cell.value
    if value is None:
        return _BLANK
    # The sections of a format are for positive numbers, negative ones, zero and text.
    sections = _LAYOUT_ONLY.sub("", cell.number_format).split(";")
    if isinstance(value, bool):
        return _Cell(str(value).upper())
    if isinstance(value, str):
        text, as_shown = unescape(value), "@" not in sections[-1] or sections[-1] == "@"
    elif isinstance(value, int | float):
        format = sections[min(0 if value > 0 else 1 if value < 0 else 2, len(sections) - 1)]
        text = str(value) if isinstance(value, int) else f"{value:.{_DIGITS}g}"
        as_shown = abs(value) < 10**_DIGITS and "e" not in text
        if set(format) == {"0"} and text.removeprefix("-").isdecimal():
            text = text.zfill(len(format) + (value < 0))
        else:
            as_shown &= format.lower() in ("general", "@")
    else:
        text, as_shown = str(value).removesuffix(" 00:00:00"), False
    return _Cell(text, "" if as_shown else cell.coordinate)


def _sheet(cells: _Cells, name: str, is_header: IsHeader) -> Sheet | None:
    numbers = sorted(cells)
    top = next((n for n in numbers[:HEADER_ROWS] if is_header([c.text for c in cells[n].values()])), None)
    if top is None:
        return None
    header = {column: cell.text for column, cell in sorted(cells[top].items())}
    rows = ((n, [cells[n].get(column, _BLANK).text for column in header]) for n in numbers if n > top)
    sheet = sheet_under(list(header.values()), rows, name)
    outside = (
        (column, cell.text)
        for n in sheet.numbers
        for column, cell in cells[n].items()
        if column not in header
    )
    sheet.unnamed = next(
        (text for column, text in outside if text.strip() and (column > 1 or not text.isdecimal())),
        sheet.unnamed,
    )
    sheet.reformatted_cells = {
        (position, header[column].strip()): cell.reformatted
        for position, number in enumerate(sheet.numbers)
        for column, cell in cells[number].items()
        if cell.reformatted and column in header
    }
    return sheet


def _joined(sheets: dict[str, Sheet]) -> Sheet:
    whole = Sheet([], [])
    for title, sheet in sheets.items():
        for (position, column), address in sheet.reformatted_cells.items():
            whole.reformatted_cells[len(whole.rows) + position, column] = f"{title}!{address}"
        whole.rows += sheet.rows
        whole.unnamed = whole.unnamed or sheet.unnamed
        whole.numbers += sheet.numbers
        whole.worksheets += [title] * len(sheet.rows)
    return whole


def xlsx_bytes(rows: Iterable[Sequence[str]], name: str) -> bytes:
    """Every cell is formatted as text, so that a date typed into it later stays as typed."""
    book, widths = Workbook(), dict[str, int]()
    page = book.active
    for number, row in enumerate(rows, 1):
        if number > _MAX_ROWS:
            raise InputError(f"{name}: has more rows than xlsx can hold. Write CSV.")
        for column, text in enumerate(row, 1):
            stored = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
            if len(stored) > _MAX_CELL:
                raise InputError(f"{name}: row {number} has a text too long for an xlsx cell. Write CSV.")
            cell = page.cell(number, column, stored)
            cell.data_type, cell.number_format = "s", "@"
            width = len(text[:_WIDEST_COLUMN].encode("gb18030"))  # A Chinese character is two wide.
            widths[cell.column_letter] = max(widths.get(cell.column_letter, 0), width)
    for letter, width in widths.items():
        page.column_dimensions[letter].width = min(width + 4, _WIDEST_COLUMN)
    page.freeze_panes = "A2"
    return _saved(book)


def _saved(book: Any) -> bytes:
    """The same bytes for the same rows, and no temporary file, which a full disk would leave half closed."""

    class Undated(ZipFile):
        def writestr(self, name: Any, data: Any) -> None:  # type: ignore[override]
            super().writestr(ZipInfo(name), data, ZIP_DEFLATED)

    class Writer(ExcelWriter):  # type: ignore[misc]
        def write_worksheet(self, page: Any) -> None:
            writer = WorksheetWriter(page, io.BytesIO())
            writer.write()
            page._drawing, page._rels = None, writer._rels
            self._archive.writestr(page.path[1:], writer.read())
            self.manifest.append(page)

    book.properties.created = book.properties.modified = datetime(2000, 1, 1)
    content = io.BytesIO()
    Writer(book, Undated(content, "w")).save()
    return content.getvalue()
