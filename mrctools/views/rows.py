"""Per-question rows as a file."""

from collections.abc import Iterable, Mapping

import msgspec

from mrctools.files import Path
from mrctools.formats.output import suffix_of


def rows_bytes(rows: Iterable[Mapping[str, object]], path: Path) -> bytes:
    """CSV if the name says so, and otherwise JSON Lines."""
    if suffix_of(path) != ".csv":
        return msgspec.json.Encoder().encode_lines(rows)
    from mrctools.sheets import csv_bytes

    listed = list(rows)
    header = list({name: None for row in listed for name in row})
    return csv_bytes([header, *([row.get(name) for name in header] for row in listed)])
