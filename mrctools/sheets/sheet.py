"""The rows under a header."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from mrctools.errors import InputError

IsHeader = Callable[[Sequence[str]], bool]

# A title or a few blank rows may stand above the header.
HEADER_ROWS = 20


class Sheet(Struct):
    """Rows by column name, with their numbers as a spreadsheet shows them."""

    rows: list[dict[str, str]]
    numbers: list[int]
    # Each row's worksheet, if the rows come from several.
    worksheets: list[str] = []
    # A row's position and a column's name, to the address of a cell that shows other text than we read.
    reformatted_cells: dict[tuple[int, str], str] = {}

    # The first cell under a blank header, but for the row numbers that pandas writes.
    unnamed: str | None = None

    @property
    def reformatted(self) -> dict[str, str]:
        """Column name to its first cell that shows other text than we read, such as a date."""
        return {column: address for (_, column), address in reversed(self.reformatted_cells.items())}

    def place(self, position: int) -> str:
        row = f"row {self.numbers[position]}"
        return f"sheet {self.worksheets[position]}, {row}" if self.worksheets else row


def sheet_under(top: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]], name: str) -> Sheet:
    """The numbered rows that follow the header `top`, without the blank ones and repeats of the header."""
    header = [cell.strip() for cell in top]
    if twice := [column for column, count in Counter(header).items() if column and count > 1]:
        raise InputError(f"{name}: two columns are named {twice[0]!r}. Rename one.")
    sheet = Sheet([], [])
    for number, row in rows:
        if not any(map(str.strip, row)) or row == top:
            continue
        if any(row[len(header) :]) or any(header[len(row) :]):
            cause = f"has {len(row)} cells, and the header {len(header)}"
            raise InputError(f"{name}: row {number} {cause}. Quote the cells that hold a delimiter.")
        sheet.rows.append({column: cell for column, cell in zip(header, row, strict=False) if column})
        sheet.numbers.append(number)
        if not all(header) and not sheet.unnamed:
            cells = enumerate(zip(header, row, strict=False))
            sheet.unnamed = next(
                (c for i, (column, c) in cells if not column and c.strip() and (i or not c.isdecimal())), None
            )
    return sheet
