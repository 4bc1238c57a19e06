"""Our own JSON Lines."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Raw, Struct

from mrctools.formats.base import Format, Question, Target, place, question_of, set_facts
from mrctools.formats.source import Source
from mrctools.schema import VERSION, Answer, Fact, Record, Slice, majority
from mrctools.spans import span_text


class _Skimmed(Struct, gc=False):
    id: str
    dataset: str
    rules: str
    question: str
    passages: Raw
    version: int = VERSION
    source_id: str | None = None
    group: str = ""
    answers: list[Answer] | None = None
    evidence: list[Fact] | None = None
    evidence_source: str | None = None
    slices: list[Slice] = []


def _recognise(source: Source) -> bool:
    if (
        not {"version", "rules", "id"} <= source.first.keys()
        and not {"passages", "rules"} <= source.first.keys()
    ):
        return False
    _check_version(source, source.first.get("version", VERSION))
    return True


def _check_version(source: Source, version: object) -> None:
    if version != VERSION:
        raise source.error(
            f"has records of version {version}, and this mrctools reads {VERSION}. Upgrade mrctools."
        )


def _read(source: Source, deep: bool) -> Iterator[Record]:
    for record in source.each(Record):
        _check_version(source, record.version)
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
    try:
        msgspec.json.decode(record.extra, type=dict[str, Raw])
    except msgspec.DecodeError:
        raise source.error(f'question {record.id}: `extra` is not a JSON object. Set it to "{{}}".') from None


def _skim(source: Source) -> list[Question]:
    items = source.skim(_Skimmed)
    if not all(item.group and item.version == VERSION for item in items):
        return [question_of(record) for record in _read(source, deep=False)]
    questions = []
    for item in items:
        answers = [Answer("unanswerable", "")] if item.answers == [] else item.answers or []
        main = majority([answer.type for answer in answers])
        question = Question(
            item.id,
            item.dataset,
            item.rules,
            item.group,
            [answer.text for answer in answers] or None,
            main,
            answers[main].type if answers else "",
            tuple([(piece.name, piece.value) for piece in item.slices]),
            item.passages,
            source_id=item.source_id,
        )
        set_facts(question, item.evidence, item.evidence_source, [answer.evidence for answer in answers])
        if not any(
            fact.title for facts in [item.evidence, *(a.evidence for a in answers)] for fact in facts or ()
        ):
            with source.decoding():
                question.by_index = len(msgspec.json.decode(item.passages, type=list[Raw])) == 1
        questions.append(question)
    return questions


def _write(records: Iterable[Record], target: Target) -> None:
    target.write_items(records, lines=True)


MRC = Format(name="mrc", recognise=_recognise, read=_read, skim=_skim, write=_write, suffix=".jsonl")
