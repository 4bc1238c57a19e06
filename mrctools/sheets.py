"""Spreadsheets, CSV or xlsx, as rows of text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec import Struct

from mrctools.errors import InputError
from mrctools.files import MAX_UNPACKED

# A title or a few blank rows may stand above the header.
_HEADER_ROWS = 20
_MAX_XLSX_CELL = 32_767
# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class Sheet(Struct):
    """Rows by column name, with their numbers as a spreadsheet shows them."""

    rows: list[dict[str, str]]
    numbers: list[int]
    # Column name to the first cell whose stored value is not the text that it shows, such as a date.
    reformatted: dict[str, str] = {}


IsHeader = Callable[[Sequence[str]], bool]


def read_csv(text: str, name: str, is_header: IsHeader) -> Sheet | None:
    """None if no delimiter gives a header."""
    csv.field_size_limit(2**31 - 1)
    for delimiter in ",;\t|":
        top = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=delimiter)
        if any(map(is_header, islice(top, _HEADER_ROWS))):
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
            try:
                rows = [[c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in row] for row in reader]
            except csv.Error as error:
                raise InputError(f"{name}: line {reader.line_num}: {error}. Check its quotes.") from None
            return _sheet(rows, name, is_header)
    return None


def read_xlsx(content: bytes, name: str, is_header: IsHeader) -> Sheet | None:
    from zipfile import ZipFile

    from openpyxl import load_workbook

    try:
        too_big = (
            sum(entry.file_size for entry in ZipFile(io.BytesIO(content)).infolist()) > MAX_UNPACKED // 4
        )
        book = None if too_big else load_workbook(io.BytesIO(content), data_only=True)
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise InputError(f"{name}: is not a readable xlsx file ({error}). Unpack or save it again.") from None
    if book is None:
        raise InputError(f"{name}: unpacks to more than 512 MiB, the limit. Save it as CSV.")
    found = {page.title: sheet for page in book.worksheets if (sheet := _read_page(page, name, is_header))}
    if len(found) > 1:
        raise InputError(
            f"{name}: the sheets {', '.join(found)} all hold data. Save each as a file of its own."
        )
    return next(iter(found.values()), None)


def _read_page(page: Any, name: str, is_header: IsHeader) -> Sheet | None:
    cells = [list(row) for row in page.iter_rows()]
    for merged in page.merged_cells.ranges:
        # One judgment is often merged down beside its questions.
        column = merged.min_col - 1
        for row in cells[merged.min_row : merged.max_row]:
            row[column] = cells[merged.min_row - 1][column]
    rows = [[_cell_text(cell) for cell in row] for row in cells]
    header = next(filter(is_header, rows[:_HEADER_ROWS]), None)
    if header is None:
        return None
    sheet = _sheet(rows, name, is_header)
    for number in sheet.numbers:
        for column, cell in zip(header, cells[number - 1], strict=True):
            if (
                cell.value is not None
                and cell.data_type != "s"
                and not re.fullmatch("General|0+|@", cell.number_format)
            ):
                sheet.reformatted.setdefault(column.strip(), cell.coordinate)
    return sheet


def _cell_text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, str):
        return str(unescape(value))
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def _sheet(rows: list[list[str]], name: str, is_header: IsHeader) -> Sheet:
    top = next(number for number, row in enumerate(rows) if is_header(row))
    header = [cell.strip() for cell in rows[top]]
    if twice := [column for column in header if column and header.count(column) > 1]:
        raise InputError(f"{name}: two columns are named {twice[0]!r}. Rename one.")
    sheet = Sheet([], [])
    for number, row in enumerate(rows[top + 1 :], top + 2):
        if not "".join(row).strip() or row == rows[top]:
            continue
        if any(row[len(header) :]) or any(header[len(row) :]):
            cause = f"has {len(row)} cells, and the header {len(header)}"
            raise InputError(f"{name}: row {number} {cause}. Quote the cells that hold a delimiter.")
        sheet.rows.append({column: cell for column, cell in zip(header, row, strict=False) if column})
        sheet.numbers.append(number)
    return sheet


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    def guarded(row: Sequence[object]) -> Iterator[object]:
        return ("'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)

    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(guarded, rows))
    return buffer.getvalue()


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    text = csv_text(rows)
    # Excel reads anything but ASCII only after a byte-order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def xlsx_bytes(rows: Iterable[Sequence[str]], name: str) -> bytes:
    from datetime import datetime
    from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

    from openpyxl import Workbook
    from openpyxl.writer.excel import ExcelWriter

    book = Workbook()
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            stored = re.sub(
                r"[\0-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)", lambda m: f"_x{ord(m[0]):04X}_", text
            )
            if len(stored) > _MAX_XLSX_CELL:
                raise InputError(f"{name}: row {number} has a text too long for an xlsx cell. Write CSV.")
            book.active.cell(number, column, stored).data_type = "s"
    # Fixed dates give the same bytes for the same rows.
    book.properties.created = book.properties.modified = datetime(2000, 1, 1)
    dated, undated = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, ZipFile(dated, "w")).save()
    with ZipFile(dated) as source, ZipFile(undated, "w") as target:
        for entry in source.namelist():
            target.writestr(ZipInfo(entry), source.read(entry), ZIP_DEFLATED)
    return undated.getvalue()
