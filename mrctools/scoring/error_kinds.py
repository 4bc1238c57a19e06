"""What kind of mistake a prediction is."""

from mrctools.formats.base import Question
from mrctools.scoring.per_question import ScoredRun
from mrctools.scoring.spelling import type_of
from mrctools.text.numbers import has_number

KINDS = {
    "type": "wrong type",
    "boundary": "wrong boundary",
    "answer": "wrong answer",
    "evidence": "right answer with wrong evidence",
    "number": "credit although a number differs",
    "missing": "no prediction",
}


def _value(run: ScoredRun, metric: str, position: int) -> float | None:
    return run.columns[metric][position] if metric in run.columns else None


def has_wrong_number(run: ScoredRun, position: int) -> bool:
    """Whether the answer got credit although a number in it differs."""
    differs = _value(run, "number_em", position) == 0 and has_number(run.answers[position] or "")
    return bool(differs and _value(run, "f1", position))


def errors_of(run: ScoredRun, position: int, question: Question) -> list[str]:
    """Keys of `KINDS`. An answer is right if it matches some reference exactly."""
    answer = run.answers[position]
    if answer is None:
        return ["missing"]
    if _value(run, "em", position) or _value(run, "rouge_l", position) == 1:
        kinds = ["evidence"] if _value(run, "sp_em", position) == 0 else []
    elif type_of(answer, question) != question.type:
        kinds = ["type"]
    else:
        kinds = ["boundary" if _overlaps(answer, question) else "answer"]
    return kinds + ["number"] * has_wrong_number(run, position)


def _overlaps(answer: str, question: Question) -> bool:
    """One holds the other, or they share a run at their ends. Stray common characters do not count."""
    answer = answer.strip().lower()
    for reference in (
        filter(None, map(str.lower, question.references or ())) if answer and question.type == "span" else ()
    ):
        half = max(min(len(answer), len(reference)) // 2, 2)
        if answer in reference or reference in answer:
            return True
        for first, second in ((answer, reference), (reference, answer)):
            if (start := first.find(second[:half], 1)) > 0 and second.startswith(first[start:]):
                return True
    return False
