"""WikiHop and MedHop: a query, supporting documents, and candidates to choose among."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from mrctools.errors import InputError
from mrctools.formats import base
from mrctools.formats.base import Format, Target
from mrctools.formats.source import Source
from mrctools.schema import Answer, Record


class _QangarooItem(Struct):
    query: str
    supports: list[str]
    candidates: list[str]
    id: str | int | None = None
    answer: str | None = None


def _read(source: Source, deep: bool) -> Iterator[Record]:
    for item, fields in source.with_fields(_QangarooItem):
        held = ["query", "supports", "candidates", "id", *(["answer"] if item.answer else ())]
        yield Record(
            id=base.id_text(item.id),
            dataset="qangaroo",
            rules="accuracy",
            group=base.group_in(fields),
            question=item.query,
            passages=[base.passage_of("", text, chinese=None, deep=deep) for text in item.supports],
            candidates=item.candidates,
            answers=[Answer("choice", item.answer)] if item.answer else None,
            extra=base.pack(fields=base.without(fields, *held), integer_id=isinstance(item.id, int)),
        )


def _item(record: Record, target: Target) -> dict[str, Any]:
    if not record.candidates:
        raise InputError(
            f"{target.name}: question {record.id} has no candidates, as qangaroo needs. Change --to."
        )
    extra = base.unpack(record, "qangaroo")
    item = {
        "id": base.source_id(record, extra),
        "query": record.question,
        "supports": [passage.text for passage in record.passages],
        "candidates": record.candidates,
    }
    if record.answer:
        item["answer"] = record.answer.text
    return base.with_leftovers(item, record, extra)


def _write(records: Iterable[Record], target: Target) -> None:
    target.write_items(_item(record, target) for record in records)


QANGAROO = Format(
    name="qangaroo",
    recognise=lambda source: "supports" in source.first and not source.sheet,
    read=_read,
    reads_in_blocks=True,
    write=_write,
    rules=("accuracy",),
    lacks=frozenset(
        {"evidence", "references", "offsets", "titles", "domain", "type and level", "own slices"}
    ),
    layout="mapping",
)
