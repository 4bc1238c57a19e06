"""Bringing predictions and gold together, and noticing when they do not belong together."""

import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec import Raw, Struct

from mrctools.errors import InputError, counted
from mrctools.formats.corpus import Data, inputs_of
from mrctools.formats.predictions import Predicted, read_predictions
from mrctools.scoring.cleaning import clean_answer, cleaned
from mrctools.scoring.gold import Gold, as_gold
from mrctools.scoring.per_question import ScoredRun, mark
from mrctools.scoring.spelling import type_of

_SAMPLE = 40
_SMALLEST_SAMPLE = 3


@contextmanager
def collector_paused() -> Iterator[None]:
    """Scoring makes millions of small objects and no cycles, and the collector would search them all."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Reading(Struct, frozen=True, kw_only=True):
    """How predictions and gold are read: the settings that `score`, `compare` and `gate` share."""

    rules: str | None = None
    format: str | None = None
    encoding: str | None = None
    clean: bool = False
    id_field: str | None = None
    answer_field: str | None = None

    def gold(self, data: Data | Gold) -> Gold:
        """Opened before the predictions are read, so that the two never peak in memory together."""
        return as_gold(data, self.rules, self.format, self.encoding)

    def predictions(self, given: object) -> list[Predicted]:
        return [
            read_predictions(
                one, encoding=self.encoding, id_field=self.id_field, answer_field=self.answer_field
            )
            for one in inputs_of(given)
        ]

    def runs(
        self, systems: Sequence[Predicted], whole: Gold, only_predicted: bool = False
    ) -> tuple[Gold, list[ScoredRun]]:
        """The gold that is scored, and each system marked against it."""
        if any(predicted.evidence for predicted in systems):
            whole = whole.with_evidence()
        extras = [_count_extra(predicted, whole) for predicted in systems]
        gold = _predicted_part(systems, whole) if only_predicted else whole
        runs = [mark(cleaned(predicted) if self.clean else predicted, gold) for predicted in systems]
        for run, predicted, extra in zip(runs, systems, extras, strict=True):
            run.extra = extra
            run.warnings += [f"{run.name}: {doubt}" for doubt in _doubts(run, predicted, gold)]
            if "sp_f1" not in run.columns and any("sp_f1" in other.columns for other in runs):
                run.warnings.append(
                    f"{run.name}: holds no evidence, unlike the others, so those scores are null."
                )
        return gold, runs


def _count_extra(predicted: Predicted, gold: Gold) -> int:
    ids = predicted.answers.keys() | (predicted.evidence or ())
    extra = ids.difference(gold.ids, gold.unlabelled)
    if len(extra) == len(ids) or (extra and len(gold.corpus.sources) > 1):
        for question in gold.questions:
            if question.source_id in extra:
                stem = question.id.removesuffix(f"/{question.source_id}")
                raise InputError(
                    f"{predicted.name}: its ids are those from before {gold.name} was pooled, such as "
                    f"{question.source_id!r} "
                    f"for {question.id!r}. "
                    f"Score against the original file ({stem}), or predict on the pooled one."
                )
    if ids.isdisjoint(gold.ids):
        raise InputError(
            f"{predicted.name}: has no id in common with {gold.name}: it has {min(ids)!r}, and the gold "
            f"{gold.ids[0]!r}. Check that the two belong together."
        )
    return len(extra)


def _predicted_part(systems: Sequence[Predicted], gold: Gold) -> Gold:
    part = gold.only(set(gold.ids).intersection(*(predicted.answers for predicted in systems)))
    if not part.questions:
        raise InputError(
            f"No question of {gold.name} has an answer in every prediction file. Drop --only-predicted."
        )
    part.warnings = [
        *part.warnings,
        f"Scored only the predicted questions: {len(part.ids):,} of {len(gold.ids):,}.",
    ]
    return part


def _doubts(run: ScoredRun, predicted: Predicted, gold: Gold) -> Iterator[str]:
    if predicted.layout == "records":
        yield "holds records, so their references were scored as predictions. Are the arguments swapped?"
    if missing := run.missing():
        yield f"no answer for {counted(missing, 'question')}, scored 0 (see score --only-predicted)."
    if without := run.missing_evidence():
        yield f"no evidence for {counted(len(without), 'question')}, whose evidence and joint scores are 0."
    if run.extra:
        yield f"ignored {counted(run.extra, 'prediction')} for ids that the gold lacks."
    if _has_foreign_titles(run, gold):
        yield "its facts name none of the gold's titles. A fact is [title, index], and both must match."
    if spelled := _cleanable(run, gold):
        yield f"{counted(len(spelled), 'answer')} such as {spelled[0]!r} would count with --clean."
    found = _spans_found(run, gold)
    if len(found) >= min(_SMALLEST_SAMPLE, len(gold.ids)) and 2 * sum(found) < len(found):
        yield (
            f"most predicted spans are not in their passages ({found.count(False)} of {len(found)} sampled). "
            f"Were they made for {gold.name}? CJRC's dev and test files share their ids."
        )


def _has_foreign_titles(run: ScoredRun, gold: Gold) -> bool:
    sample = [
        (question.facts, facts)
        for question, facts in zip(gold.questions[:_SAMPLE], run.evidence or (), strict=False)
        if question.facts and facts and not question.by_index
    ]
    expected, given = ({title for pair in sample for title, _ in pair[side]} for side in (0, 1))
    return bool(given) and given.isdisjoint(expected)


def _cleanable(run: ScoredRun, gold: Gold) -> list[str]:
    """Answers of the right type, yes, no or unanswerable, in a spelling that only cleaning understands."""
    found = []
    for kind in ("yes", "no", "unanswerable"):
        if subset := gold.slices["answer_type"].get(kind):
            question = gold.questions[subset.positions[0]]
            for answer, count in Counter(subset.pick(run.answers)).items():
                if answer and type_of(answer, question) != kind == type_of(clean_answer(answer), question):
                    found += [answer] * count
    return found


def _spans_found(run: ScoredRun, gold: Gold) -> list[bool]:
    """For a sample of questions whose own answer is in the passage: is the predicted one?"""
    spans = gold.slices["answer_type"].get("span")
    positions = spans.positions if spans else []
    found = []
    for position in positions[:: len(positions) // _SAMPLE + 1]:
        question, answer = gold.questions[position], run.answers[position]
        if answer is not None and question.references and type_of(answer, question) == "span":
            context = question.context
            if isinstance(context, Raw):
                with gold.corpus.sources[0].decoding():
                    context = "".join(_texts(msgspec.json.decode(context))) if len(context) else ""
            context = _squeezed(context)
            if _squeezed(question.reference) in context:
                found.append(_squeezed(answer) in context)
    return found


def _squeezed(text: str) -> str:
    return text.lower().replace(" ", "").strip("。.")


def _texts(value: Any) -> Iterator[str]:
    for item in value.values() if isinstance(value, dict) else value or ():
        if isinstance(item, str):
            yield item
        elif isinstance(item, list | dict):
            yield from _texts(item)
