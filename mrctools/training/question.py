"""One question on a text that is in no data set: its record, and the result of asking it."""

import sys
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, to_builtins

from mrctools.errors import InputError
from mrctools.files import decoded, read_bytes
from mrctools.schema import Fact, Passage, Prediction, Record, Span
from mrctools.text.sentences import sentences_by_line

_DOCUMENTS = (b"%PDF", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Answered(Struct):
    """`facts` and `spans` say where in `passages` the evidence and the answer stand."""

    question: str
    # `yes`, `no`, `""` if the text has no answer, or any text. None if the reader failed.
    answer: str | None
    confidence: float | None
    # The evidence sentences' text.
    evidence: list[str]
    facts: list[Fact]
    spans: list[Span]
    passages: list[Passage]
    warnings: list[str]

    @classmethod
    def of(cls, record: Record, prediction: Prediction, warnings: list[str]) -> Answered:
        numbers = {passage.title: number for number, passage in enumerate(record.passages)}
        # A reader may name a passage by its title alone, and a language model may cite what is not there.
        facts = [
            Fact(fact.title, fact.sentence, numbers[fact.title])
            for fact in prediction.evidence or ()
            if fact.title in numbers
            and 0 <= fact.sentence < len(record.passages[numbers[fact.title]].sentences)
        ]
        evidence = [record.passages[numbers[fact.title]].sentences[fact.sentence].strip() for fact in facts]
        answer, confidence, spans = prediction.answer, prediction.confidence, prediction.spans
        return cls(record.question, answer, confidence, evidence, facts, spans, record.passages, warnings)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in to_builtins(self).items() if name != "passages"}


def read_context(path: str, encoding: str | None) -> str:
    """A text file, or standard input for `-`."""
    content = sys.stdin.buffer.read() if path == "-" else read_bytes(path)
    if content[:4] in _DOCUMENTS:
        raise InputError(f"{path}: is a PDF or an Office file. Save it as plain text.")
    return decoded(content, path, encoding)


def record_of(question: str, context: str | Sequence[str], candidates: Sequence[str]) -> Record:
    """Several texts are passages with their numbers as titles. A line break ends a sentence."""
    texts = list(context) if isinstance(context, list | tuple) else [context]
    if isinstance(candidates, str) or not all(isinstance(x, str) for x in (question, *texts, *candidates)):
        raise InputError("Give the question and each passage as text, and the candidates as a list of texts.")
    if not question.strip():
        raise InputError("The question is blank. Write one.")
    # Python keeps the bytes of an argument that it cannot decode as surrogates.
    if any("\ud800" <= character <= "\udfff" for character in "".join([question, *candidates])):
        raise InputError("The question is not valid text in this terminal's encoding. Set LANG=C.UTF-8.")
    whole = [Passage(str(n) if len(texts) > 1 else "", [str(text)]) for n, text in enumerate(texts, 1)]
    if not any(passage.text.strip() for passage in whole):
        raise InputError("The context is blank. Give the text to read.")
    record = Record(
        id="question", dataset="", rules="", question=question, passages=whole, candidates=list(candidates)
    )
    record.passages = [Passage(each.title, sentences_by_line(each.text, record.chinese)) for each in whole]
    record.rules = "accuracy" if candidates else "cail2020" if record.chinese else "hotpotqa"
    return record
