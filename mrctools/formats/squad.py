"""SQuAD and its descendants, CJRC and CAIL2021: one context, and answers with offsets."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import repeat
from typing import Any

from msgspec import Struct

from mrctools.formats import base
from mrctools.formats.base import Format, Question
from mrctools.formats.source import Source
from mrctools.formats.squad_writer import write
from mrctools.schema import OFFSET, Answer, AnswerType, Record, context_hash, majority
from mrctools.spans import derive_evidence
from mrctools.text.language import ENGLISH, language_of_question

_SPECIAL: dict[str, AnswerType] = {
    "": "unanswerable",
    **dict.fromkeys(["YES", "Yes", "yes"], "yes"),
    **dict.fromkeys(["NO", "No", "no"], "no"),
}
_NOT_SPANS = frozenset(_SPECIAL)
_CMRC_ID = re.compile(r"(?:TRAIN|TRIAL|DEV|TEST|CHALLENGE)_\d+_QUERY_\d+")
_CUAD_QUESTION = "Highlight the parts (if any) of this contract"
_UNOFFICIAL = {
    "cuad": ("all", "CUAD requires every clause, and here one is enough"),
    "chinese-squad": ("all", "the data is Chinese or Japanese in SQuAD's shape, so it gets the cjrc rules"),
}


# Annotation tools and pandas write offsets as text, as floats and as null.
_Offset = int | float | str | None


class _AnswerSpan(Struct, gc=False):
    text: str
    answer_start: _Offset = -1

    @property
    def start(self) -> int:
        """-1 for anything but a whole number, so that the answer is located by its text."""
        digits = str(self.answer_start).removesuffix(".0")
        return int(digits) if digits.isdecimal() and len(digits) < 10 else -1


class _AnswerColumns(Struct, gc=False):
    text: list[str]
    answer_start: list[_Offset] = []

    def __post_init__(self) -> None:
        if self.answer_start and len(self.text) != len(self.answer_start):
            raise ValueError("`text` and `answer_start` differ in length")


_Reference = _AnswerSpan | list[_AnswerSpan]


class _Asked(Struct, gc=False):
    question: str
    id: str | int | None = None
    answers: list[_Reference] | _AnswerColumns | None = None
    is_impossible: bool | str | None = None
    mrctools_group: str | None = None

    def references(self) -> list[_Reference] | None:
        """None in a blind file. Otherwise no references means that there is no answer."""
        answers = self.answers
        if isinstance(answers, _AnswerColumns):
            starts = answers.answer_start or [-1] * len(answers.text)
            answers = [_AnswerSpan(text, start) for text, start in zip(answers.text, starts, strict=True)]
        elif not answers:
            return None if self.is_impossible == "" else answers
        first = answers[0] if answers else None
        is_suspect = isinstance(first, _AnswerSpan) and first.text[:1] == "F"
        return None if is_suspect and base.are_placeholders(list(map(_text, answers))) else answers

    @property
    def impossible(self) -> bool:
        return str(self.is_impossible).lower() == "true"


class _Paragraph(Struct, gc=False):
    context: str
    qas: list[_Asked]


class _Article(Struct, gc=False):
    paragraphs: list[_Paragraph]
    title: Any = None
    domain: Any = None


class _Flat(_Asked, kw_only=True, gc=False):
    context: str
    title: Any = None
    domain: Any = None


def _is_nested(source: Source) -> bool:
    return "paragraphs" in source.first and "question" not in source.first


def _documents(source: Source) -> list[_Article]:
    if _is_nested(source) or "context" not in source.first:
        return source.skim(_Article)
    return [_Article([_Paragraph(row.context, [row])], row.title, row.domain) for row in source.skim(_Flat)]


def _has_shape(source: Source) -> bool:
    flat = isinstance(source.first.get("context"), str) and "answers" in source.first and not source.sheet
    return flat or _is_nested(source)


def _survey(name: str, source: Source, documents: list[_Article]) -> tuple[str, bool]:
    """The file's rules, and whether it is blind."""
    asked = [qa for document in documents for paragraph in document.paragraphs for qa in paragraph.qas]
    if name != "squad":
        return "cjrc", len(asked) > 1 and not any(qa.references() or qa.impossible for qa in asked)
    blind = not any(qa.references() or qa.impossible for qa in asked)
    if asked and all(_CMRC_ID.fullmatch(str(qa.id)) for qa in asked):
        return "cmrc2018", blind
    paragraphs = [paragraph for document in documents for paragraph in document.paragraphs if paragraph.qas]
    languages = (language_of_question([p.context], (), p.qas[0].question) for p in base.sample_of(paragraphs))
    if base.file_language(source, languages) != ENGLISH:
        return "cjrc", blind
    second = str(source.header.get("version")).lstrip("v").startswith("2") or any(
        qa.is_impossible is not None or (not blind and qa.references() == []) for qa in asked
    )
    return "squad2" if second else "squad", blind


def _origin(name: str, rules: str, question: str) -> str | None:
    if name == "squad" and rules == "cjrc":
        return "chinese-squad"
    return "cuad" if question.startswith(_CUAD_QUESTION) else None


def _text(reference: _Reference) -> str:
    return (
        reference.text if isinstance(reference, _AnswerSpan) else "".join([part.text for part in reference])
    )


def _type(reference: _Reference, text: str, context: str) -> AnswerType:
    if not text or text not in _SPECIAL:
        return _SPECIAL.get(text, "span")
    start = (reference if isinstance(reference, _AnswerSpan) else reference[0]).start
    # An English passage can have the word "no" as its answer.
    return "span" if start >= 0 and context.startswith(text, start) else _SPECIAL[text]


