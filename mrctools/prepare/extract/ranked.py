"""Our own extractor: learned scores for sentences, and for pairs of passages."""

import numpy as np

from mrctools.prepare.extract.extractor import Extractor, Preference, best_first
from mrctools.prepare.ranking.relevance import passage_relevance, relevance
from mrctools.schema import Passage, Record


def _passages(record: Record) -> list[int]:
    return best_first(passage_relevance(record.question, record.passages, record.chinese).tolist())


def _sentences(record: Record, passage: Passage) -> Preference:
    """By what dropping each would cost, -log(1 - p), for the room that it takes."""
    cost = np.logaddexp(0, relevance(record.question, passage.sentences, record.chinese))
    # The length itself, in place of its root, lets many short clauses crowd out a long one that is needed.
    room = np.sqrt([len(sentence) or 1 for sentence in passage.sentences])
    return Preference(best_first((cost / room).tolist()))


RANKED = Extractor(_passages, _sentences)
