"""What a user is told when the input is at fault."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any
lazy from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or usage. The message names the file, the record, the cause and the remedy."""


class DataWarning(UserWarning):
    """Something was repaired or assumed while reading."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the known ones."""
    choices = list(known)
    close = get_close_matches(name, choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}."


def choose[T](kind: str, name: str, registry: Mapping[str, T]) -> T:
    """Look a name up in a registry, or say what the choices are."""
    if name not in registry:
        raise InputError(f"There is no {kind} {name!r}. {suggest(name, registry)}")
    return registry[name]


def counted(number: int, noun: str) -> str:
    """`1 question`, `1,200 questions`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def whole_number(value: Any, name: str) -> int:
    """numpy's integers are as good as Python's, but JSON and `random` refuse them."""
    try:
        return operator.index(value)
    except TypeError:
        raise InputError(f"{name} is {value!r}. Give a whole number.") from None
