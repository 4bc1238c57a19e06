"""What became of each question under one system, and the filters that follow from it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mrctools.schema import Record
from mrctools.scoring.error_kinds import KINDS, errors_of
from mrctools.scoring.metrics import METRICS
from mrctools.scoring.score import Score
from mrctools.scoring.slices import SLICE_RULES
from mrctools.scoring.spelling import type_of
from mrctools.views.report.model import Filter, Option
from mrctools.views.scores import marked

_TYPES = ("span", "free", "choice", "yes", "no", "unanswerable", "failed", "missing")
# A column of notes or of case numbers has a value a question, and is better searched than listed.
_MOST_VALUES = 200


class Outcomes:
    """With several seeds, those of the first."""

    def __init__(self, score: Score, records: Sequence[Record], name: str) -> None:
        self.score, self.name, self.run = score, name, score.runs[0]
        self.metrics = {
            metric: marked(score, metric) for metric in score.headlines if not METRICS[metric].of_corpus
        }
        questions = score.gold.questions
        self.kinds = [errors_of(self.run, position, question) for position, question in enumerate(questions)]
        self.predicted_types = [
            kinds[0] if answer is None else type_of(answer, question)
            for answer, question, kinds in zip(self.run.answers, questions, self.kinds, strict=True)
        ]
        self.type_pairs = [
            self._type_pair(position, record, questions[position].type)
            for position, record in enumerate(records)
        ]

    def _type_pair(self, position: int, record: Record, gold: str) -> tuple[str, str]:
        """The two differ only for an error of type: an answer may match another than the main reference."""
        predicted = self.predicted_types[position]
        if "type" in self.kinds[position] or self.run.answers[position] is None:
            return gold, predicted
        same = predicted if any(answer.type == predicted for answer in record.answers or ()) else gold
        return same, same

    def error_filter(self, key: str, label: str) -> Filter:
        values = ([*kinds, "any"] if kinds else ["none"] for kinds in self.kinds)
        return filter_of(key, label, values, {"any": "any error", "none": "no error", **KINDS})

    def type_filters(self) -> list[Filter]:
        labels = {kind: kind for kind in _TYPES}
        return [
            filter_of(f"{side}_type", f"{side} type", ([pair[index]] for pair in self.type_pairs), labels)
            for index, side in enumerate(("gold", "predicted"))
        ]


def filter_of(key: str, label: str, values: Iterable[Iterable[str]], labels: Mapping[str, str]) -> Filter:
    """From each question's values. `labels` gives the options their order and their text."""
    members = defaultdict(list)
    for position, own in enumerate(values):
        for value in own:
            members[value].append(position)
    return Filter(
        key,
        label,
        [Option(value, text, members[value]) for value, text in labels.items() if value in members],
    )


def slice_filters(score: Score) -> Iterator[Filter]:
    for name, values in score.slices.items():
        options = [
            Option(value, value, list(part.subset.positions))
            for value, part in values.items()
            if part.questions
        ]
        if 0 < len(options) <= _MOST_VALUES and len(options[0].questions) < score.questions:
            yield Filter(f"slice.{name}", name, options)


def slices_in(filters: Iterable[Filter]) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Each slice's name and value, and the filters that choose it."""
    for menu in filters:
        if menu.key.startswith("slice."):
            yield from ((menu.label, option.value, {menu.key: option.value}) for option in menu.options)


def rule_note(filters: Iterable[Filter]) -> str:
    names = [menu.label for menu in filters if menu.key.removeprefix("slice.") in SLICE_RULES]
    return f"These slices come from rules, not from annotators: {', '.join(names)}." if names else ""
