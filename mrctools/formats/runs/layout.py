"""What a prediction layout says of its rows."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from mrctools.formats.runs.run import Row

Failure = Literal["too long", "refused", "cut off", "empty", "error"]

# Values of `finish_reason`. These come with HTTP 200, and often with the start of an answer.
UNFINISHED: dict[str, Failure] = {
    "length": "cut off",
    **dict.fromkeys(["model_length", "model_context_window_exceeded"], "too long"),
    **dict.fromkeys(["content_filter", "sensitive", "refusal"], "refused"),
    **dict.fromkeys(["abort", "aborted", "error", "network_error", "insufficient_system_resource"], "error"),
}


class LayoutError(ValueError):
    """A row is in a known layout, and still holds nothing that can be scored."""


class Layout(Struct, frozen=True, kw_only=True):
    """Each field is a dotted path. Of several, the first that the rows have counts."""

    name: str
    # The fields that tell it from the other layouts.
    signs: tuple[str, ...]
    answer: tuple[str, ...]
    # With none of these, a column with one of the usual names for an id.
    id: tuple[str, ...] = ()
    # A field that only counts the rows.
    position: str | None = None
    evidence: tuple[str, ...] = ()
    confidence: tuple[str, ...] = ()
    retrieved: tuple[str, ...] = ()
    question: tuple[str, ...] = ()
    prompt: tuple[str, ...] = ()
    references: tuple[str, ...] = ()
    # The harness's copy of the item that it was given, in any format.
    item: tuple[str, ...] = ()
    # Patterns for its remaining fields, none of which holds the answer.
    others: tuple[str, ...] = ()
    # A harness writes "" where generation gave nothing. Elsewhere that is "no answer".
    is_harness: bool = False
    # Whether `prepare` takes the final answer out of each reply that cites evidence.
    parses_replies: bool = False
    # The rows to read, given the path that the user named for the answer, where several stand for one.
    select: Callable[[list[Row], str | None], list[Row]] | None = None
    # Changes a row in place, where paths alone do not reach what it means.
    prepare: Callable[[Row], None] | None = None
    # A reference without what the harness puts around it.
    reference_text: Callable[[str], str] | None = None


def texts_in(value: Any) -> list[str]:
    """Every text at any depth, in order."""
    texts, waiting = [], [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            texts.append(value)
        elif isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
    return texts
