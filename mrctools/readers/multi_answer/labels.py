"""The ROUGE-L of every span, and from it a span for each reference. W is the longest span, in words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mrctools.formats.dureader import selected_documents
from mrctools.readers.decoding import SPAN, Array, kind_of
from mrctools.readers.multi_answer.examples import Example
from mrctools.schema import Answer
from mrctools.scoring.rules import RULES
from mrctools.text.overlap import searchable
from mrctools.text.rouge import f_beta, prefix_subsequences, rouge_l

NOT_A_SPAN = -1
_normalise = RULES["dureader"].normalise


class SpanLabel(NamedTuple):
    first: int
    last: int
    match: float  # m


def references_of(example: Example) -> list[Answer]:
    answers = example.record.answers or ()
    return [answer for answer in answers if kind_of(answer) == SPAN and _normalise(answer.text)]


def labels_of(example: Example, longest: int) -> list[SpanLabel]:
    """For each reference that shares anything with the passages, the span that matches it best."""
    labels = [_located(example, each) or _sought(example, each, longest) for each in references_of(example)]
    return [label for label in labels if label.match > 0]


def holders_of(example: Example, labels: Sequence[SpanLabel]) -> list[bool]:
    """Whether each passage holds an answer: a label, a whole reference, or what the annotators selected."""
    marked = {int(example.regions[label.first]) for label in labels} | selected_documents(example.record)
    record = example.record
    references = [searchable(each.text, record.chinese) for each in references_of(example)]
    texts = (searchable(record.passages[number].text, record.chinese) for number in example.numbers)
    return [
        number in marked or any(reference in text for reference in references if reference.strip())
        for number, text in zip(example.numbers, texts, strict=True)
    ]


def _located(example: Example, answer: Answer) -> SpanLabel | None:
    """An offset tells the right mention from the others."""
    if len(answer.spans) != 1:
        return None
    [span], (starts, ends) = answer.spans, example.offsets.T
    inside = np.flatnonzero((example.regions == span.passage) & (ends > span.start) & (starts < span.end))
    if not len(inside):
        return None
    first, last = int(inside[0]), int(inside[-1])
    return SpanLabel(
        first, last, rouge_l([_normalise(answer.text)], "".join(example.written[first : last + 1]))
    )


def _sought(example: Example, answer: Answer, longest: int) -> SpanLabel:
    table = rouge_table(example.written, example.regions, [answer.text], longest)
    if not table.size:
        return SpanLabel(0, 0, 0.0)
    first, more = divmod(int(table.argmax()), longest)
    return SpanLabel(first, first + more, float(table[first, more]))


def rouge_table(words: Sequence[str], regions: Array, references: Sequence[str], longest: int) -> Array:
    """[word, W]: the ROUGE-L of words a to a + w, or NOT_A_SPAN if they do not lie within one passage."""
    first = np.arange(len(words))[:, None]
    last = np.minimum(first + np.arange(longest), len(words) - 1)
    valid = (last == first + np.arange(longest)) & (regions[first] >= 0) & (regions[last] == regions[first])
    bounds = np.cumsum([0, *map(len, words)])
    starts, ends = bounds[first], bounds[last + 1]
    text = "".join(words)
    precision, recall = np.zeros((2, *valid.shape))
    for reference in set(map(_normalise, references)):
        common = _common_lengths(reference, text, starts, np.where(valid, ends, starts))
        precision, recall = (
            np.maximum(precision, common / (ends - starts)),
            np.maximum(recall, common / len(reference)),
        )
    table = np.where(valid, 0.0, NOT_A_SPAN)
    some = precision > 0
    table[some] = list(map(f_beta, precision[some].tolist(), recall[some].tolist(), strict=True))
    return table


def _common_lengths(reference: str, text: str, starts: Array, ends: Array) -> Array:
    """The longest common subsequence of the reference and each text[start:end]; `starts` is a column.

    Only the reference's own characters can count, so the others are taken out. One pass from a start then
    gives all its ends, and starts with nothing of the reference between them share that pass.
    """
    characters = set(reference)
    shared = "".join(filter(characters.__contains__, text))
    before = np.cumsum([0, *(character in characters for character in text)])
    opening, sizes = before[starts[:, 0]], before[ends] - before[starts]
    distinct, row = np.unique(opening, return_inverse=True)
    reach = np.zeros(len(distinct), int)
    np.maximum.at(reach, row, sizes.max(1, initial=0))
    lengths = np.zeros((len(distinct), reach.max(initial=0) + 1), np.int32)
    for line, start, size in zip(lengths, distinct.tolist(), reach.tolist(), strict=True):
        line[1 : size + 1] = list(prefix_subsequences(reference, shared[start : start + size]))
    common: Array = lengths[row[:, None], sizes]
    return common
