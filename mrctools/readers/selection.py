"""What a reader is shown of the data: which text, which evidence, and which candidate is right."""

import sys
from collections.abc import Sequence

from msgspec.structs import replace

from mrctools.errors import InputError
from mrctools.prepare.extract.budget import is_judgment
from mrctools.prepare.extract.offsets import source_spans
from mrctools.schema import ANNOTATED, Prediction, Record
from mrctools.scoring.rules import RULES
lazy from mrctools.prepare.extract import extract_records

# A judgment is shortened to the usual length of the training passages, once it is this many times as long.
_TOO_LONG = 2
# In characters. It also stands in for a model that did not store the length.
_SHORTEST_BUDGET = 1000


def usual_length(records: Sequence[Record]) -> int:
    """The number of characters that nine passages in ten do not exceed."""
    lengths = sorted(len(passage.text) for record in records for passage in record.passages)
    return lengths[len(lengths) * 9 // 10] if lengths else 0


def shorten_judgments(records: Sequence[Record], usual: int) -> list[Record]:
    """Cuts those that are far longer than a reader has learned from. The others are the same objects."""
    budget = max(usual, _SHORTEST_BUDGET)

    def shorten(record: Record) -> Record:
        if not (is_judgment(record) and any(len(p.text) > _TOO_LONG * budget for p in record.passages)):
            return record
        # The new offsets must lead back to this record, even if it was itself extracted from another.
        return extract_records([replace(record, source_offsets=[])], unit="char", max_length=budget)[0]

    return [shorten(record) for record in records]


def with_source_spans(
    predictions: Sequence[Prediction], shown: Sequence[Record], given: Sequence[Record]
) -> list[Prediction]:
    """Moves the spans from what `shorten_judgments` left to the given records, and on to their sources."""
    extracted = any(record.source_offsets for record in given)
    moved = []
    for prediction, short, record in zip(predictions, shown, given, strict=True):
        spans = prediction.spans if short is record else source_spans(short, prediction.spans)
        original = source_spans(record, spans) if extracted else None
        moved.append(replace(prediction, spans=spans, source_spans=original))
    return moved


def select_passages(records: Sequence[Record], most: int) -> list[Record]:
    """Keeps the `most` passages of each record that the `ranked` extractor likes best. Nothing else moves."""

    def select(record: Record) -> Record:
        if sum(any(passage.sentences) for passage in record.passages) <= most:
            return record
        # With no limit on length, a kept passage is whole and its offsets hold.
        return extract_records(
            [record], method="ranked", max_passages=most, unit="char", max_length=sys.maxsize
        )[0]

    return [select(record) for record in records]


def evidence_to_learn(records: Sequence[Record]) -> list[bool]:
    """Whether each record's evidence goes into the loss.

    Derived evidence is only the answer's own sentence. Beside annotated evidence, which has the steps that
    lead there too, it would teach a reader to leave those out.
    """
    annotated = any(record.evidence_source == ANNOTATED for record in records)
    return [
        record.evidence is not None and (record.evidence_source == ANNOTATED or not annotated)
        for record in records
    ]


def right_choice(record: Record) -> int:
    """The number of the candidate that the scorer would count as right."""
    assert record.answer is not None
    normalise = RULES[record.rules].normalise
    choices, wanted = list(map(normalise, record.candidates)), normalise(record.answer.text)
    if wanted not in choices:
        raise InputError(
            f"Question {record.id}: its answer {record.answer.text!r} is not among its candidates. "
            "Add it, or leave the question out."
        )
    return choices.index(wanted)
