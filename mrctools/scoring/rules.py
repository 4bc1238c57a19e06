"""The rule sets: how each official scorer compares an answer, and evidence, with the gold."""

import re
from collections import Counter
from collections.abc import Callable, Sequence, Set
from functools import lru_cache
from itertools import filterfalse
from operator import itemgetter
from typing import Any

from msgspec import Struct

from mrctools.formats.msmarco import NO_ANSWER
from mrctools.scoring import msmarco
from mrctools.scoring.corpus_bleu import counts_of
from mrctools.text.answers import triviaqa_normalised
from mrctools.text.rouge import rouge_l
lazy from mrctools.scoring import cmrc

# Exact match, F1, precision and recall, from 0 to 1. In this order the greater tuple is the better match.
Match = tuple[float, float, float, float]
FULL: Match = (1.0, 1.0, 1.0, 1.0)
NOTHING: Match = (0.0, 0.0, 0.0, 0.0)
# What HotpotQA gives two empty answers, or two empty sets of facts.
_EXACT_ONLY: Match = (1.0, 0.0, 0.0, 0.0)

ANSWER = ("em", "f1", "prec", "recall")
EVIDENCE = ("sp_em", "sp_f1", "sp_prec", "sp_recall")
JOINT = ("joint_em", "joint_f1", "joint_prec", "joint_recall")

# A metric's value for each question, from 0 to 1, or None where it has none. A corpus metric's are counts.
Columns = dict[str, Sequence[Any]]

_drop_punctuation = re.compile(r"[!-/:-@\[-`{-~]").sub
_drop_cmrc_marks = re.compile(r"[-:_*^/\\~`+=，。：？！“”；’《》·、「」（）－～『』]").sub
_drop_articles = re.compile(r"\b(?:an?|the)\b").sub
_is_article = frozenset({"a", "an", "the"}).__contains__
_has_lasting_letter = re.compile("[0-9b-dfgi-mo-su-z]").search
_remember = lru_cache(maxsize=2**16)


def is_never_blank(text: str) -> bool:
    """No rules drop a Han character, a digit, or a letter that no article has. This spares normalising."""
    return "\u4e00" <= text < "\u9fa6" or _has_lasting_letter(text) is not None


@_remember
def _english(text: str) -> str:
    text = _drop_punctuation("", text.lower())
    if text.isascii() and text.isprintable():
        # Only letters, digits and spaces are left, so a word boundary is a space.
        return " ".join(filterfalse(_is_article, text.split()))
    return " ".join((_drop_articles(" ", text) if "a" in text or "the" in text else text).split())


class _LettersAndDigits(dict[int, int | None]):
    """A table for `str.translate`. A pattern's \\w would also keep numerals such as 〇 and ½."""

    def __missing__(self, code: int) -> int | None:
        kept = self[code] = code if chr(code).isalpha() or chr(code).isdigit() else None
        return kept


_KEPT = _LettersAndDigits()


@_remember
def _letters_and_digits(text: str) -> str:
    text = text.lower()
    return text if text.isalpha() else text.translate(_KEPT)


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _casefolded(text: str) -> str:
    return text.strip().lower()


def _rates(common: int, predicted: int, expected: int) -> Match:
    if not common:
        return NOTHING
    precision, recall = common / predicted, common / expected
    return 0.0, 2 * precision * recall / (precision + recall), precision, recall


def _bags(reference: Sequence[str], prediction: Sequence[str]) -> Match:
    distinct = set(reference)
    shared = distinct.intersection(prediction)
    if not shared or len(distinct) == len(reference):
        common = len(shared)
    elif len(shared) < 100:
        common = sum(map(min, map(reference.count, shared), map(prediction.count, shared), strict=True))
    else:
        common = (Counter(reference) & Counter(prediction)).total()
    return _rates(common, len(prediction), len(reference))


def _characters(reference: str, prediction: str) -> Match:
    if reference in prediction or prediction in reference:
        return _rates(min(len(reference), len(prediction)), len(prediction), len(reference))
    return _bags(reference, prediction)


def _words(reference: str, prediction: str) -> Match:
    return _bags(reference.split(), prediction.split())


def _without_cmrc_marks(text: str) -> str:
    return _drop_cmrc_marks("", text.lower().strip())


def _longest_run(reference: str, prediction: str) -> Match:
    expected, predicted = cmrc.tokens(reference), cmrc.tokens(prediction)
    return _rates(cmrc.longest_run(expected, predicted), len(predicted), len(expected))


def _no_credit(reference: str, prediction: str) -> Match:
    return NOTHING


def named(metrics: Sequence[str], matches: Sequence[Match]) -> Columns:
    return {metric: list(map(itemgetter(offset), matches)) for offset, metric in enumerate(metrics)}


def _accuracy(rules: Rules, references: Sequence[list[str]], answers: Sequence[str | None]) -> Columns:
    right = [match[0] for match in map(rules.answer, references, answers, strict=True)]
    return {"em": right, "accuracy": right}


def _free_text(rules: Rules, references: Sequence[list[str]], answers: Sequence[str | None]) -> Columns:
    expected = [list(map(rules.normalise, texts)) for texts in references]
    given = [rules.normalise(answer or "") for answer in answers]
    rouge = [
        0.0 if answer is None else rouge_l(e, g)
        for answer, e, g in zip(answers, expected, given, strict=True)
    ]
    return {"rouge_l": rouge, "bleu_4": list(map(counts_of, expected, given, strict=True))}


