"""Dotted paths into JSON values: `output.pred`, `choices.0.message.content`."""

from collections.abc import Iterable
from typing import Any

from mrctools.formats.runs.run import Row

ABSENT = sentinel("ABSENT")


def value_at(value: Any, path: str) -> Any:
    """`ABSENT` if there is no such field. A null on the way gives null."""
    while value is not None:
        if isinstance(value, dict) and path in value:
            return value[path]  # A column's own name may hold a dot.
        step, dot, path = path.partition(".")
        if isinstance(value, dict):
            value = value.get(step, ABSENT)
        elif isinstance(value, list) and _is_index(step) and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        else:
            return ABSENT
        if not dot:
            break
    return value


def _is_index(step: str) -> bool:
    return step.removeprefix("-").isdecimal() and len(step) < 10


def column(rows: Iterable[Row], path: str) -> list[Any]:
    if "." not in path:
        return [row.get(path, ABSENT) for row in rows]
    return [value_at(row, path) for row in rows]


def is_given(value: object) -> bool:
    return value is not ABSENT and value is not None
