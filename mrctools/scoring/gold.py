"""The labelled questions that predictions are scored against."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from operator import itemgetter
from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest

from mrctools.errors import InputError, choose, counted
from mrctools.formats.base import Question
from mrctools.formats.corpus import Corpus, Data
from mrctools.formats.registry import FORMATS
from mrctools.schema import ANNOTATED, Passage
from mrctools.scoring.metrics import METRICS
from mrctools.scoring.retrieval import Recall, recall_of_records
from mrctools.scoring.rules import ANSWER, RULES, Rules
from mrctools.scoring.slices import SLICE_RULES, own_name
from mrctools.scoring.subset import Subset
from mrctools.text.language import ENGLISH, language_of
from mrctools.text.words import letters

_ANSWER_TYPES = ["span", "yes", "no", "unanswerable"]
# The number of letters that tells most questions apart.
ENDING = 6
NO_SUCH_FIGURE = "the data set's own scorer has no such figure"

Slices = dict[str, dict[str, Subset]]
# A question's data set, origin, rules, type, own slices and source of evidence.
_Kind = tuple[str, str | None, str, str, tuple[tuple[str, str], ...], str | None]


class Gold:
    """Read once, for any number of scorings. Get one from `load_gold`."""

    def __init__(
        self, corpus: Corpus, rules: str | None = None, questions: list[Question] | None = None
    ) -> None:
        self.corpus, self.name, self.forced_rules = corpus, corpus.name, rules
        self.warnings: list[str] = []
        self.is_from_runs = False
        # With the questions that have no reference, which a run may answer too.
        self._everything: list[Question] = questions or []
        self._has_foreign_rules = False
        self._finish: Callable[[], None] = lambda: None
        # Whether a run with evidence needs another reading of it.
        self.derives = questions is None and any(format.derives_evidence for format in corpus.formats)
        if questions is not None:
            self.questions = questions
        else:
            corpus.start_summaries()

    @cached_property
    def questions(self) -> list[Question]:
        return self._read(derived=False)

    @cached_property
    def _with_evidence(self) -> Gold:
        gold = Gold(self.corpus, self.forced_rules, [])
        gold.is_from_runs = self.is_from_runs
        gold.questions = gold._read(derived=True)
        return gold

    def with_evidence(self) -> Gold:
        """The same gold with evidence derived where it has none, which takes reading its passages."""
        return self._with_evidence if self.derives else self

    def _read(self, derived: bool) -> list[Question]:
        everything, self._finish = self.corpus.questions(derived)
        self._everything = everything
        questions = [question for question in everything if question.references]
        if not questions:
            raise InputError(
                f"{self.name}: is not labelled, so there is nothing to score against. Give gold with answers."
            )
        self.warnings = self.corpus.warnings
        if len(questions) < len(everything):
            unlabelled = counted(len(everything) - len(questions), "question")
            self.warnings.append(f"{self.name}: left out {unlabelled} with no reference.")
        if self.forced_rules:
            self._force(questions, choose("rule set", self.forced_rules, RULES))
        for origin, dataset in {(q.origin, q.dataset) for q in questions if q.origin}:
            if (caveat := _caveat(dataset, origin)) and caveat[0] == "all":
                self.warnings.append(f"{self.name}: this is not its own official score: {caveat[1]}.")
        return questions

    def _force(self, questions: list[Question], rules: Rules) -> None:
        own = {question.rules for question in questions}
        if own != {rules.name}:
            self._has_foreign_rules = True
            language = language_of([questions[0].context_text(), questions[0].reference])
            words = " They compare words, and Chinese has no spaces." * (
                rules.needs_spaces and language not in (ENGLISH, None)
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

    def only(self, ids: Collection[str]) -> Gold:
        gold = Gold(
            self.corpus, self.forced_rules, [question for question in self.questions if question.id in ids]
        )
        gold.warnings, gold.is_from_runs = self.warnings, self.is_from_runs
        gold._has_foreign_rules, gold._finish = self._has_foreign_rules, self._finish
        return gold

    @cached_property
    def ids(self) -> list[str]:
        return [question.id for question in self.questions]

    @cached_property
    def by_id(self) -> dict[str, Question]:
        """In the file's order, with the questions that have no reference."""
        _ = self.questions
        return {question.id: question for question in self._everything}

    @cached_property
    def by_text(self) -> dict[str, list[Question]]:
        """The questions by their letters and digits."""
        found = defaultdict(list)
        for question in self.by_id.values():
            if text := letters(question.text):
                found[text].append(question)
        return dict(found)

    @cached_property
    def by_ending(self) -> dict[int, dict[str, list[str]]]:
        """The keys of `by_text` by their last letters, so that a prompt is searched once for them all."""
        index: dict[int, dict[str, list[str]]] = {}
        for text in self.by_text:
            size = max(size for size in (1, 3, ENDING, 4 * ENDING) if size <= len(text))
            index.setdefault(size, {}).setdefault(text[-size:], []).append(text)
        return index

    @cached_property
    def is_numbered(self) -> bool:
        """Whether each question's id is its position."""
        return all(id == str(position) for position, id in enumerate(self.by_id))

    @cached_property
    def passages(self) -> dict[str, list[Passage]]:
        """Cut into sentences, which takes reading the whole file."""
        return {record.id: record.passages for record in self.corpus.records()}

    @cached_property
    def reference_length(self) -> float:
        return sum(len(question.reference) for question in self.questions) / len(self.questions)

    @cached_property
    def passage_recall(self) -> Recall | None:
        _ = self.whole
        return recall_of_records(self.questions) if ANNOTATED in self.evidence_sources else None

    @cached_property
    def _kinds(self) -> dict[_Kind, list[int]]:
        """The positions of the questions that are alike in all that they are sorted by."""
        kinds = defaultdict(list)
        for position, q in enumerate(self.questions):
            kinds[q.dataset, q.origin, q.rules, q.type, q.slices, q.evidence_source].append(position)
        return kinds

    @cached_property
    def datasets(self) -> list[str]:
        return sorted({dataset for dataset, *_ in self._kinds})

    @cached_property
    def rule_sets(self) -> list[Rules]:
        return [
            choose("rule set", name, RULES) for name in sorted({rules for _, _, rules, *_ in self._kinds})
        ]

    @property
    def rules(self) -> str:
        return self.rule_sets[0].name if len(self.rule_sets) == 1 else "mixed"

    @cached_property
    def evidence_sources(self) -> list[str]:
        return sorted({source for *_, source in self._kinds if source})

    @cached_property
    def unofficial(self) -> dict[str, str]:
        """The metrics that the own scorer of some of these questions lacks or counts otherwise, and why."""
        reasons = {name: NO_SUCH_FIGURE for name, metric in METRICS.items() if not metric.official}
        for dataset, origin, name, _, _, source in self._kinds:
            rules, caveat = RULES[name], _caveat(dataset, origin)
            for metric in METRICS.values():
                if metric.uses_evidence and source not in (None, ANNOTATED):
                    reasons[metric.name] = "the evidence was derived from the answers, not annotated"
                elif metric.name not in rules.official:
                    if source if metric.uses_evidence else (metric.name in ANSWER and not rules.columns):
                        reasons[metric.name] = NO_SUCH_FIGURE
                elif self._has_foreign_rules:
                    reasons[metric.name] = f"the {name} rules are not the gold's own"
                elif caveat and caveat[0] in ("all", metric.name, metric.family):
                    reasons[metric.name] = caveat[1]
        return reasons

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
        questions = self.questions
        self._finish()
        return Subset([question.group for question in questions])

    @cached_property
    def slices(self) -> Slices:
        """Name to value to questions, for what the data itself says: its data set, types and own columns."""
        members: dict[str, dict[str, list[int]]] = {name: {} for name in ("dataset", "domain", "answer_type")}
        for format in filter(None, map(FORMATS.get, self.datasets)):
            members["domain"] |= {domain: [] for domain in format.domains}
        for (dataset, _, _, kind, own, _), positions in self._kinds.items():
            values = {"dataset": dataset, "answer_type": kind} | {
                own_name(name): value for name, value in own
            }
            for name, value in values.items():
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

    @cached_property
    def rule_slices(self) -> Slices:
        """The slices that rules read off the questions. They take time, so they wait to be asked for."""
        slices = {
            name: self.sliced(map(rule.value_of, self.questions), rule.values)
            for name, rule in SLICE_RULES.items()
        }
        return {name: values for name, values in slices.items() if values}

    def sliced(self, values: Iterable[str | None], order: Iterable[str]) -> dict[str, Subset]:
        """The questions by each one's value."""
        members = defaultdict(list)
        for position, value in enumerate(values):
            members[value].append(position)
        return {value: self.whole.part(members[value]) for value in order if value in members}


def _caveat(dataset: str, origin: str | None) -> tuple[str, str] | None:
    return FORMATS[dataset].unofficial.get(origin or dataset) if dataset in FORMATS else None


def _digest(rows: list[tuple[Any, ...]]) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(sorted(rows, key=itemgetter(0)), order="deterministic"))


def as_gold(gold: Data | Gold, rules: str | None, format: str | None, encoding: str | None) -> Gold:
    if not isinstance(gold, Gold):
        return Gold(Corpus(gold, format=format, encoding=encoding), rules)
    return gold if rules in (None, gold.forced_rules) else Gold(gold.corpus, rules)


def load_gold(
    data: Data, *, rules: str | None = None, format: str | None = None, encoding: str | None = None
) -> Gold:
    """Read gold once, to pass to `score`, `compare` or `gate` many times."""
    gold = Gold(Corpus(data, format=format, encoding=encoding, lasting=True), rules)
    _ = gold.rule_sets, gold.whole  # Faults in the gold should show now, not after the first epoch.
    return gold
