"""Two models' readings of a question as one."""

import numpy as np

from mrctools.readers.decoding import CANDIDATES, Array, Reading
from mrctools.schema import Span


def combine(first: Reading, second: Reading, weight: float) -> Reading:
    """`weight` is the second's. Kinds and evidence take the geometric mean, and spans the plain one.

    Each reading lists only its best spans, so a product would leave few standing.
    """

    def mean(ours: list[float], theirs: list[float]) -> Array:
        product: Array = np.maximum(ours, 1e-12) ** (1 - weight) * np.maximum(theirs, 1e-12) ** weight
        return product

    kinds = mean(first.kinds, second.kinds)
    spans: dict[Span, float] = {}
    for reading, share in ((first, 1 - weight), (second, weight)):
        for span, probability in reading.spans:
            spans[span] = spans.get(span, 0.0) + share * probability
    ours = list(first.evidence.values())
    theirs = [second.evidence.get(place, probability) for place, probability in first.evidence.items()]
    cited, uncited = mean(ours, theirs), mean([1 - p for p in ours], [1 - p for p in theirs])
    return Reading(
        (kinds / kinds.sum()).tolist(),
        sorted(spans.items(), key=lambda item: -item[1])[:CANDIDATES],
        dict(zip(first.evidence, (cited / (cited + uncited)).tolist(), strict=True)),
    )
