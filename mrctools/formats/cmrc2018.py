"""CMRC 2018 in its original layout. In SQuAD's shape it is read by `squad`, and known by its ids."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from msgspec import Struct

from mrctools.formats import base
from mrctools.formats.base import Format, Target
from mrctools.formats.source import Source
from mrctools.schema import OFFSET, Answer, Record
from mrctools.spans import derive_evidence


class _Query(Struct):
    query_text: str
    query_id: str | int | None = None
    # A few answers are JSON numbers, which the official script turns into text as Python does.
    answers: list[str | int | float] = []


class _CmrcContext(Struct):
    context_text: str
    qas: list[_Query]
    title: str = ""


def _read(source: Source, deep: bool) -> Iterator[Record]:
    for context, fields in source.with_fields(_CmrcContext):
        if not context.qas:
            source.note("no-questions", context.title)
        for query, own in zip(context.qas, fields["qas"], strict=True):
            texts = list(map(str, query.answers))
            labelled = not base.are_placeholders(texts) and any(texts)
            record = Record(
                id=base.id_text(query.query_id).strip(),
                dataset="cmrc2018",
                rules="cmrc2018",
                group=base.group_in(own),
                question=query.query_text,
                passages=[base.passage_of(context.title, context.context_text, True, deep)],
                answers=[Answer("span", text) for text in texts] if labelled else None,
            )
            if deep:
                for answer in record.answers or ():
                    base.locate_answer(source, record, answer)
                derive_evidence(record, OFFSET)
            held = ["query_id", "query_text", *["answers"] * (labelled and texts == query.answers)]
            record.extra = base.pack(
                document=base.without(fields, "context_text", "qas"),
                fields=base.without(own, *held),
                integer_id=isinstance(query.query_id, int),
            )
            yield record


def _context(record: Record) -> dict[str, Any]:
    title = record.passages[0].title if len(record.passages) == 1 else ""
    usual = {"context_id": record.group, "title": title}
    document: dict[str, Any] = base.unpack(record, "cmrc2018").get("document", usual)
    return document | {"context_text": base.one_text(record)[0]}


def _query(record: Record) -> dict[str, Any]:
    extra = base.unpack(record, "cmrc2018")
    query: dict[str, Any] = {"query_id": base.source_id(record, extra), "query_text": record.question}
    texts = [base.spelled(answer, record, CMRC2018) for answer in record.answers or ()]
    if texts and texts != list(map(str, extra.get("fields", {}).get("answers", ()))):
        query["answers"] = texts
    return base.with_leftovers(query, record, extra)


def _write(records: Iterable[Record], target: Target) -> None:
    target.write_items(
        context | {"qas": list(map(_query, asked))} for context, asked in groupby(records, _context)
    )


CMRC2018 = Format(
    name="cmrc2018",
    recognise=lambda source: source.first.keys() >= {"context_text", "qas"},
    read=_read,
    write=_write,
    rules=("cmrc2018",),
    lacks=frozenset(
        {"evidence", "offsets", "parts", "types", "passages", "candidates"}
        | {"domain", "type and level", "own slices"}
    ),
    layout="mapping",
    spelling={"yes": "yes", "no": "no", "unanswerable": ""},
    derives_evidence=True,
    has_offsets=False,
    titles_name_documents=True,
)
