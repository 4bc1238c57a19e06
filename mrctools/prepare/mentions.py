"""Choosing, by the question, which mention of an answer is the one that answers it."""

from collections.abc import Sequence

from msgspec.structs import replace

from mrctools.prepare.relevance import relevance
from mrctools.schema import Answer, Record, Span
from mrctools.spans import on_edge as on_edge
from mrctools.spans import occurrences, sentence_ends, touched


def at_best_mentions(record: Record, answer: Answer) -> Answer:
    """A copy with each span at its best mention. No two spans of one answer come to overlap."""
    spans = list(answer.spans)
    for position, span in enumerate(spans):
        spans[position] = _best_mention(record, span, spans[:position] + spans[position + 1 :])
    return replace(answer, spans=spans)


def _best_mention(record: Record, span: Span, others: Sequence[Span]) -> Span:
    passage = record.passages[span.passage]
    text, length = passage.text, span.end - span.start
    starts = list(occurrences(text, text[span.start : span.end]))
    # An offset past the first mention was chosen on purpose.
    if len(starts) < 2 or span.start != starts[0]:
        return span
    odds = relevance(record.question, passage.sentences, record.chinese).tolist()
    ends = sentence_ends(passage)

    def merit(start: int) -> tuple[bool, bool, float]:
        end = start + length
        free = not any(o.passage == span.passage and o.start < end and start < o.end for o in others)
        whole = on_edge(text, start) and on_edge(text, end)
        return free, whole, max(odds[sentence] for sentence in touched(ends, start, end))

    start = max(starts, key=merit)
    return Span(span.passage, start, start + length)
