"""Our own JSON Lines."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain

import msgspec
from msgspec import Raw, Struct

from mrctools.errors import InputError
from mrctools.formats import base
from mrctools.formats.base import ContextSummary, Format, Question, Target, fact_set, place, question_of
from mrctools.formats.source import Source
from mrctools.schema import ANNOTATED, VERSION, AnswerType, Fact, Passage, Record, Slice, Span, majority
from mrctools.spans import span_text


class _SkimmedAnswer(Struct, gc=False):
    type: AnswerType
    text: str
    evidence: Raw = Raw(b"null")
    spans: Raw = Raw(b"[]")


class _SkimmedRecord(Struct, gc=False):
    id: str
    dataset: str
    rules: str
    question: str
    passages: Raw
    version: int = VERSION
    source_id: str | None = None
    origin: str | None = None
    group: str = ""
    answers: list[_SkimmedAnswer] | None = None
    evidence: list[Fact] | None = None
    evidence_source: str | None = None
    slices: Raw = Raw(b"[]")


class _CitedPassages(Struct, gc=False):
    passages: list[Passage]
    evidence: list[Fact] | None = None


_NO_ANSWER = [_SkimmedAnswer("unanswerable", "")]
# In JSON. Most answers have one span, which scoring does not need.
_SHORTEST_TWO_SPANS = len(msgspec.json.encode([Span(0, 0, 0)] * 2))
_decode_spans = msgspec.json.Decoder(list[Span]).decode
_decode_facts = msgspec.json.Decoder(list[Fact] | None).decode


_decode_passages = msgspec.json.Decoder(list[Passage]).decode


def _recognise(source: Source) -> bool:
    if (
        not {"version", "rules", "id"} <= source.first.keys()
        and not {"passages", "rules"} <= source.first.keys()
    ):
        return False
    _check_version(source, source.first.get("version", VERSION))
    return True


def _check_version(source: Source, version: object) -> None:
    if isinstance(version, int) and not 1 <= version <= VERSION:
        raise source.error(
            f"has records of version {version}, and this mrctools reads 1 to {VERSION}. Upgrade mrctools."
        )


def _read(source: Source, deep: bool) -> Iterator[Record]:
    for record in source.each(Record):
        _check_version(source, record.version)
        # Later versions only added fields, which have defaults.
        record.version = VERSION
        if deep:
            _verify(source, record)
        yield record


def _verify(source: Source, record: Record) -> None:
    """Records are edited by people and scripts too, and everything downstream trusts their numbers."""
    passages = record.passages
    for answer in record.answers or ():
        if answer.spans and "".join(span_text(passages, span) for span in answer.spans) != answer.text:
            first = answer.spans[0]
            text = passages[first.passage].text if first.passage < len(passages) else ""
            answer.spans = place(source, record.id, text, [(answer.text, first.start)], first.passage)
        elif any(span.passage >= len(passages) for span in answer.spans):
            answer.spans = []
    for fact in record.evidence or ():
        if fact.passage is not None and not (
            fact.passage < len(passages) and 0 <= fact.sentence < len(passages[fact.passage].sentences)
        ):
            raise source.error(
                f"question {record.id}: a fact names no sentence of it. Set its passage to null."
            )
    if record.source_offsets and list(map(len, record.source_offsets)) != [
        len(p.sentences) for p in passages
    ]:
        raise source.error(
            f"question {record.id}: `source_offsets` does not fit its sentences. Set it to []."
        )
    try:
        msgspec.json.decode(record.extra, type=dict[str, Raw])
    except msgspec.DecodeError:
        raise source.error(f'question {record.id}: `extra` is not a JSON object. Set it to "{{}}".') from None


def _skim(source: Source, derived: bool) -> list[Question]:
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        return _skimmed(source, derived)
    # Reading each record whole says what is wrong with it.
    return list(map(question_of, _read(source, deep=False)))


def _skimmed(source: Source, derived: bool) -> list[Question]:
    items = source.skim(_SkimmedRecord, keep=False)
    if not all(item.group and 1 <= item.version <= VERSION for item in items):
        return [question_of(record) for record in _read(source, deep=False)]
    slices_of = cache(_slices)
    questions = []
    for item in items:
        answers = item.answers or _NO_ANSWER
        main = majority([answer.type for answer in answers]) if len(answers) > 1 else 0
        texts = None if item.answers is None else [answer.text for answer in answers]
        question = Question(
            item.id,
            item.dataset,
            item.rules,
            item.group,
            texts,
            main,
            answers[main].type,
            slices_of(bytes(item.slices)),
            item.question,
            item.passages,
            _passages,
        )
        for answer in answers:
            if len(answer.spans) >= _SHORTEST_TWO_SPANS:
                question.pieces = _pieces(answers)
        question.origin = item.origin
        question.source_id, method = item.source_id, item.evidence_source or ANNOTATED
        if item.evidence is not None and (derived or method == ANNOTATED):
            question.facts, question.evidence_source = fact_set(item.evidence), method
            if method != ANNOTATED or not all(map(_has_title, item.evidence)):
                _look_closer(source, item, question)
        questions.append(question)
        if len(questions) % 4096 == 0:
            source.release()
    return questions


def _slices(content: bytes) -> base.Slices:
    return tuple((piece.name, piece.value) for piece in msgspec.json.decode(content, type=list[Slice]))


def _pieces(answers: list[_SkimmedAnswer]) -> list[list[str]] | None:
    pieces = [base.pieces_of(answer.text, _decode_spans(answer.spans)) for answer in answers]
    return pieces if max(map(len, pieces)) > 1 else None


def _has_title(fact: Fact) -> bool:
    """Whether the fact shows that the record is not one untitled passage."""
    return fact.passage is not None and bool(fact.title.strip())


def _look_closer(source: Source, item: _SkimmedRecord, question: Question) -> None:
    with source.decoding():
        base.set_reference_facts(question, [_decode_facts(answer.evidence) for answer in item.answers or ()])
        question.by_index = base.is_untitled(_decode_passages(item.passages))


def _summarise(source: Source) -> list[ContextSummary]:
    return [
        ContextSummary(
            "",
            base.count_absent(base.fact_set(item.evidence or ()), item.passages),
            sum(map(len, chain.from_iterable([passage.sentences for passage in item.passages]))),
        )
        for item in source.each(_CitedPassages)
    ]


def _passages(passages: Raw) -> list[Passage]:
    try:
        return _decode_passages(passages)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"A record's passages are damaged ({error}). `mrctools check` finds it.") from None


def _write(records: Iterable[Record], target: Target) -> None:
    target.write_items(records, lines=True)


MRC = Format(
    name="mrc",
    recognise=_recognise,
    read=_read,
    skim=_skim,
    summarise=_summarise,
    expects_summaries=lambda source: source.first.get("evidence_source") == ANNOTATED,
    reads_in_blocks=True,
    write=_write,
    derives_evidence=True,
    lossless=True,
    suffix=".jsonl",
)