def _skim(name: str, source: Source, derived: bool) -> Iterable[Question]:
    if derived:
        return map(base.question_of, _read(name, source, deep=True))
    documents = _documents(source)
    rules, blind = _survey(name, source, documents)
    questions = []
    for document in documents:
        slices = (
            (("domain", document.domain),) if document.domain and isinstance(document.domain, str) else ()
        )
        for paragraph in document.paragraphs:
            context = paragraph.context
            content = context_hash([context]) or ""
            for qa in paragraph.qas:
                references = None if blind else qa.references()
                texts, main, kind = None if references is None else [""], 0, "unanswerable"
                if references:
                    texts, kind = list(map(_text, references)), "span"
                    if not _NOT_SPANS.isdisjoint(texts):
                        types = list(map(_type, references, texts, repeat(context)))
                        main = majority(types)
                        kind = types[main]
                id, group, asked = base.id_text(qa.id), qa.mrctools_group or content, qa.question
                question = Question(id, name, rules, group, texts, main, kind, slices, asked, context)
                question.origin = _origin(name, rules, asked)
                if references and list in map(type, references):
                    question.pieces = _pieces(references)
                questions.append(question)
    return questions


def _pieces(references: list[_Reference]) -> list[list[str]] | None:
    pieces = [
        [r.text] if isinstance(r, _AnswerSpan) else [p.text for p in r if p.text] or [""] for r in references
    ]
    return pieces if max(map(len, pieces)) > 1 else None


def _read(name: str, source: Source, deep: bool) -> Iterator[Record]:
    documents = _documents(source)
    rules, blind = _survey(name, source, documents)
    nested = _is_nested(source)
    has_one_title = len({str(document.title or "").strip() for document in documents}) == 1
    for number, (document, fields) in enumerate(zip(documents, source.each(dict[str, Any]), strict=True)):
        title = document.title if isinstance(document.title, str) else ""
        slices = base.text_slices(fields, ["domain"])
        for index, paragraph in enumerate(document.paragraphs):
            paragraph_fields = fields["paragraphs"][index] if nested else {"qas": [fields]}
            if not paragraph.qas:
                source.note("no-questions", f"{source.place(number)}, paragraph {index + 1}")
            around = {
                "place": [number, index] if nested else None,
                "file": source.header,
                # A split must still know this once the file is pooled with others.
                "only_document": has_one_title and bool(title),
                "document": base.without(fields, "paragraphs") if nested else None,
                "paragraph": base.without(paragraph_fields, "context", "qas"),
            }
            for qa, qa_fields in zip(paragraph.qas, paragraph_fields["qas"], strict=True):
                record = Record(
                    id=base.id_text(qa.id),
                    dataset=name,
                    rules=rules,
                    origin=_origin(name, rules, qa.question),
                    question=qa.question,
                    passages=[base.passage_of(title, paragraph.context, rules in ("cjrc", "cmrc2018"), deep)],
                    slices=slices.copy(),
                    group=base.group_in(qa_fields),
                )
                references = None if blind else qa.references()
                if references is not None:
                    _label(source, record, qa, references, paragraph.context, deep)
                held = ["question", "id", *(() if nested else ("context",))]
                record.extra = base.pack(
                    **around,
                    fields=base.without(qa_fields, *held, *(["answers"] if references else ())),
                    integer_id=isinstance(qa.id, int),
                    references=_leftovers(qa_fields.get("answers")),
                )
                yield record


def _label(
    source: Source, record: Record, qa: _Asked, references: list[_Reference], context: str, deep: bool
) -> None:
    record.answers = []
    for reference in references or [_AnswerSpan("")]:
        text = _text(reference)
        answer = Answer(_type(reference, text, context), text)
        if deep and answer.type == "span":
            parts = [reference] if isinstance(reference, _AnswerSpan) else reference
            answer.spans = base.place(
                source, record.id, context, [(p.text, p.start) for p in parts if p.text]
            )
        record.answers.append(answer)
    if deep:
        derive_evidence(record, OFFSET)
        if qa.is_impossible is not None and all(
            (a.type == "unanswerable") != qa.impossible for a in record.answers
        ):
            source.note("impossible-flag", record.id)


def _leftovers(answers: object) -> list[Any] | None:
    """References as they came, where texts and spans alone would not give them back."""
    if not isinstance(answers, list):
        return None
    plain = {"text", "answer_start"}
    if all(isinstance(answer, dict) and answer.keys() == plain for answer in answers):
        return None
    return answers


def _format(name: str, sign: str | None) -> Format:
    lacks = {"evidence", "passages", "candidates", "type and level", "own slices"}
    return Format(
        name=name,
        recognise=lambda source: _has_shape(source) and (sign is None or sign in source.first),
        read=partial(_read, name),
        skim=partial(_skim, name),
        write=lambda records, target: write(records, target, _FORMATS[name]),
        rules=("squad", "squad2", "cmrc2018") if name == "squad" else ("cjrc",),
        lacks=frozenset(
            lacks
            | ({"parts"} if name != "cail2021" else set())
            | ({"domain"} if name != "cjrc" else set())
            | ({"titles"} if name != "squad" else set())
        ),
        layout={"cjrc": "id-answer", "cail2021": "id-answers", "squad": "mapping"}[name],
        spelling={"yes": "YES", "no": "NO", "unanswerable": ""},
        derives_evidence=True,
        domains=("civil", "criminal") if name == "cjrc" else (),
        joins_spans=name == "cail2021",
        unofficial=_UNOFFICIAL,
        titles_name_documents=True,
    )


CJRC = _format("cjrc", "domain")
CAIL2021 = _format("cail2021", "caseid")
SQUAD = _format("squad", None)
_FORMATS = {format.name: format for format in (CJRC, CAIL2021, SQUAD)}
