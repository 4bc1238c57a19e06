"""What an extractor is: two orders of preference. Budgets and labels are not its concern."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mrctools.schema import Passage, Record


class Preference(NamedTuple):
    """Sentence numbers, the most wanted first.

    With `truncate`, the first that does not fit is cut short and ends the passage. Without, it is skipped.
    """

    sentences: Sequence[int]
    truncate: bool = False


class Extractor(NamedTuple):
    """Both functions get a record without labels, and are called only when something has to go.

    `sentences_for_each`, if there is one, does the work of `sentences` for several questions on one passage.
    """

    passages: Callable[[Record], Sequence[int]]
    sentences: Callable[[Record, Passage], Preference]
    max_passages: int | None = None
    sentences_for_each: Callable[[Sequence[Record], Passage], list[Preference]] | None = None


# Plain truncation: the first passages, and the start of each.
LEAD = Extractor(
    passages=lambda record: range(len(record.passages)),
    sentences=lambda _, passage: Preference(range(len(passage.sentences)), truncate=True),
)


def best_first(scores: Sequence[float]) -> list[int]:
    """Positions by falling score; the earlier one on a tie."""
    return sorted(range(len(scores)), key=scores.__getitem__, reverse=True)


def with_neighbours(scores: Sequence[float]) -> list[float]:
    """Each score, plus half of those beside it and a quarter of the next: answers stand near a match."""
    padded = [0.0, 0.0, *scores, 0.0, 0.0]
    windows = zip(padded, padded[1:], scores, padded[3:], padded[4:], strict=False)
    return [
        own + (left + right) / 2 + (far_left + far_right) / 4
        for far_left, left, own, right, far_right in windows
    ]
