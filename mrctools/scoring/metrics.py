"""Every metric, described once. A new one is a function and a line in `METRICS`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from msgspec import Struct

from mrctools.formats.base import Question
from mrctools.scoring.contains import contains
from mrctools.scoring.corpus_bleu import bleu
from mrctools.scoring.jackknife import pseudo_values
from mrctools.scoring.msmarco import answerability_f1
from mrctools.scoring.rules import ANSWER, EVIDENCE, JOINT, Rules
from mrctools.scoring.spelling import type_of
from mrctools.text.numbers import numbers_agree, numbers_in

PASSAGES = ("passage_recall", "all_passages")


class Metric(Struct, frozen=True):
    name: str
    label: str
    # answer, evidence, joint or passages; blank for one that stands alone.
    family: str = ""
    lower_is_better: bool = False
    # False if no data set's scorer has it. Otherwise each rule set says whether its own does.
    official: bool = True
    # Whether it gets a column where there is room for few, and there an interval too.
    headline: bool = False
    ranged: bool = False
    # Whether a longer answer can only gain, so that the answers' length is shown beside it.
    favours_length: bool = False
    # One question's value, from 0 to 1 or None, for a metric that is the same under all rules.
    measure: Callable[[Rules, Question, str | None], float | None] | None = None
    # The metric that the rules must have for this one to mean something.
    needs: str | None = None
    # For a metric of the whole corpus: from the questions' counts to values whose mean is the score.
    of_corpus: Callable[[Sequence[Any]], list[float]] | None = None
    # The version of saved scores in which it got its present meaning.
    since: int = 1

    @property
    def uses_evidence(self) -> bool:
        return self.family in ("evidence", "joint")


def _number_em(rules: Rules, question: Question, answer: str | None) -> float | None:
    references = question.references
    if not references or question.type != "span" or not numbers_in(references[question.main]):
        return None
    if answer == references[question.main]:
        return 1.0
    return float(answer is not None and numbers_agree(references, answer))


def _false_answer(rules: Rules, question: Question, answer: str | None) -> float | None:
    """A missing or failed prediction counts against a system here too."""
    if question.type != "unanswerable":
        return None
    return float(
        answer is None
        or (
            type_of(answer, question) != "unanswerable"
            and rules.normalise(answer) not in ("", rules.no_answer)
        )
    )


def _family(family: str, names: Sequence[str], prefix: str) -> list[Metric]:
    em, f1, precision, recall = names
    return [
        Metric(em, f"{prefix}EM", family, headline=not prefix),
        Metric(f1, f"{prefix}F1", family, headline=True, ranged=family != "evidence"),
        Metric(precision, f"{prefix}precision", family),
        Metric(recall, f"{prefix}recall", family),
    ]


def _bleu(orders: int) -> Metric:
    of_corpus = partial(pseudo_values, partial(bleu, orders=orders))
    return Metric(f"bleu_{orders}", f"BLEU-{orders}", headline=orders in (1, 4), of_corpus=of_corpus)


# A row each in the table of scores, and always in the JSON, if only as null.
FAMILIES = {"answer": ANSWER, "evidence": EVIDENCE, "joint": JOINT}

METRICS = {
    metric.name: metric
    for metric in (
        *_family("answer", ANSWER, ""),
        *_family("evidence", EVIDENCE, "Evidence "),
        *_family("joint", JOINT, "Joint "),
        Metric("accuracy", "Accuracy", headline=True, ranged=True),
        Metric("rouge_l", "ROUGE-L", headline=True, ranged=True),
        *map(_bleu, range(1, 5)),
        Metric("answerability_f1", "Answerability F1", of_corpus=partial(pseudo_values, answerability_f1)),
        Metric("contains", "Contains", official=False, favours_length=True, measure=contains, since=2),
        Metric("number_em", "Number EM", official=False, measure=_number_em, needs="f1", since=2),
        Metric(
            "false_answer_rate",
            "False answers",
            lower_is_better=True,
            official=False,
            measure=_false_answer,
            needs="f1",
        ),
        Metric(PASSAGES[0], "Passage recall", "passages", official=False, since=2),
        Metric(PASSAGES[1], "All passages", "passages", official=False, since=2),
    )
}
