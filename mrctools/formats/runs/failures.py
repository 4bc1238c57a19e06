"""Which rows are failures: the system was asked, and gave nothing to score."""

from collections.abc import Collection, Sequence
from typing import Any

from mrctools.formats.runs.layout import UNFINISHED, Layout
from mrctools.formats.runs.paths import column
from mrctools.formats.runs.run import Row
from mrctools.formats.runs.values import is_blank

ERROR = "error"
_NO_ERROR = ("", "false", "0", "none", "{}", "[]")


def without_failures(
    answers: list[Any], rows: Sequence[Row], names: Collection[str], path: str, layout: Layout, is_named: bool
) -> list[Any]:
    """The answers from `path`, with None for each failure. `names` are the fields at the top of any row."""
    steps = path.split(".")

    def beside(name: str) -> list[list[Any]]:
        """What an API said of a request stands beside its answer, or further out."""
        paths = (".".join([*steps[:depth], name]) for depth in range(name not in names, len(steps)))
        return [column(rows, each) for each in paths if each != path]

    errors, endings = beside(ERROR), beside("finish_reason")

    def has_failed(position: int) -> bool:
        answer = answers[position]
        is_empty = isinstance(answer, str) and not answer.strip()
        own = [each[position] for each in errors if _is_error(each[position])]
        # In a layout of the user's own, text beside an answer may be a note on what is wrong with it.
        is_note = is_named and not is_empty and all(isinstance(error, str) for error in own)
        is_unfinished = any(str(each[position]) in UNFINISHED for each in endings)
        if layout.is_harness:
            return is_empty or is_unfinished or bool(own and not is_note)
        return (is_empty and is_unfinished) or bool(own and not is_note)

    if not (layout.is_harness or errors or endings):
        return answers
    return [None if has_failed(position) else answer for position, answer in enumerate(answers)]


def _is_error(value: object) -> bool:
    return not is_blank(value) and str(value).lower() not in _NO_ERROR
