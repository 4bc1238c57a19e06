"""A record as words, after BLEU-4 extraction, and the way back from those to the source."""

from functools import lru_cache
from sys import intern
from typing import NamedTuple

import numpy as np

from mrctools.prepare.extract import extract_records
from mrctools.readers.decoding import Array
from mrctools.readers.multi_answer.settings import MultiAnswerSettings
from mrctools.readers.multi_answer.tags import tag_of
from mrctools.schema import Record, Span
from mrctools.spans import sentence_ends, touched
from mrctools.text.words import word_offsets


class Words(NamedTuple):
    written: list[str]
    lower: list[str]
    tags: list[int]
    # [word, 2]: the start and the end in the passage's text, or -1 in a title.
    offsets: Array


class Example(NamedTuple):
    """`record` is the extracted one. Word numbers run through `passages`, one after another."""

    record: Record
    question: Words
    passages: list[Words]
    # [word]: its passage in the record, or -1 where no answer can stand.
    regions: Array
    # For each of `passages`, its number in the record.
    numbers: list[int]

    @property
    def written(self) -> list[str]:
        return [word for passage in self.passages for word in passage.written]

    @property
    def offsets(self) -> Array:
        return np.concatenate([passage.offsets for passage in self.passages])

    def span(self, first: int, last: int) -> Span:
        offsets = self.offsets
        return Span(int(self.regions[first]), int(offsets[first, 0]), int(offsets[last, 1]))


def examples_of(records: list[Record], settings: MultiAnswerSettings) -> list[Example]:
    """Extraction sees no labels: it only moves them along."""
    budget = {"max_length": settings.max_words, "max_passages": settings.max_passages}
    extracted = extract_records(records, method="bleu4", unit="word", jobs=1, **budget)
    return [_example(record, settings) for record in extracted]


def _example(record: Record, settings: MultiAnswerSettings) -> Example:
    kept = {number: passage for number, passage in enumerate(record.passages) if passage.text.strip()}
    # A judgment's title is often only its first clause again.
    titled = len(record.passages) > 1
    passages = [_words(each.title * titled, each.text, record.chinese) for each in kept.values()]
    regions = [np.where(each.offsets[:, 0] < 0, -1, n) for n, each in zip(kept, passages, strict=True)]
    question = Words._make(
        each[: settings.max_question] for each in _words("", record.question, record.chinese)
    )
    passages = passages or [_words("", "", record.chinese)]
    return Example(record, question, passages, np.concatenate([np.zeros(0, int), *regions]), list(kept))


@lru_cache(maxsize=64)
def _words(title: str, text: str, chinese: bool) -> Words:
    heading = [title[start:end] for start, end in word_offsets(title, chinese)]
    offsets = list(word_offsets(text, chinese))
    written = list(map(intern, heading + [text[start:end] for start, end in offsets]))
    return Words(
        written,
        [intern(word.lower()) for word in written],
        [tag_of(word, chinese) for word in written],
        np.array([(-1, -1)] * len(heading) + offsets, np.int32).reshape(-1, 2),
    )


def in_source(span: Span, extracted: Record, source: Record) -> list[Span]:
    """The span's pieces in the source: more than one if it runs over something that extraction dropped."""
    new, old = ([0, *sentence_ends(record.passages[span.passage])] for record in (extracted, source))
    pieces: list[Span] = []
    for number in touched(new[1:], span.start, span.end):
        shift = old[number] - new[number]
        start, end = max(span.start, new[number]) + shift, min(span.end, new[number + 1]) + shift
        if pieces and pieces[-1].end == start:
            start = pieces.pop().start
        pieces.append(Span(span.passage, start, end))
    return pieces
