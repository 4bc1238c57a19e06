"""Our own extractor: learned scores for sentences, and for pairs of passages."""

import numpy as np

from mrctools.prepare.extract.extractor import Extractor, Preference, best_first
from mrctools.prepare.extract.links import pair_signals
from mrctools.prepare.relevance import relevance, weights
from mrctools.schema import Passage, Record


def _passages(record: Record) -> list[int]:
    """By the chance of being either half of the pair that answers."""
    numbers = [number for number, passage in enumerate(record.passages) if passage.text]
    anchors, signals = pair_signals(record.question, [record.passages[n] for n in numbers], record.chinese)
    scores = signals @ weights().pairs
    scores[range(len(anchors)), anchors] = -np.inf
    either = np.logaddexp.reduce(scores, axis=0)
    either[anchors] = np.logaddexp(either[anchors], np.logaddexp.reduce(scores, axis=1))
    return [numbers[position] for position in best_first(either.round(6).tolist())]


def _sentences(record: Record, passage: Passage) -> Preference:
    """By what dropping each would cost, -log(1 - p), for the room that it takes."""
    cost = np.logaddexp(0, relevance(record.question, passage.sentences, record.chinese))
    # The length itself, in place of its root, lets many short clauses crowd out a long one that is needed.
    room = np.sqrt([len(sentence) or 1 for sentence in passage.sentences])
    return Preference(best_first((cost / room).tolist()))


RANKED = Extractor(_passages, _sentences)
