"""Where a predicted text stands in the passages, though spaced otherwise or put together from parts."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from mrctools.schema import Fact, Record, Span
from mrctools.spans import locate, on_edge

_MOST_PARTS = 8
_SHORTEST_PART = 2
_LONG_PART = 6


@lru_cache(maxsize=64)
def _squeezed(text: str) -> tuple[str, list[int]]:
    """The letters and digits in lower case, and where each came from."""
    places = [place for place, character in enumerate(text) if character.isalnum()]
    return "".join([text[place].lower()[0] for place in places]), places


def spans_of(text: str, record: Record, evidence: Sequence[Fact]) -> tuple[list[Span], str]:
    """The spans to mark, and a note if they do not read exactly as the text does."""
    references = [answer for answer in record.answers or () if answer.spans]
    if same := next((answer for answer in references if answer.text == text), None):
        return same.spans, ""
    if span := locate(record.passages, text.strip(), evidence):
        return [span], ""
    wanted = _squeezed(text)[0]
    same = next((answer for answer in references if _squeezed(answer.text)[0] == wanted), None)
    spans = same.spans if same else _parts(text, record, evidence)
    if len(spans) > 1:
        return spans, f"Marked in {len(spans)} parts."
    if spans:
        return spans, "Marked without regard to spaces, punctuation or case."
    return [], "As a whole, this text is not in the passages, so it has no mark."


def _parts(text: str, record: Record, evidence: Sequence[Fact]) -> list[Span]:
    """Each part is the longest that stands anywhere. Nothing, unless a few parts make up the whole."""
    wanted, origins = _squeezed(text)
    passages = [passage.text for passage in record.passages]
    squeezed = list(map(_squeezed, passages))
    spans: list[Span] = []
    start = 0
    while start < len(wanted) and len(spans) < _MOST_PARTS:
        ends = range(start + 1, len(wanted) + 1)
        end = start + bisect_left(
            ends, True, key=lambda end: all(wanted[start:end] not in s for s, _ in squeezed)
        )
        # A part leaves enough for the next. Only long ones may meet inside a word or a number.
        while start < end < len(wanted):
            shorter = min(end - start, len(wanted) - end)
            if shorter >= (_SHORTEST_PART if on_edge(text, origins[end]) else _LONG_PART):
                break
            end -= 1
        if end - start < min(_SHORTEST_PART, len(wanted)):
            return []
        part = wanted[start:end]
        number = next(number for number, (letters, _) in enumerate(squeezed) if part in letters)
        letters, places = squeezed[number]
        first = letters.index(part)
        as_written = passages[number][places[first] : places[first + len(part) - 1] + 1]
        spans += filter(None, [locate(record.passages, as_written, evidence)])
        start = end
    return spans if start == len(wanted) else []
