"""One system's predictions, marked question by question."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from msgspec import Struct

from mrctools.formats.base import FactSet, Question
from mrctools.formats.predictions import Predicted
from mrctools.schema import ANNOTATED
from mrctools.scoring.gold import Gold
from mrctools.scoring.rules import ANSWER, EVIDENCE, FULL, JOINT, NOTHING, Match, Rules, joint, match_facts
from mrctools.scoring.spelling import answers_for, type_of
from mrctools.text.numbers import has_number, numbers_in

LOWER_IS_BETTER = frozenset({"false_answer_rate"})
_NOT_KNOWN: Any = (None,) * 4

# A metric's value for each question, from 0 to 1, or None where it has none. BLEU's values are its counts.
Columns = dict[str, Sequence[Any]]
Facts = FactSet | None


class ScoredRun(Struct):
    """`answers` and `evidence` follow the gold's order, with None for a missing prediction."""

    name: str
    answers: list[str | None]
    evidence: list[Facts] | None
    columns: Columns
    extra: int = 0
    warnings: list[str] = []

    def missing(self) -> int:
        return self.answers.count(None)

    def missing_evidence(self) -> list[int]:
        """Where there is an answer, and the gold has evidence, but none is predicted."""
        if not self.evidence or None not in self.evidence or "sp_f1" not in self.columns:
            return []
        rows = enumerate(zip(self.answers, self.evidence, self.columns["sp_f1"], strict=True))
        return [i for i, (answer, facts, score) in rows if facts is None and None not in (answer, score)]


def mark(predicted: Predicted, gold: Gold) -> ScoredRun:
    answers, warnings = answers_for(predicted, gold)
    evidence = None if predicted.evidence is None else list(map(predicted.evidence.get, gold.ids))
    if len(gold.rule_sets) == 1:
        return ScoredRun(
            predicted.name,
            answers,
            evidence,
            _columns(gold.rule_sets[0], gold.questions, answers, evidence),
            0,
            warnings,
        )
    columns: dict[str, list[Any]] = {}
    for rules in gold.rule_sets:
        positions = [
            position for position, question in enumerate(gold.questions) if question.rules == rules.name
        ]
        pick = gold.whole.part(positions).pick
        for metric, values in _columns(
            rules, pick(gold.questions), pick(answers), evidence and pick(evidence)
        ).items():
            column = columns.setdefault(metric, [None] * len(answers))
            for position, value in zip(positions, values, strict=True):
                column[position] = value
    return ScoredRun(predicted.name, answers, evidence, dict(columns), 0, warnings)


def _columns(
    rules: Rules,
    questions: Sequence[Question],
    answers: Sequence[str | None],
    evidence: Sequence[Facts] | None,
) -> Columns:
    references = [question.references or [""] for question in questions]
    if "rouge_l" in rules.official:
        return _free_text(rules, references, answers)
    matches = list(map(rules.answer, references, answers))
    columns = _named(ANSWER, matches)
    if "accuracy" in rules.official:
        columns = {"em": columns["em"], "accuracy": columns["em"]}
    if evidence is not None and any(question.facts is not None for question in questions):
        of_facts, of_both = _evidence(rules, questions, answers, matches, evidence)
        columns |= _named(EVIDENCE, of_facts) | _named(JOINT, of_both)
    if "f1" in columns:
        columns["number_em"] = list(map(_numbers_agree, questions, answers))
        columns["false_answer_rate"] = [
            _answered(rules, question, answer) if question.type == "unanswerable" else None
            for question, answer in zip(questions, answers, strict=True)
        ]
    return columns


def _named(metrics: Sequence[str], matches: Sequence[Match]) -> Columns:
    values = list(chain.from_iterable(matches))
    return {metric: values[offset :: len(metrics)] for offset, metric in enumerate(metrics)}


def _free_text(rules: Rules, references: Sequence[list[str]], answers: Sequence[str | None]) -> Columns:
    from mrctools.scoring.corpus_bleu import counts_of
    from mrctools.text.rouge import rouge_l

    expected = [list(map(rules.normalise, texts)) for texts in references]
    given = [rules.normalise(answer or "") for answer in answers]
    rouge = [
        0.0 if answer is None else rouge_l(e, g)
        for answer, e, g in zip(answers, expected, given, strict=True)
    ]
    return {"rouge_l": rouge, "bleu_4": list(map(counts_of, expected, given))}


def _evidence(
    rules: Rules,
    questions: Sequence[Question],
    answers: Sequence[str | None],
    matches: Sequence[Match],
    evidence: Sequence[Facts],
) -> tuple[list[Match], list[Match]]:
    of_facts, of_both = [], []
    for question, answer, match, facts in zip(questions, answers, matches, evidence, strict=True):
        if question.facts is None:
            found = both = _NOT_KNOWN
        elif facts is None:
            found = both = NOTHING
        elif question.evidence_source == ANNOTATED and not question.by_index:
            found = match_facts(question.facts, facts, rules.two_empty_fact_sets)
            both = joint(match, found)
        else:
            found, both = _by_reference(rules, question, answer, match, facts)
        of_facts.append(found)
        of_both.append(both)
    return of_facts, of_both


def _by_reference(
    rules: Rules, question: Question, answer: str | None, match: Match, facts: FactSet
) -> tuple[Match, Match]:
    """Pairs each reference with the evidence derived from it, and combines them as answers are."""

    def against(expected: FactSet) -> Match:
        two_empty = rules.two_empty_fact_sets if question.evidence_source == ANNOTATED else FULL
        if question.by_index:
            return match_facts({index for _, index in expected}, {index for _, index in facts}, two_empty)
        return match_facts(expected, facts, two_empty)

    references = question.references or []
    if question.reference_facts is None:
        found = against(question.facts or frozenset())
        return found, joint(match, found)
    pairs = [
        (text, against(own))
        for text, own in zip(references, question.reference_facts, strict=True)
        if own is not None
    ]
    both = [NOTHING if answer is None else joint(rules.match(text, answer), found) for text, found in pairs]
    return rules.combine([found for _, found in pairs], len(references)), rules.combine(both, len(references))


def _numbers_agree(question: Question, answer: str | None) -> float | None:
    references = question.references
    if not references or question.type != "span" or not has_number(references[question.main]):
        return None
    if answer == references[question.main]:
        return 1.0
    numbers = numbers_in(answer or "")
    return float(bool(numbers) and numbers in map(numbers_in, references))


def _answered(rules: Rules, question: Question, answer: str | None) -> float:
    """A missing prediction counts against a system here too."""
    return float(
        answer is None
        or (
            type_of(answer, question) != "unanswerable"
            and rules.normalise(answer) not in ("", rules.no_answer)
        )
    )
