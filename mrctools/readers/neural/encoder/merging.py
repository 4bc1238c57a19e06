"""The logits of a question's windows, merged into one reading."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from mrctools.readers.decoding import CANDIDATES, SPAN, UNANSWERABLE, Array, Reading, best_spans
from mrctools.readers.neural.encoder.windows import Window
from mrctools.schema import Record, Span
from mrctools.spans import span_text


class WindowReading(Struct):
    """Probabilities, padded as the batch was; `start` and `end` are their logarithms."""

    window: Window
    kinds: Array
    start: Array
    end: Array
    evidence: Array
    # The evidence if another window has the answer.
    aside: Array


def merge(record: Record, parts: Sequence[WindowReading], max_answer: int) -> Reading:
    """The window surest of having an answer gives the kind. Spans and sentences count at their best."""
    spans: dict[Span, float] = {}
    evidence: dict[tuple[int, int], float] = {}
    surest = min(parts, key=lambda part: part.kinds[UNANSWERABLE])
    for part in parts:
        window = part.window
        # Every window has a best span, so each is weighed by its belief that the answer is a span in it.
        belief = float(part.kinds[SPAN])
        for first, last, score in best_spans(part.start, part.end, window.tokens["passage"], max_answer):
            if span := trimmed(record, window.span(first, last)):
                spans[span] = max(spans.get(span, 0.0), belief * float(np.exp(score)))
        # Otherwise every window would cite the sentence of its own best span.
        probabilities = part.evidence if part is surest else part.aside
        for place, probability in zip(window.places, probabilities.tolist(), strict=False):
            evidence[place] = max(evidence.get(place, 0.0), probability)
    kinds = surest.kinds.tolist()
    ranked = sorted(spans.items(), key=lambda item: -item[1])[:CANDIDATES]
    return Reading(
        kinds, [(span, probability / max(kinds[SPAN], 1e-30)) for span, probability in ranked], evidence
    )


def trimmed(record: Record, span: Span) -> Span | None:
    """Without the white space that some tokenizers count as part of a token; None if that is all it is."""
    text = span_text(record.passages, span)
    start = span.end - len(text.lstrip())
    return Span(span.passage, start, start + len(text.strip())) if text.strip() else None
