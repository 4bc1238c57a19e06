"""Spreadsheets, CSV or xlsx, as rows of text."""

from mrctools.sheets.delimited import csv_bytes, csv_text, read_csv
from mrctools.sheets.sheet import IsHeader, Sheet
from mrctools.sheets.workbook import read_xlsx, xlsx_bytes

__all__ = ["IsHeader", "Sheet", "csv_bytes", "csv_text", "read_csv", "read_xlsx", "xlsx_bytes"]
