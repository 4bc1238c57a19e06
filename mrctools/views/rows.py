"""Per-question rows as a file."""

import os
from collections.abc import Iterable, Mapping

import msgspec

from mrctools.errors import InputError
from mrctools.files import Path
from mrctools.formats.mrc import MRC
from mrctools.formats.output import output_format, suffix_of
lazy from mrctools.sheets import csv_bytes


def rows_bytes(rows: Iterable[Mapping[str, object]], path: Path) -> bytes:
    """CSV if the name says so, and otherwise JSON Lines."""
    if output_format(None, path) is not MRC and suffix_of(path) != ".csv":
        raise InputError(f"{os.fspath(path)}: per-question scores are CSV or JSON Lines. Use .csv or .jsonl.")
    if suffix_of(path) != ".csv":
        return msgspec.json.Encoder().encode_lines(rows)
    listed = list(rows)
    header = list({name: None for row in listed for name in row})
    return csv_bytes([header, *([row.get(name) for name in header] for row in listed)])
