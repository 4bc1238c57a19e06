"""What a reader is shown of the data: which passages, which evidence, and which candidate is right."""

import sys
from collections.abc import Sequence

from mrctools.errors import InputError
from mrctools.schema import ANNOTATED, Record
from mrctools.scoring.rules import RULES


def select_passages(records: Sequence[Record], most: int) -> list[Record]:
    """Keeps the `most` passages of each record that the `ranked` extractor likes best. Nothing else moves."""

    def select(record: Record) -> Record:
        if sum(any(passage.sentences) for passage in record.passages) <= most:
            return record
        from mrctools.prepare.extract import extract_records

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
