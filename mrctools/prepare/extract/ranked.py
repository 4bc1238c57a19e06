"""Our own extractor: learned scores for sentences, and for pairs of passages."""

from collections.abc import Sequence

import numpy as np

from mrctools.prepare.extract.extractor import Extractor, Preference, best_first
from mrctools.prepare.ranking.relevance import passage_relevance, relevance_to_each
from mrctools.schema import Passage, Record


def _passages(record: Record) -> list[int]:
    return best_first(passage_relevance(record.question, record.passages, record.chinese).tolist())


def _sentences(record: Record, passage: Passage) -> Preference:
    return _sentences_for_each([record], passage)[0]


def _sentences_for_each(records: Sequence[Record], passage: Passage) -> list[Preference]:
    """By what dropping each would cost, -log(1 - p), for the room that it takes."""
    questions = [record.question for record in records]
    cost = np.logaddexp(0, relevance_to_each(questions, passage.sentences, records[0].chinese))
    # The length itself, in place of its root, lets many short clauses crowd out a long one that is needed.
    room = np.sqrt([len(sentence) or 1 for sentence in passage.sentences])
    return [Preference(best_first(scores)) for scores in (cost / room).tolist()]


RANKED = Extractor(_passages, _sentences, sentences_for_each=_sentences_for_each)
