"""What a user is told when the input is at fault."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """Bad input or usage. The message names the file, the record, the cause and the remedy."""


class DataWarning(UserWarning):
    """Something was repaired or assumed while reading."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the known ones."""
    from difflib import get_close_matches

    choices = list(known)
    close = get_close_matches(name, choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}."


def choose(kind: str, name: str, registry: Mapping[str, T]) -> T:
    """Look a name up in a registry, or say what the choices are."""
    if name not in registry:
        raise InputError(f"There is no {kind} {name!r}. {suggest(name, registry)}")
    return registry[name]


def counted(number: int, noun: str) -> str:
    """`1 question`, `1,200 questions`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
