"""Whether the gold passages were there to read: those that a run retrieved, or that the record holds."""

from collections.abc import Mapping, Sequence
lazy from html import unescape

from mrctools.formats.base import Question
from mrctools.schema import ANNOTATED
from mrctools.text.words import letters

Recall = list[float | None]


def _cites(question: Question) -> bool:
    return bool(question.facts) and question.evidence_source == ANNOTATED and not question.by_index


def _titles(question: Question) -> set[str]:
    """A gold passage is one that an annotated fact names."""
    return {title for title, _ in question.facts or ()} if _cites(question) else set()


def recall_of_records(questions: Sequence[Question]) -> Recall | None:
    """None where there is nothing to retrieve: one passage a question, or gold without passages."""
    absent = [question.absent_passages for question in questions]
    if not any(absent):
        if all(len(_titles(question)) <= 1 for question in questions):
            return None
        return [1.0 if _cites(question) else None for question in questions]
    sizes = list(map(len, map(_titles, questions)))
    if sizes == absent and not any(question.context_text() for question in questions):
        return None
    return [(size - lacking) / size if size else None for size, lacking in zip(sizes, absent, strict=True)]


def recall_of_run(questions: Sequence[Question], retrieved: Mapping[str, list[str]]) -> Recall | None:
    """Titles are compared by letters and digits: corpora differ in quotes, underscores and entities."""

    def recall(question: Question) -> float | None:
        found = {letters(unescape(title)) or title for title in retrieved.get(question.id, ())}
        held = [(letters(unescape(title)) or title) in found for title in _titles(question)]
        return sum(held) / len(held) if held else None

    recalls = list(map(recall, questions))
    return recalls if recalls.count(None) < len(recalls) else None
