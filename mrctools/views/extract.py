"""What extraction kept, as a table."""

from mrctools.errors import counted
from mrctools.prepare.extract.budget import PAPER_WORDS, READER_TOKENS, UNITS, Budget
from mrctools.prepare.extract.run import Extraction
from mrctools.views.table import Cell, Table

# A measure's heading, and what its percentage is of.
_COLUMNS = {
    "text": ("Text", ""),
    "answers": ("Answers", "the span is whole, of {questions}"),
    "answer_words": ("Answer words", "of the free or choice answers' words, in the passage that has most"),
    "evidence": ("All evidence", "every evidence sentence is whole, of {questions}"),
    "evidence_sentences": ("Evidence sentences", ""),
    "evidence_passages": ("Gold passages", "every passage with evidence is kept, of {questions}"),
}
_DEFAULTS = {"char": f"a {READER_TOKENS}-token reader", "word": f"{PAPER_WORDS} words"}


def tables(result: Extraction) -> list[Table]:
    shares = result.survival[result.chosen].shares
    columns = {measure: column for measure, column in _COLUMNS.items() if shares[measure].total}
    rows: list[list[Cell]] = [
        [_describe(budget, result.units), method, *(kept.shares[measure].percent for measure in columns)]
        for (method, budget), kept in result.survival.items()
    ]
    notes = [
        f"{heading}: {meaning.format(questions=counted(shares[measure].total, 'question'))}."
        for measure, (heading, meaning) in columns.items()
        if meaning
    ]
    if result.lost:
        notes.append(
            f"{result.chosen.method} cuts away {counted(result.lost, 'answer')}, which it marks as lost."
        )
    title = (
        f"{result.chosen.method} shortened {result.shortened:,} of {counted(result.questions, 'question')}"
    )
    header = ["Budget", "Method", *(heading for heading, _ in columns.values())]
    return [Table(f"{title}. Kept, in %:", header, rows, notes)]


def _describe(budget: Budget, units: set[str]) -> str:
    length = " or ".join(
        _DEFAULTS[unit] if budget.max_length is None else counted(budget.max_length, UNITS[unit])
        for unit in sorted(units)
    )
    return length if budget.max_passages is None else f"{counted(budget.max_passages, 'passage')} of {length}"
