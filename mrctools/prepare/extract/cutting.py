"""A record cut down to a selection, with its spans moved to match."""

from bisect import bisect_right
from collections.abc import Sequence

from msgspec.structs import replace

from mrctools.formats.base import pack, unpack, without
from mrctools.schema import Answer, Record, Span
from mrctools.spans import sentence_ends

_LOCATED_IN_WORDS = ("answer_docs", "answer_spans", "fake_answers", "match_scores")


def cut(record: Record, selection: Sequence[list[str]]) -> Record:
    """A new record. Its answers' texts, types and evidence stay, so that it scores as the old one does."""
    passages = [replace(old, sentences=kept) for old, kept in zip(record.passages, selection, strict=True)]
    if passages == record.passages:
        return replace(record, passages=passages)
    pairs = zip(record.passages, passages, strict=True)
    starts = [([0, *sentence_ends(old)], [0, *sentence_ends(new)]) for old, new in pairs]
    answers = record.answers and [_follow(answer, starts) for answer in record.answers]
    return replace(record, passages=passages, answers=answers, extra=_without_old_text(record))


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


def _without_old_text(record: Record) -> str:
    """DuReader's leftovers hold the uncut text as words, and answers located in those."""
    extra = unpack(record, "dureader")
    if not extra:
        return record.extra
    extra["documents"] = [without(fields, "segmented_paragraphs") for fields in extra.get("documents", ())]
    extra["fields"] = without(extra.get("fields", {}), *_LOCATED_IN_WORDS)
    return pack(**extra)
