"""How well a system's confidence tells its good answers from its bad ones. The scale is 0 to 100."""

from collections import defaultdict
from collections.abc import Sequence
from math import fsum

from msgspec import Struct

_BINS = 10


class ConfidenceScores(Struct):
    """`metric` on the questions that the system is surest of; and the expected calibration error."""

    metric: str
    questions: int
    surest_half: float
    surest_four_fifths: float
    calibration_error: float


def confidence_scores(metric: str, confidence: Sequence[float], scores: Sequence[float]) -> ConfidenceScores:
    alike: dict[float, list[float]] = defaultdict(list)
    gaps: list[list[float]] = [[] for _ in range(_BINS)]
    for sure, score in zip(confidence, scores, strict=True):
        alike[sure].append(score)
        gaps[min(int(sure * _BINS), _BINS - 1)].append(sure - score)

    def surest(share: float) -> float:
        """Equally sure answers at the cut all count in part, so the order of the file changes nothing."""
        room = size = share * len(scores)
        total = 0.0
        for sure in sorted(alike, reverse=True):
            taken = min(room, len(alike[sure]))
            total, room = total + taken * fsum(alike[sure]) / len(alike[sure]), room - taken
        return 100 * total / size

    error = fsum(abs(fsum(gap)) for gap in gaps) / len(scores)
    return ConfidenceScores(metric, len(scores), surest(0.5), surest(0.8), 100 * error)
