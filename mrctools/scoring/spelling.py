"""Yes, no and no answer, which every layout spells in its own way."""

from collections.abc import Sequence

from mrctools.errors import counted
from mrctools.formats.base import Question
from mrctools.formats.registry import FORMATS
from mrctools.formats.runs.run import Run
from mrctools.scoring.rules import RULES
from mrctools.text.answers import SPECIAL_ANSWERS
from mrctools.text.replies import parse_reply

_SHARED = {word: SPECIAL_ANSWERS[word] for word in ("yes", "no", "", "unknown", "noanswer")}
_CLEANED = ("yes", "no", "")
_LONGEST_CHOICE = 100
_WORDS = {name: _SHARED | dict(format.synonyms) for name, format in FORMATS.items()}
# No answer, where rules spell it as more than a word.
_SENTENCES = {rules.no_answer for rules in RULES.values()} - SPECIAL_ANSWERS.keys()
_SPECIAL = {*SPECIAL_ANSWERS, *map(str.lower, _SENTENCES)}


def _means_no_answer(text: str, question: Question) -> bool:
    return text == RULES[question.rules].no_answer or _is_own_no_answer(text, question)


def type_of(text: str, question: Question) -> str:
    """The type of a predicted answer. A word such as `unknown` is text where a span reference holds it."""
    word = "" if text in _SENTENCES and _means_no_answer(text, question) else text.strip().lower()
    if len(word) < 9 and (plain := RULES[question.rules].normalise(word)) in ("yes", "no"):
        word = plain
    kind = _WORDS.get(question.dataset, _SHARED).get(word)
    is_text = question.type not in ("yes", "no", "unanswerable")
    if kind and not (word and is_text and word in question.reference.lower().split()):
        return kind
    return question.type if is_text else "span"


def _respelled(text: str, question: Question) -> str:
    kind = type_of(text, question)
    if kind not in ("yes", "no", "unanswerable"):
        return text
    if kind == question.type and question.references:
        return question.reference
    return RULES[question.rules].no_answer if kind == "unanswerable" else kind


def _as_the_gold_writes(text: str | None, question: Question) -> str | None:
    """Cleaning makes 没有 no, and takes the dot from Inc. Those may be the reference's own words."""
    if text in (question.references or ()):
        return text
    short = (own for own in question.references or () if 0 < len(own) < _LONGEST_CHOICE)
    return next((own for own in short if str(parse_reply(own).answer).lower() == str(text).lower()), text)


def _is_own_no_answer(text: str, question: Question) -> bool:
    return question.dataset in FORMATS and text == FORMATS[question.dataset].spelling.get("unanswerable")


def answers_for(
    run: Run, questions: Sequence[Question], rules_are_forced: bool, gold_is_own: bool
) -> tuple[list[str | None], list[str]]:
    """Each question's answer as it is scored, and warnings.

    A file in the official layout of a question's data set is taken to the letter, and so is a run against
    its own gold. Any other is translated.
    """
    answers = [run.answers.get(question.id) for question in questions]
    for position, question in enumerate(questions) if run.parsed else ():
        text = answers[position]
        if question.id in run.parsed and (text in _CLEANED or (text and question.type == "choice")):
            answers[position] = _as_the_gold_writes(text, question)
    if gold_is_own and not run.parsed:
        return answers, []
    literal = {
        name for name, format in FORMATS.items() if format.layout == run.layout and not format.synonyms
    }
    special = [i for i, text in enumerate(answers) if text is not None and text.strip().lower() in _SPECIAL]
    costly = []
    for position in special:
        text, question = answers[position] or "", questions[position]
        if question.references is None or text in question.references:
            continue
        respelled = _respelled(text, question)
        # Other rules respell the gold's "no answer", so a prediction that spelled it the same must follow.
        follows = rules_are_forced and respelled in question.references and _is_own_no_answer(text, question)
        if question.dataset not in literal or follows:
            answers[position] = respelled
        elif respelled != text:
            answer = RULES[question.rules].answer
            if answer(question.references, respelled)[0] > answer(question.references, text)[0]:
                costly.append((text, respelled))
    if not costly:
        return answers, []
    return answers, [
        f"{run.name}: is in the official layout, so it is scored to the letter, and spelling costs it "
        f"{counted(len(costly), 'answer')}: it has {costly[0][0]!r} for {costly[0][1]!r}. "
        "Respell them, or add --clean."
    ]
