"""Signs that a score does not mean what its reader will think."""

from collections import Counter
from collections.abc import Iterator

from mrctools.errors import counted
from mrctools.formats.base import sample_of
from mrctools.formats.runs.run import RECORDS, Run
from mrctools.schema import CLOSED_TYPES
from mrctools.scoring.citations import counts_from_one
from mrctools.scoring.gold import Gold
from mrctools.scoring.per_question import ScoredRun
from mrctools.scoring.spelling import type_of
from mrctools.text.replies import after_reasoning, parse_reply
from mrctools.text.words import letters

_SAMPLE = 40
_SMALLEST_SAMPLE = 3
# A longer answer is rarely a spelling of yes or no, and cleaning all of them would take too long.
_LONGEST_SPELLING = 30


def doubts(scored: ScoredRun, run: Run, gold: Gold, is_cleaned: bool) -> Iterator[str]:
    yield from run.warnings
    if run.layout == RECORDS:
        yield "holds records, so their references were scored as predictions. Are the arguments swapped?"
    if missing := scored.missing():
        yield f"no answer for {counted(missing, 'question')}, scored 0 (see score --only-predicted)."
    if scored.failed:
        first = gold.ids[min(scored.failed)]
        yield f"{counted(len(scored.failed), 'failed prediction')}, such as {first!r}, scored 0."
    if without := scored.missing_evidence():
        yield f"no evidence for {counted(len(without), 'question')}, whose evidence and joint scores are 0."
    if scored.extra:
        yield f"ignored {counted(scored.extra, 'prediction')} for ids that the gold lacks."
    if run.confidence and scored.confidence is None:
        yield "only some of its answers have a confidence, so the confidence is not scored."
    if _has_foreign_titles(scored, gold):
        yield "its facts name none of the gold's titles. A fact is [title, index], and both must match."
    if scored.has_evidence and counts_from_one(run, gold):
        yield (
            "its facts seem to be counted from 1: none is 0, and some are past the end. "
            "Sentences are counted from 0, so subtract 1."
        )
    if not is_cleaned:
        yield from _unclean(scored, gold)
    found = [] if run.is_checked or gold.is_from_runs else _spans_found(scored, gold)
    if len(found) >= min(_SMALLEST_SAMPLE, len(gold.ids)) and 2 * sum(found) < len(found):
        yield (
            f"most predicted spans are not in their passages ({found.count(False)} of {len(found)} sampled). "
            f"Were they made for {gold.name}? CJRC's dev and test files share their ids."
        )


def _unclean(run: ScoredRun, gold: Gold) -> Iterator[str]:
    tagged = [answer for answer in run.answers if answer and "<" in answer]
    rests = [rest for answer in tagged if (rest := after_reasoning(answer)) != answer]
    if unfinished := rests.count(None):
        yield (
            f"{counted(unfinished, 'answer')} ended inside the model's reasoning, or had nothing after it. "
            "They were scored as written; with --clean they count as failed."
        )
    elif rests:
        yield f"the model's reasoning was scored as part of {counted(len(rests), 'answer')}. Add --clean."
    if spelled := _cleanable(run, gold):
        yield f"{counted(len(spelled), 'answer')} such as {spelled[0]!r} would count with --clean."


def _has_foreign_titles(run: ScoredRun, gold: Gold) -> bool:
    sample = [
        (question.facts, facts)
        for question, facts in zip(gold.questions[:_SAMPLE], run.evidence or (), strict=False)
        if question.facts and facts and not question.by_index
    ]
    expected, given = ({title for pair in sample for title, n in pair[side] if n >= 0} for side in (0, 1))
    return bool(given) and given.isdisjoint(expected)


def _cleanable(run: ScoredRun, gold: Gold) -> list[str]:
    """Answers of the right type, yes, no or unanswerable, in a spelling that only cleaning understands."""
    found = []
    for kind in CLOSED_TYPES:
        if subset := gold.slices["answer_type"].get(kind):
            question = gold.questions[subset.positions[0]]
            for answer, count in Counter(subset.pick(run.answers)).most_common(_SAMPLE):
                if (
                    letters(answer or "")
                    and len(answer) <= _LONGEST_SPELLING
                    and type_of(answer, question) != kind
                ):
                    clean = parse_reply(answer).answer
                    found += [answer] * count * (clean is not None and type_of(clean, question) == kind)
    return found


def _spans_found(run: ScoredRun, gold: Gold) -> list[bool]:
    """For a sample of questions whose own answer is in the passage: is the predicted one?"""
    spans = gold.slices["answer_type"].get("span")
    positions = spans.positions if spans else []
    found: list[bool] = []
    sample = sample_of(positions, _SAMPLE)
    for position in sample:
        if 2 * sum(found) >= len(sample):
            break  # The rest cannot make a majority.
        question, answer = gold.questions[position], run.answers[position]
        if answer is not None and type_of(answer, question) == "span":
            context = _squeezed(question.context_text())
            if _squeezed(question.reference) in context:
                found.append(
                    _squeezed(answer) in context or _squeezed(question.reference) in _squeezed(answer)
                )
    return found


def _squeezed(text: str) -> str:
    return text.lower().replace(" ", "").strip("。.")
