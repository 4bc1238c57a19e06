import datetime
import io
import os
import subprocess
import sys
import time

import pytest
from cases import EXAMPLES
from openpyxl import Workbook
from openpyxl.worksheet.cell_range import CellRange

from mrctools.sheets import read_xlsx


def read(book):
    book.save(content := io.BytesIO())
    return read_xlsx(content.getvalue(), "a.xlsx", lambda names: "answer" in names)


def with_answer(value, format="General"):
    book = Workbook()
    book.active.append(["id", "answer"])
    book.active.append(["1", value])
    book.active["B2"].number_format = format
    return book


@pytest.mark.parametrize(
    ("value", "format", "shown"),
    [
        (12, "0000", "0012"),
        (-12, "0000", "-0012"),
        (5000, "0_ ", "5000"),
        (5000, "0_);[Red]\\(0\\)", "5000"),
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
        ("2%", "0%", "2%"),
        (datetime.date(2032, 4, 8), 'yyyy"年"m"月"d"日"', None),
        (0.02, "0%", None),
        (0.5, "0", None),
        (-5, "0_);[Red]\\(0\\)", None),
        (1200.5, "#,##0.00", None),
        (5000, '0"元"', None),
        ("5000", '@"元"', None),
        (1.1e17, "General", None),
        ("=A2", "General", None),
    ],
)
def test_a_cell_is_read_as_shown_or_listed(value, format, shown):
    sheet = read(with_answer(value, format))
    assert sheet.reformatted == ({} if shown else {"answer": "B2"})
    assert shown in (None, sheet.rows[0]["answer"])


def test_formatting_to_the_last_row_costs_nothing():
    book = with_answer("张三")
    book.active["XFD1048576"].number_format = "0%"
    book.active.merged_cells.add(CellRange("C1:Z1048576"))
    started = time.process_time()
    assert read(book).rows == [{"id": "1", "answer": "张三"}]
    assert time.process_time() - started < 1


def test_a_hidden_worksheet_is_left_out_and_the_others_are_named():
    book = with_answer(0.02, "0%")
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.copy_worksheet(book.active).title = "B"
    sheet = read(book)
    assert (sheet.place(1), list(sheet.reformatted_cells.values())) == (
        "sheet B, row 2",
        ["Sheet!B2", "B!B2"],
    )


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
def test_a_full_disk_while_writing_xlsx_gives_a_message(tmp_path):
    import resource

    done = subprocess.run(
        [sys.executable, "-m", "mrctools", "convert", EXAMPLES / "cail2020.json", "-o", "out.xlsx"],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
    )
    assert (done.returncode, b"Traceback" in done.stderr, os.listdir(tmp_path)) == (2, False, [])