class Rules(Struct, frozen=True, kw_only=True):
    name: str
    normalise: Callable[[str], str]
    # The credit for two normalised answers that differ.
    overlap: Callable[[str, str], Match]
    # The metrics that its official scorer has.
    official: tuple[str, ...]
    # The metric that says how good an answer is, and the one that says whether it is right.
    main: str = "f1"
    exact: str = "em"
    # The answers' metrics, where they are not those of `ANSWER`.
    columns: Callable[[Rules, Sequence[list[str]], Sequence[str | None]], Columns] | None = None
    # Whether it compares words, which Chinese does not mark.
    needs_spaces: bool = False
    no_answer: str = ""
    # Answers that are right or wrong, with no partial credit.
    closed: frozenset[str] = frozenset()
    two_empty_answers: Match = FULL
    two_empty_fact_sets: Match = FULL
    leaves_one_out: bool = False
    drops_empty_references: bool = False

    def match(self, reference: str, prediction: str) -> Match:
        expected = self.normalise(reference)
        predicted = expected if prediction == reference else self.normalise(prediction)
        if predicted == expected:
            return FULL if expected.strip() else self.two_empty_answers
        if expected in self.closed or predicted in self.closed:
            return NOTHING
        return self.overlap(expected, predicted)

    def answer(self, references: list[str], prediction: str | None) -> Match:
        if prediction is None:
            return NOTHING
        is_right = references.count(prediction) > (self.leaves_one_out and len(references) > 1)
        if is_right and (is_never_blank(prediction) or self.normalise(prediction).strip()):
            return FULL
        if references.count(references[0]) == len(references):
            return self.match(references[0], prediction)
        if self.drops_empty_references:
            references = list(filter(self.normalise, references)) or [""]
        return self.combine([self.match(reference, prediction) for reference in references], len(references))

    def agreement(self, rests: Sequence[list[str]], texts: Sequence[str]) -> Columns:
        """By metric, each text against the best of its rest."""
        if self.columns:
            return {self.main: self.columns(self, rests, texts)[self.main]}
        pairs = zip(rests, texts, strict=True)
        return named(ANSWER, [max(self.match(other, text) for other in rest) for rest, text in pairs])

    def combine(self, matches: list[Match], references: int) -> Match:
        """The best match; or the mean, over each reference left out, of the best among the rest."""
        if not self.leaves_one_out or len(matches) == 1:
            return max(matches)
        *_, second, best = sorted(matches)
        if best == second:
            return best
        # Leaving a reference out matters only when it is the best one.
        rest = references - 1
        return (
            (rest * best[0] + second[0]) / references,
            (rest * best[1] + second[1]) / references,
            (rest * best[2] + second[2]) / references,
            (rest * best[3] + second[3]) / references,
        )


def match_facts(expected: Set[object], predicted: Set[object], two_empty: Match = FULL) -> Match:
    if expected == predicted:
        return FULL if expected else two_empty
    return _rates(len(expected & predicted), len(predicted), len(expected))


def joint(answer: Match, evidence: Match) -> Match:
    if evidence is FULL:
        return answer
    if answer is FULL:
        return evidence
    precision, recall = answer[2] * evidence[2], answer[3] * evidence[3]
    f1 = 2 * precision * recall / (precision + recall) if precision else 0.0
    return answer[0] * evidence[0], f1, precision, recall


RULES = {
    rules.name: rules
    for rules in (
        Rules(
            name="cjrc",
            normalise=_letters_and_digits,
            overlap=_characters,
            official=ANSWER[:2],
            leaves_one_out=True,
        ),
        Rules(
            name="cail2020",
            normalise=_english,
            overlap=_characters,
            official=ANSWER + EVIDENCE + JOINT,
            no_answer="unknown",
            closed=frozenset({"yes", "no", "unknown"}),
            two_empty_answers=_EXACT_ONLY,
        ),
        Rules(
            name="hotpotqa",
            normalise=_english,
            overlap=_words,
            needs_spaces=True,
            official=ANSWER + EVIDENCE + JOINT,
            no_answer="noanswer",
            closed=frozenset({"yes", "no", "noanswer"}),
            two_empty_answers=_EXACT_ONLY,
            two_empty_fact_sets=_EXACT_ONLY,
        ),
        Rules(
            name="squad",
            normalise=_english,
            overlap=_words,
            needs_spaces=True,
            official=ANSWER[:2],
            two_empty_answers=_EXACT_ONLY,
        ),
        Rules(
            name="squad2",
            normalise=_english,
            overlap=_words,
            needs_spaces=True,
            official=ANSWER[:2],
            drops_empty_references=True,
        ),
        Rules(
            name="cmrc2018",
            normalise=_remember(_without_cmrc_marks),
            overlap=_longest_run,
            official=ANSWER[:2],
            two_empty_answers=_EXACT_ONLY,
        ),
        Rules(
            name="dureader",
            normalise=_without_spaces,
            overlap=_no_credit,
            official=("rouge_l", "bleu_4"),
            main="rouge_l",
            exact="rouge_l",
            columns=_free_text,
        ),
        Rules(
            name="msmarco",
            normalise=_casefolded,
            overlap=_no_credit,
            needs_spaces=True,
            official=("rouge_l", *msmarco.BLEU, "answerability_f1"),
            main="rouge_l",
            exact="rouge_l",
            columns=lambda _, references, answers: msmarco.columns(references, answers),
            no_answer=NO_ANSWER,
        ),
        Rules(
            name="triviaqa",
            normalise=triviaqa_normalised,
            overlap=_words,
            needs_spaces=True,
            official=ANSWER[:2],
            two_empty_answers=_EXACT_ONLY,
        ),
        Rules(
            name="accuracy",
            normalise=_casefolded,
            overlap=_no_credit,
            official=("accuracy", "em"),
            main="accuracy",
            columns=_accuracy,
        ),
    )
}
