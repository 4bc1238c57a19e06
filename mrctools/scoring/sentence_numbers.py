"""A table's sentences have had two numberings, since in 0.1.0 a line break ended none."""

from msgspec.structs import replace

from mrctools.formats.base import FactSet, Question
from mrctools.formats.runs.run import Run
from mrctools.formats.table.numbering import BY_LINE, numbers_without_lines
from mrctools.schema import ANNOTATED
from mrctools.scoring.gold import Gold


def _is_by_line(facts: FactSet | None) -> bool:
    return any(title == BY_LINE for title, _ in facts or ())


def refuse_other_numbering(run: Run, gold: Gold) -> None:
    """One untitled passage is compared by number alone, so the other numbering would score in silence."""
    if not run.evidence:
        return
    for question in gold.questions:
        if question.by_index and question.facts and (facts := run.evidence.get(question.id)):
            if _is_by_line(question.facts) and not _is_by_line(facts):
                raise run.error(
                    f"its evidence for id {question.id!r} may be numbered as in mrctools 0.1.0, where a line "
                    "break in a table ended no sentence. If so, score on the table with --from table-v1. "
                    'If not, cite ["\\n", number], with the title that the record has.'
                )
            if _is_by_line(facts) and not _is_by_line(question.facts):
                raise run.error(
                    f"its evidence for id {question.id!r} counts line breaks as sentence ends, and "
                    f"{gold.name} is numbered as in mrctools 0.1.0. Score against the table itself, "
                    "without --from."
                )


def hash_without_lines(gold: Gold) -> str:
    """The gold's hash as 0.1.0 had it, by which a saved baseline's answer scores stay comparable."""

    def renumbered(question: Question) -> Question:
        if question.evidence_source != ANNOTATED or not _is_by_line(question.facts):
            return question
        numbers = numbers_without_lines(gold.passages[question.id][0])
        cited = (number for _, number in question.facts or ())
        return replace(question, facts=frozenset(("", numbers.get(number, number)) for number in cited))

    return Gold(gold.corpus, gold.forced_rules, list(map(renumbered, gold.questions))).hash
