"""A record cut down to a selection, and the way from its offsets to the original's and back."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from mrctools.formats.registry import source_format
from mrctools.schema import Answer, Record, Span
from mrctools.spans import sentence_ends


def cut(record: Record, selection: Sequence[list[str]]) -> Record:
    """A new record. Its answers' texts, types and evidence stay, so that it scores as the old one does."""
    passages = [replace(old, sentences=kept) for old, kept in zip(record.passages, selection, strict=True)]
    if passages == record.passages:
        return replace(record, passages=passages)
    pairs = zip(record.passages, passages, strict=True)
    starts = [([0, *sentence_ends(old)], [0, *sentence_ends(new)]) for old, new in pairs]
    answers = record.answers and [_follow(answer, starts) for answer in record.answers]
    # A sentence can lose only its end, so a second cut leaves its start in the original as it was.
    offsets = record.source_offsets or [old[:-1] for old, _ in starts]
    extra = source_format(record).shortened_extra(record)
    return replace(record, passages=passages, answers=answers, source_offsets=offsets, extra=extra)


def _follow(answer: Answer, starts: Sequence[tuple[list[int], list[int]]]) -> Answer:
    """An answer is lost with any character of any span, even if its text also stands elsewhere."""
    spans = []
    for span in answer.spans:
        old, new = starts[span.passage]
        start, end = _kept_before(span.start, old, new), _kept_before(span.end, old, new)
        if end - start != span.end - span.start:
            return replace(answer, spans=[], lost=True)
        spans.append(Span(span.passage, start, end))
    return replace(answer, spans=spans)


def _kept_before(offset: int, old_starts: list[int], new_starts: list[int]) -> int:
    number = bisect_right(old_starts, offset) - 1
    return min(
        new_starts[number] + offset - old_starts[number], new_starts[min(number + 1, len(new_starts) - 1)]
    )


def source_spans(record: Record, spans: Sequence[Span]) -> list[Span]:
    """Where the spans' text stood before `extract`. A span that runs across a gap becomes several."""
    if not record.source_offsets:
        return list(spans)
    found: list[Span] = []
    # A plugin may name a passage that is not there.
    for span in (span for span in spans if span.passage < len(record.passages)):
        first = len(found)
        bounds = pairwise([0, *sentence_ends(record.passages[span.passage])])
        for (start, end), source in zip(bounds, record.source_offsets[span.passage], strict=True):
            left, right = (source + at - start for at in (max(start, span.start), min(end, span.end)))
            if left < right:
                touches = len(found) > first and found[-1].end == left
                found.append(Span(span.passage, found.pop().start if touches else left, right))
    return found
