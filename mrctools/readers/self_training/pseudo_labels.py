"""Pseudo-labels: the sentences that the model is surest of, for the questions that it is surest of."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mrctools.readers.decoding import NO, YES, Array
from mrctools.readers.self_training.settings import SelfTrainingSettings

# The labelled pool: the evidence sentences of each (question, row). All else is the unlabelled pool.
Pool = dict[tuple[int, int], list[int]]


class Attended(NamedTuple):
    """The probabilities of none, yes and no, or of each option; and z for each of the question's rows."""

    answers: Array
    scores: list[Array]
    has_options: bool

    def confidence(self, right: int) -> float:
        """c_a. For yes and no, it is taken between those two."""
        among = self.answers if self.has_options or right == 0 else self.answers[1:3]
        return float(self.answers[right] / max(among.sum(), 1e-30))


def pseudo_label(scores: Array, most: int) -> tuple[list[int], float]:
    """Up to `most` sentences, the best first, and their confidence c_e = exp(−L_evid)."""
    if len(scores) < 2:
        return list(range(len(scores))), float(len(scores))
    order = np.argsort(-scores, kind="stable")
    steps = scores[order] - np.logaddexp.accumulate(scores[order][::-1])[::-1]
    # Never all: the last one left has a probability of 1 whatever the model thinks.
    sizes = np.arange(1, min(most, len(scores) - 1) + 1)
    means = steps[: len(sizes)].cumsum() / sizes
    return order[: sizes[means.argmax()]].tolist(), float(np.exp(means.max()))


def select(
    outputs: Sequence[Attended], rights: Sequence[int], pool: Pool, settings: SelfTrainingSettings
) -> Pool:
    """The best N eligible rows that are not yet in the pool. With `balance`, as many for yes as for no."""
    # Rows queue by their answer if that is balanced, and otherwise all under None.
    sides = [
        right if settings.balance and not output.has_options and right in (YES, NO) else None
        for output, right in zip(outputs, rights, strict=True)
    ]
    if {YES, NO} <= set(sides):
        outputs = _without_leaning(outputs, sides)
    queues: dict[int | None, list[tuple[float, tuple[int, int], list[int]]]] = {side: [] for side in sides}
    for number, (output, right) in enumerate(zip(outputs, rights, strict=True)):
        sure = output.confidence(right)
        # "None" is no answer that a sentence could support.
        answered = output.answers.argmax() == right and (output.has_options or right != 0)
        if answered and sure > settings.answer_confidence:
            for row, scores in enumerate(output.scores):
                sentences, confidence = pseudo_label(scores, settings.max_evidence)
                if (
                    (number, row) not in pool
                    and len(scores) > 1
                    and confidence > settings.evidence_confidence
                ):
                    queues[sides[number]].append((-sure * confidence, (number, row), sentences))
    each = min((len(queue) for side, queue in queues.items() if side), default=0)
    in_turn = sorted(
        (rank, entry)
        for side, queue in queues.items()
        for rank, entry in enumerate(sorted(queue)[: each if side else None])
    )
    return {key: sentences for _, (_, key, sentences) in in_turn[: settings.per_round]}


def _without_leaning(outputs: Sequence[Attended], sides: Sequence[int | None]) -> list[Attended]:
    """Yes and no, each against its mean probability. A weak model is sure only of the commoner answer."""
    both = [YES, NO]
    usual = np.mean([output.answers[both] for output, side in zip(outputs, sides, strict=True) if side], 0)

    def evened(output: Attended) -> Attended:
        answers, lifted = output.answers.copy(), output.answers[both] / usual.clip(1e-30)
        answers[both] = lifted * answers[both].sum() / max(lifted.sum(), 1e-30)
        return output._replace(answers=answers)

    return [evened(output) if side else output for output, side in zip(outputs, sides, strict=True)]
