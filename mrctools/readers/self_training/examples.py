"""A question as the rows that the network reads. Sentences are numbered through a row, not by window."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from mrctools.prepare.ranking.relevance import relevance
from mrctools.readers.decoding import Array
from mrctools.readers.neural.encoder.windows import Window, Windower
from mrctools.schema import Record


class DocumentRow(NamedTuple):
    windows: list[Window]
    # For each window, its tokens' numbers in `places`: -1 outside the text, or if an earlier window has them.
    sentences: list[Array]
    places: list[tuple[int, int]]
    prior: Array


class QuestionRows(NamedTuple):
    """A question with its context: one row, or one for each option."""

    record: Record
    rows: list[DocumentRow]

    @property
    def length(self) -> int:
        return sum(map(Window.size, self.windows))

    @property
    def windows(self) -> list[Window]:
        return [window for row in self.rows for window in row.windows]


def rows_of(record: Record, windower: Windower, with_prior: bool) -> list[DocumentRow]:
    # The option comes first, so that a long question does not push it out.
    questions = [f"{option} {record.question}" for option in record.candidates] or [record.question]
    return [_row(replace(record, question=question), windower, with_prior) for question in questions]


def _row(record: Record, windower: Windower, with_prior: bool) -> DocumentRow:
    windows = windower.cut(record)
    places = sorted({place for window in windows for place in window.places})
    numbers = {place: number for number, place in enumerate(places)}
    sentences, reached = [], -1
    for window in windows:
        tokens = window.tokens
        through_row = np.array([*(numbers[place] for place in window.places), -1])[tokens["sentence"]]
        position = tokens["position"]
        sentences.append(np.where(position > reached, through_row, -1))
        reached = position[through_row >= 0].max(initial=reached)
    prior = np.zeros(len(places), np.float32)
    if with_prior:
        logits = [relevance(record.question, each.sentences, record.chinese) for each in record.passages]
        prior[:] = [logits[passage][sentence] for passage, sentence in places]
    return DocumentRow(windows, sentences, places, prior)
