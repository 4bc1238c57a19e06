"""The reports that a command writes beside its result: all of them, or none."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from mrctools.errors import InputError
from mrctools.files import atomic, is_standard_output, is_stream, read_bytes, refuse_overwrite


class ReportKind(NamedTuple):
    """An existing file is of this kind if it has one of the suffixes, or opens as `opening` does."""

    option: str
    suffixes: tuple[str, ...]
    opening: bytes
    appends: bool = False


HTML = ReportKind("--html", (".html", ".htm"), rb"\s*<(?:!doctype )?html")
JUNIT = ReportKind("--junit", (".xml",), rb"\s*<(?:\?xml|testsuite)")
# A CI system's summary file has no suffix, and holds what earlier steps wrote. JSON and sheets are refused.
SUMMARY = ReportKind("--summary", (".md",), rb"(?!\s*(?:\{|\[\s*[\[{\"])|PK|PAR1|.*,.*\r)", appends=True)
PER_QUESTION = ReportKind("--per-question", (), rb".*group.*dataset.*answer_type.*reference")
DISAGREEMENTS = ReportKind("--disagreements", (), rb"(?!)")

Destination = tuple[ReportKind, str | None]


def check_destinations(destinations: Sequence[Destination], inputs: Iterable[object]) -> None:
    """Call it before the work, so that a slip costs no time."""
    inputs, taken = list(inputs), dict[str, str]()
    for kind, path in destinations:
        if path is None or path == os.devnull:
            continue
        place = "-" if is_standard_output(path) else os.path.realpath(path)
        if taken.setdefault(place, kind.option) != kind.option:
            raise InputError(f"{path}: is named by both {taken[place]} and {kind.option}. Give each its own.")
        refuse_overwrite(path, inputs)
        if not is_stream(path) and os.path.isfile(path) and not path.lower().endswith(kind.suffixes):
            opening = read_bytes(path)[:4096].removeprefix(b"\xef\xbb\xbf")
            if opening.strip() and not re.match(kind.opening, opening, re.IGNORECASE):
                raise InputError(
                    f"{path}: exists, and {kind.option} will not replace what it holds. "
                    "Is the report's name missing? Choose another name, or remove that file."
                )


def write_reports(destinations: Sequence[Destination], *contents: Callable[[], bytes]) -> None:
    with ExitStack() as stack:
        for (kind, path), content in zip(destinations, contents, strict=True):
            if path is not None:
                file = stack.enter_context(atomic(path, kind.appends))
                file.write(content())
                file.flush()
