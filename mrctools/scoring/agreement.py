"""How well the annotators agree."""

import io
import os
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct

from mrctools.errors import InputError
from mrctools.files import Path
from mrctools.formats.base import Question, Target
from mrctools.formats.corpus import Data
from mrctools.formats.output import suffix_of
from mrctools.formats.registry import source_format
from mrctools.formats.table.annotators import answers_by_annotator, context_cell
from mrctools.formats.table.columns import ANSWER_OF
from mrctools.formats.table.writing import answer_cell, question_cells, write_rows
from mrctools.schema import Answer, Record
from mrctools.scoring.gold import Gold, as_gold
from mrctools.scoring.intervals import level_of
from mrctools.scoring.per_question import ScoredRun
from mrctools.scoring.score import Score

# Columns of a system's per-question file that mean nothing where there is no prediction.
_OF_A_PREDICTION = ("predicted_type", "prediction", "errors", "changed_number")


class AnnotatedQuestion(Struct):
    """`answers` has each annotator's first. `agreement` says what differs, by the rules."""

    record: Record
    answers: dict[str, Answer]
    agreement: Literal["agreed", "texts", "types"]


class Agreement(Score):
    """A score of the references against each other."""

    @cached_property
    def annotated(self) -> list[AnnotatedQuestion]:
        by_rules = {rules.name: rules for rules in self.gold.rule_sets}
        questions = {question.id: question for question in self.gold.questions}
        annotated = []
        for record in self.gold.corpus.records():
            if question := questions.get(record.id):
                answers = {name: own[0] for name, own in answers_by_annotator(record).items()}
                normalise = by_rules[question.rules].normalise
                texts = {normalise(own[0]) for own in _texts_by_annotator(record, question)}
                types = {answer.type for answer in answers.values()}
                annotated.append(
                    AnnotatedQuestion(
                        record,
                        answers,
                        "agreed" if len(texts) == 1 else "types" if len(types) > 1 else "texts",
                    )
                )
        return annotated

    def per_question(self) -> Iterator[dict[str, Any]]:
        """A row for each question, with each person's answer."""
        for row, question in zip(super().per_question(), self.annotated, strict=True):
            answers = {ANSWER_OF + name: answer.text for name, answer in question.answers.items()}
            kept = {name: value for name, value in row.items() if name not in _OF_A_PREDICTION}
            yield kept | {"agreed": question.agreement == "agreed"} | answers

    def disagreements(self) -> list[dict[str, str]]:
        """Rows to settle by hand. Read with the annotators' tables, a settled answer replaces theirs."""
        open_ = [question for question in self.annotated if question.agreement != "agreed"]
        names = dict.fromkeys(name for question in open_ for name in question.answers)
        rows = []
        for question in open_:
            cells, answers = question_cells(question.record), question.answers
            context = context_cell(cells.pop("context"))
            cells |= {
                ANSWER_OF + name: answer_cell(answers[name]) if name in answers else "" for name in names
            }
            rows.append(cells | {"settled_answer": "", "context": context})
        return rows

    def disagreement_sheet(self, path: Path) -> bytes:
        if suffix_of(path) not in (".csv", ".xlsx"):
            raise InputError(
                f"{os.fspath(path)}: the disagreements are a sheet. Name the file .xlsx or .csv."
            )
        content = io.BytesIO()
        target = Target(content, os.fspath(path), suffix_of(path), Counter())
        write_rows(self.disagreements(), target, header=("id", "question"))
        return content.getvalue()


def human(
    gold: Data | Gold,
    *,
    rules: str | None = None,
    confidence: float = 95,
    format: str | None = None,
    encoding: str | None = None,
) -> Agreement:
    """The annotators' agreement: each person's answer scored against the others'."""
    whole = as_gold(gold, rules, format, encoding)
    texts = {}
    for record in whole.corpus.records(deep=False):
        question = whole.by_id[record.id]
        if not source_format(record).lists_aliases and len(own := _texts_by_annotator(record, question)) > 1:
            texts[record.id] = own
    if not texts:
        raise InputError(
            f"{whole.name}: has one person's answer to each question, so there is no agreement to measure. "
            "A list in one cell, or of aliases, counts as one person's."
        )
    several = whole.only(texts)
    result = Agreement([_score_annotators(several, texts)], several, level_of(confidence), ["human"])
    if len(several.ids) < len(whole.ids):
        result.warnings.append(
            f"Only the questions with several annotators count: {len(several.ids):,} of {len(whole.ids):,}."
        )
    return result


def _texts_by_annotator(record: Record, question: Question) -> list[list[str]]:
    """As they are scored: other rules than the gold's own respell "no answer"."""
    if not record.answers:
        return []
    texts = dict(zip(map(id, record.answers), question.references or (), strict=True))
    return [[texts[id(answer)] for answer in own] for own in answers_by_annotator(record).values()]


def _score_annotators(gold: Gold, texts: dict[str, list[list[str]]]) -> ScoredRun:
    """Each person's first answer against the best of all that the others gave, averaged."""
    by_rules = {rules.name: rules for rules in gold.rule_sets}
    rows: list[dict[str, float]] = []
    for question in gold.questions:
        people = texts[question.id]
        rests = [[text for other in people if other is not own for text in other] for own in people]
        columns = by_rules[question.rules].agreement(rests, [own[0] for own in people])
        rows.append({metric: sum(values) / len(people) for metric, values in columns.items()})
    metrics = {metric: None for row in rows for metric in row}
    answers: list[str | None] = [q.reference for q in gold.questions]
    return ScoredRun("annotators", answers, None, {m: [row.get(m) for row in rows] for m in metrics})
