"""CSV, with any of the usual delimiters."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from mrctools.errors import InputError
from mrctools.sheets.sheet import HEADER_ROWS, IsHeader, Sheet, sheet_under

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def read_csv(text: str, name: str, is_header: IsHeader) -> Sheet | None:
    """None if no delimiter gives a header."""
    csv.field_size_limit(2**31 - 1)
    for delimiter in ",;\t|":
        top = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=delimiter)
        if any(map(is_header, islice(top, HEADER_ROWS))):
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
            rows = enumerate((list(map(_unguarded, row)) for row in reader), 1)
            try:
                return sheet_under(next(row for _, row in rows if is_header(row)), rows, name)
            except csv.Error as error:
                raise InputError(f"{name}: line {reader.line_num}: {error}. Check its quotes.") from None
    return None


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def csv_text(rows: Iterable[Sequence[object]], line_end: str = "\n") -> str:
    """By default for a text stream, which on Windows adds the carriage returns itself."""

    def guarded(row: Sequence[object]) -> Iterator[object]:
        return ("'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)

    buffer = io.StringIO()
    csv.writer(buffer, lineterminator=line_end).writerows(map(guarded, rows))
    return buffer.getvalue()


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    text = csv_text(rows, "\r\n")
    # Excel reads anything but ASCII only after a byte-order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
