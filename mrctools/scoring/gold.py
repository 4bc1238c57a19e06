"""The labelled questions that predictions are scored against."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from operator import itemgetter
from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest

from mrctools.errors import InputError, choose, counted
from mrctools.formats.base import Question
from mrctools.formats.corpus import Corpus, Data
from mrctools.schema import ANNOTATED
from mrctools.scoring.rules import ANSWER, EVIDENCE, JOINT, RULES, Rules
from mrctools.scoring.subset import Subset

CHINESE_RULES = {"cjrc", "cail2020", "dureader"}
_ANSWER_TYPES = ["span", "yes", "no", "unanswerable"]


class Gold:
    """Read once, for any number of scorings. Get one from `load_gold`."""

    def __init__(
        self, corpus: Corpus, rules: str | None = None, questions: list[Question] | None = None
    ) -> None:
        self.corpus, self.name, self.forced_rules = corpus, corpus.name, rules
        self.warnings: list[str] = []
        self.unlabelled: set[str] = set()
        self._derives = questions is None and any(format.derives_evidence for format in corpus.formats)
        if questions is not None:
            self.questions = questions

    @cached_property
    def questions(self) -> list[Question]:
        return self._read(derived=False)

    @cached_property
    def _with_evidence(self) -> "Gold":
        gold = Gold(self.corpus, self.forced_rules, [])
        gold.questions = gold._read(derived=True)
        return gold

    def with_evidence(self) -> "Gold":
        """The same gold with evidence derived where it has none, which takes reading its passages."""
        return self._with_evidence if self._derives else self

    def _read(self, derived: bool) -> list[Question]:
        everything = self.corpus.questions(derived)
        questions = [question for question in everything if question.references]
        if not questions:
            raise InputError(
                f"{self.name}: is not labelled, so there is nothing to score against. Give gold with answers."
            )
        self.warnings = self.corpus.warnings
        if len(questions) < len(everything):
            self.unlabelled = {question.id for question in everything if not question.references}
            self.warnings.append(
                f"{self.name}: left out {counted(len(self.unlabelled), 'question')} with no reference."
            )
        if self.forced_rules:
            self._force(questions, choose("rule set", self.forced_rules, RULES))
        elif any(q.rules == "cjrc" for q in questions if q.dataset == "squad"):
            self.warnings.append(
                f"{self.name}: is Chinese, so it gets the cjrc rules. This is not its own official score."
            )
        return questions

    def _force(self, questions: list[Question], rules: Rules) -> None:
        own = {question.rules for question in questions}
        if own != {rules.name}:
            words = " They compare words, and Chinese has no spaces." * (
                bool(own & CHINESE_RULES) and rules.name not in CHINESE_RULES
            )
            self.warnings.append(
                f"The {rules.name} rules are not the gold's own, so this is not its official score.{words}"
            )
        for question in questions:
            if question.rules != rules.name:
                blank = question.reference if question.type == "unanswerable" else ""
                question.references = [
                    rules.no_answer if text == blank else text for text in question.references or ()
                ]
                question.rules = rules.name

    def only(self, ids: Collection[str]) -> "Gold":
        gold = Gold(
            self.corpus, self.forced_rules, [question for question in self.questions if question.id in ids]
        )
        gold.warnings, gold.unlabelled = self.warnings, self.unlabelled
        return gold

    @cached_property
    def ids(self) -> list[str]:
        return [question.id for question in self.questions]

    @cached_property
    def _kinds(self) -> dict[tuple[str, str, str, tuple[tuple[str, str], ...], str | None], list[int]]:
        """The positions of the questions that are alike in all that they are sorted by."""
        kinds = defaultdict(list)
        for position, q in enumerate(self.questions):
            kinds[q.dataset, q.rules, q.type, q.slices, q.evidence_source].append(position)
        return kinds

    @cached_property
    def datasets(self) -> list[str]:
        return sorted({dataset for dataset, *_ in self._kinds})

    @cached_property
    def rule_sets(self) -> list[Rules]:
        return [choose("rule set", name, RULES) for name in sorted({rules for _, rules, *_ in self._kinds})]

    @property
    def rules(self) -> str:
        return self.rule_sets[0].name if len(self.rule_sets) == 1 else "mixed"

    @cached_property
    def evidence_sources(self) -> list[str]:
        return sorted({source for *_, source in self._kinds if source})

    @cached_property
    def unofficial(self) -> set[str]:
        """The metrics that the official scorer of some of these questions does not have."""
        metrics = {"number_em", "false_answer_rate"}
        for _, rules, _, _, source in self._kinds:
            official = RULES[rules].official
            if "f1" in official:
                metrics |= set(ANSWER) - set(official)
            if source and (source != ANNOTATED or "sp_f1" not in official):
                metrics.update(EVIDENCE + JOINT)
        return metrics

    @cached_property
    def hash(self) -> str:
        """Covers the ids, the references and the annotated facts, so it survives conversion."""
        return _digest(
            [
                (q.id, q.references, q.facts if q.evidence_source == ANNOTATED else None)
                for q in self.questions
            ]
        )

    @cached_property
    def evidence_hash(self) -> str | None:
        """Covers the derived evidence, if there is any."""
        if set(self.evidence_sources) <= {ANNOTATED}:
            return None
        derived = (q for q in self.questions if q.evidence_source not in (None, ANNOTATED))
        return _digest([(q.id, q.reference_facts or [q.facts]) for q in derived])

    @cached_property
    def whole(self) -> Subset:
        return Subset([question.group for question in self.questions])

    @cached_property
    def slices(self) -> dict[str, dict[str, Subset]]:
        """Name to value to questions. The data set and the answer type are slices too."""
        members: dict[str, dict[str, list[int]]] = {name: {} for name in ("dataset", "domain", "answer_type")}
        if "cjrc" in self.datasets:
            members["domain"] = {"civil": [], "criminal": []}
        for (dataset, _, kind, own, _), positions in self._kinds.items():
            for name, value in {"dataset": dataset, "answer_type": kind, **dict(own)}.items():
                members.setdefault(name, {}).setdefault(value, []).extend(positions)
        order = {kind: rank - len(_ANSWER_TYPES) for rank, kind in enumerate(_ANSWER_TYPES)}
        return {
            name: {
                value: self.whole.part(values[value])
                for value in sorted(values, key=lambda v: (order.get(v, 0), v))
            }
            for name, values in members.items()
            if values
        }


def _digest(rows: list[tuple[Any, ...]]) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(sorted(rows, key=itemgetter(0)), order="deterministic"))


def as_gold(gold: "Data | Gold", rules: str | None, format: str | None, encoding: str | None) -> Gold:
    if not isinstance(gold, Gold):
        return Gold(Corpus(gold, format=format, encoding=encoding), rules)
    return gold if rules in (None, gold.forced_rules) else Gold(gold.corpus, rules)


def load_gold(
    data: Data, *, rules: str | None = None, format: str | None = None, encoding: str | None = None
) -> Gold:
    """Read gold once, to pass to `score`, `compare` or `gate` many times."""
    gold = Gold(Corpus(data, format=format, encoding=encoding, lasting=True), rules)
    _ = gold.rule_sets  # Faults in the gold should show now, not after the first epoch.
    return gold
