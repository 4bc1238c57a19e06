"""BoolQ: a passage and a yes/no question, in the original layout or SuperGLUE's."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from mrctools.errors import InputError
from mrctools.formats import base
from mrctools.formats.base import Format, Target
from mrctools.formats.source import Source
from mrctools.schema import Answer, Record


class _BoolQItem(Struct):
    question: str
    passage: str
    title: str = ""
    idx: str | int | None = None
    id: str | int | None = None
    answer: bool | None = None
    # Hugging Face's copy of SuperGLUE writes 1 and 0, and -1 for no label.
    label: bool | Literal[-1, 0, 1] | None = None


def _recognise(source: Source) -> bool:
    first = source.first
    return "passage" in first and not source.sheet and not isinstance(first.get("answer"), str)


def _read(source: Source, deep: bool) -> Iterator[Record]:
    for item, fields in source.with_fields(_BoolQItem):
        truth = item.label if item.answer is None else item.answer
        id_field, id = ("id", item.id) if item.idx is None else ("idx", item.idx)
        answers = None if truth in (None, -1) else [Answer("yes", "yes") if truth else Answer("no", "no")]
        held = [
            "question",
            "passage",
            id_field,
            *(["title"] if item.title else ()),
            *(["answer"] if answers else ()),
        ]
        yield Record(
            id=base.id_text(id),
            dataset="boolq",
            rules="accuracy",
            group=base.group_in(fields),
            question=item.question,
            passages=[base.passage_of(item.title, item.passage, chinese=None, deep=deep)],
            answers=answers,
            extra=base.pack(
                fields=base.without(fields, *held),
                id_field=id is not None and id_field,
                integer_id=isinstance(id, int),
            ),
        )


def _item(record: Record, position: int, target: Target) -> dict[str, Any]:
    extra = base.unpack(record, "boolq")
    fields = extra.get("fields", {})
    item: dict[str, Any] = {"question": record.question, "passage": base.one_text(record)[0]}
    if len(record.passages) == 1 and record.passages[0].title:
        item["title"] = record.passages[0].title
    # Without an id a question is known by its position, which a split or a filter changes.
    if "id_field" in extra or record.id != str(position):
        item[extra.get("id_field", "idx")] = base.source_id(record, extra)
    if answer := record.answer:
        if answer.type not in ("yes", "no"):
            raise InputError(
                f"{target.name}: question {record.id} is not yes/no, as BoolQ needs. Change --to."
            )
        truth = answer.type == "yes"
        item |= {"label": type(fields["label"])(truth)} if "label" in fields else {"answer": truth}
    return base.with_leftovers(item, record, extra)


def _write(records: Iterable[Record], target: Target) -> None:
    target.write_items(
        (_item(record, position, target) for position, record in enumerate(records)), lines=True
    )


BOOLQ = Format(
    name="boolq",
    recognise=_recognise,
    read=_read,
    reads_in_blocks=True,
    write=_write,
    rules=("accuracy",),
    lacks=frozenset(
        {"evidence", "references", "passages", "candidates", "domain", "type and level", "own slices"}
    ),
    layout="mapping",
    spelling={"yes": "yes", "no": "no", "unanswerable": ""},
    synonyms={"true": "yes", "false": "no"},
    suffix=".jsonl",
)
