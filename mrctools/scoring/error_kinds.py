"""What kind of error a prediction is."""

from collections.abc import Sequence

from mrctools.formats.base import Question
from mrctools.scoring.contains import holds_a_piece
from mrctools.scoring.per_question import ScoredRun
from mrctools.scoring.rules import RULES
from mrctools.scoring.spelling import type_of
from mrctools.text.numbers import replaced_number
from mrctools.text.words import letters

KINDS = {
    "type": "wrong type",
    "boundary": "wrong boundary",
    "verbose": "right answer in too many words",
    "partial": "partly right",
    "answer": "wrong answer",
    "evidence": "right answer with wrong evidence",
    "number": "credit although a number differs",
    "failed": "failed prediction",
    "missing": "no prediction",
}


def _value(run: ScoredRun, metric: str, position: int) -> float | None:
    return run.columns[metric][position] if metric in run.columns else None


def suspects(run: ScoredRun, questions: Sequence[Question]) -> list[tuple[int, Question]]:
    """The few questions, with their positions, on which `changed_number` can find something."""
    return [(i, questions[i]) for i, agree in enumerate(run.columns.get("number_em", ())) if agree == 0]


def changed_number(run: ScoredRun, position: int, question: Question) -> tuple[str, str] | None:
    """A reference's number and the one in its place, if the answer got credit all the same."""
    if _value(run, "number_em", position) != 0 or not _value(run, RULES[question.rules].main, position):
        return None
    return replaced_number(question.references or (), run.answers[position] or "")


def errors_of(run: ScoredRun, position: int, question: Question) -> list[str]:
    """Keys of `KINDS`. An answer is right if it matches some reference exactly."""
    answer, rules = run.answers[position], RULES[question.rules]
    if answer is None:
        return ["failed" if position in run.failed else "missing"]
    exact = _value(run, rules.exact, position)
    if exact is None:  # MS MARCO's ROUGE-L leaves out the questions that have no answer.
        exact = answer == rules.no_answer
    if exact == 1 or (exact and rules.leaves_one_out):
        kinds = ["evidence"] if _value(run, "sp_em", position) == 0 else []
    elif _value(run, "contains", position) and letters(answer) not in letters(question.context_text()):
        kinds = ["verbose"]
    elif type_of(answer, question) != question.type:
        kinds = ["type"]
    elif not _value(run, "contains", position) and (
        holds_a_piece(question, answer) or (question.type == "free" and _value(run, rules.main, position))
    ):
        kinds = ["partial"]
    else:
        kinds = ["boundary" if _value(run, "contains", position) or _overlaps(answer, question) else "answer"]
    return kinds + ["number"] * bool(changed_number(run, position, question))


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
