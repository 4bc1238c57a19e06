"""Pseudo-labels: the sentences that the model is surest of, for the questions that it is surest of."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mrctools.readers.decoding import Array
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
    """The best N eligible rows that are not yet in the pool."""
    eligible = []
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
                    eligible.append((-sure * confidence, (number, row), sentences))
    return {key: sentences for _, key, sentences in sorted(eligible)[: settings.per_round]}
