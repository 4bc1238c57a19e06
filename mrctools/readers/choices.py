"""Questions that are answered by choosing a candidate."""

from mrctools.errors import InputError
from mrctools.schema import Record
from mrctools.scoring.rules import RULES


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
