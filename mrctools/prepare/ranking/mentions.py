"""Choosing, by the question, which mention of an answer is the one that answers it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from mrctools.prepare.ranking.relevance import passage_relevance, relevance
from mrctools.schema import Answer, Record, Span
from mrctools.spans import occurrences, on_edge, sentence_ends, touched
from mrctools.text.overlap import Floats


def at_best_mentions(record: Record) -> list[Answer]:
    """Copies of the references, with each span that stood at the first of several mentions at the best."""
    references, ranker = record.answers or [], _MentionRanker(record)
    choices = {span: ranker.choices(span) for answer in references for span in answer.spans}
    settled = [span for span, mentions in choices.items() if len(mentions) < 2]
    placed = []
    for answer in references:
        spans = list(answer.spans)
        for position, span in enumerate(answer.spans):
            if span not in settled:
                spans[position] = ranker.best(
                    choices[span], spans[:position] + spans[position + 1 :], settled
                )
        placed.append(replace(answer, spans=spans))
    return placed


class _MentionRanker:
    """One record's mentions. A passage's sentences are scored once, and only if there is a choice to make."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._texts = [passage.text for passage in record.passages]
        self._scored: dict[int, tuple[list[int], list[float]]] = {}

    def choices(self, span: Span) -> list[Span]:
        part = self._texts[span.passage][span.start : span.end]
        mentions = [
            Span(number, start, start + len(part))
            for number, text in enumerate(self._texts)
            for start in occurrences(text, part)
        ]
        # An offset past the first mention was chosen on purpose.
        return mentions if span in mentions[:1] else [span]

    def best(self, mentions: Sequence[Span], taken: Sequence[Span], settled: Sequence[Span]) -> Span:
        """In order: clear of the answer's other spans, whole, where another reference is, likeliest."""

        def rank(mention: Span) -> tuple[bool, bool, bool, float]:
            text = self._texts[mention.passage]
            whole = on_edge(text, mention.start) and on_edge(text, mention.end)
            return (
                not _overlaps(mention, taken),
                whole,
                _overlaps(mention, settled),
                self._log_probability(mention),
            )

        return max(mentions, key=rank)

    def _log_probability(self, mention: Span) -> float:
        if mention.passage not in self._scored:
            passage = self._record.passages[mention.passage]
            logits = relevance(self._record.question, passage.sentences, self._record.chinese)
            scores = self._passage_scores[mention.passage] - np.logaddexp(0, -logits)
            self._scored[mention.passage] = sentence_ends(passage), scores.tolist()
        ends, scores = self._scored[mention.passage]
        return max(scores[sentence] for sentence in touched(ends, mention.start, mention.end))

    @cached_property
    def _passage_scores(self) -> Floats:
        return passage_relevance(self._record.question, self._record.passages, self._record.chinese)


def _overlaps(span: Span, others: Sequence[Span]) -> bool:
    return any(o.passage == span.passage and o.start < span.end and span.start < o.end for o in others)
