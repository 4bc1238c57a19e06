"""One system's predictions, scored question by question."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

from msgspec import Struct

from mrctools.formats.base import FactSet, Question
from mrctools.formats.runs.run import Run
from mrctools.schema import ANNOTATED
from mrctools.scoring.gold import Gold
from mrctools.scoring.metrics import METRICS, PASSAGES
from mrctools.scoring.retrieval import recall_of_run
from mrctools.scoring.rules import (
    ANSWER,
    EVIDENCE,
    FULL,
    JOINT,
    NOTHING,
    Columns,
    Match,
    Rules,
    joint,
    match_facts,
    named,
)
from mrctools.scoring.spelling import answers_for

_NOT_KNOWN: Any = (None,) * 4

Facts = FactSet | None


class ScoredRun(Struct):
    """The lists follow the gold's order. An answer is None where it is missing or failed."""

    name: str
    answers: list[str | None]
    evidence: list[Facts] | None
    columns: Columns
    # The positions of the failures.
    failed: frozenset[int] = frozenset()
    # None unless every answer has one. A missing or failed answer has 0.
    confidence: list[float] | None = None
    # The answers before cleaning, if they were cleaned.
    raw_answers: list[str | None] | None = None
    joined_by_text: bool = False
    extra: int = 0
    warnings: list[str] = []

    @property
    def has_evidence(self) -> bool:
        return EVIDENCE[0] in self.columns

    def missing(self) -> int:
        return self.answers.count(None) - len(self.failed)

    def missing_evidence(self) -> list[int]:
        """Where there is an answer, and the gold has evidence, but none is predicted."""
        if not self.evidence or None not in self.evidence or not self.has_evidence:
            return []
        rows = enumerate(zip(self.answers, self.evidence, self.columns[EVIDENCE[0]], strict=True))
        return [i for i, (answer, facts, score) in rows if facts is None and None not in (answer, score)]


def score_run(run: Run, gold: Gold) -> ScoredRun:
    answers, warnings = answers_for(run, gold.questions, gold.forced_rules is not None, gold.is_from_runs)
    evidence = None if run.evidence is None else list(map(run.evidence.get, gold.ids))
    failed: frozenset[int] = frozenset()
    if None in run.answers.values():
        failed = frozenset(i for i, id in enumerate(gold.ids) if answers[i] is None and id in run.answers)
        evidence = evidence and [None if i in failed else facts for i, facts in enumerate(evidence)]
    columns = _by_rule_set(gold, answers, evidence)
    recall = recall_of_run(gold.questions, run.retrieved) if run.retrieved else gold.passage_recall
    if recall:
        whole = [None if share is None else float(share == 1) for share in recall]
        columns |= dict(zip(PASSAGES, (recall, whole), strict=True))
    scored = ScoredRun(run.name, answers, evidence, columns, failed, warnings=warnings)
    scored.joined_by_text = run.joined_by_text
    if run.confidence:
        pairs = list(zip(gold.ids, answers, strict=True))
        if all(answer is None or id in run.confidence for id, answer in pairs):
            scored.confidence = [0.0 if answer is None else run.confidence[id] for id, answer in pairs]
    return scored


def _by_rule_set(gold: Gold, answers: list[str | None], evidence: list[Facts] | None) -> Columns:
    if len(gold.rule_sets) == 1:
        return _columns(gold.rule_sets[0], gold.questions, answers, evidence)
    columns: dict[str, list[Any]] = {}
    for rules in gold.rule_sets:
        positions = [i for i, question in enumerate(gold.questions) if question.rules == rules.name]
        pick = gold.whole.part(positions).pick
        own = _columns(rules, pick(gold.questions), pick(answers), evidence and pick(evidence))
        for metric, values in own.items():
            column = columns.setdefault(metric, [None] * len(answers))
            for position, value in zip(positions, values, strict=True):
                column[position] = value
    return dict(columns)


def _columns(
    rules: Rules,
    questions: Sequence[Question],
    answers: Sequence[str | None],
    evidence: Sequence[Facts] | None,
) -> Columns:
    references = [question.references or [""] for question in questions]
    has_evidence = evidence is not None and any(question.facts is not None for question in questions)
    matches = (
        list(map(rules.answer, references, answers, strict=True)) if has_evidence or not rules.columns else []
    )
    columns = rules.columns(rules, references, answers) if rules.columns else named(ANSWER, matches)
    if evidence is not None and has_evidence:
        of_facts, of_both = _evidence(rules, questions, answers, matches, evidence)
        columns |= named(EVIDENCE, of_facts) | named(JOINT, of_both)
    return columns | {
        name: list(map(metric.measure, repeat(rules), questions, answers))
        for name, metric in METRICS.items()
        if metric.measure and metric.needs in (None, rules.main)
    }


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
