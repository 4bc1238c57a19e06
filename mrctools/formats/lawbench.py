"""LawBench's task 2-5, reading comprehension: a judgment and its question in one text, and no ids."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from mrctools.formats import base
from mrctools.formats.base import Format, Target
from mrctools.formats.source import Source
from mrctools.schema import Answer, Record
from mrctools.spans import locate

_CONTEXT, _QUESTION, _ANSWER = "段落:", "问题:", "回答:"
_INSTRUCTION = "请根据段落回答问题。"
# The pieces of an answer stand between commas. One between a digit and three digits is part of a number.
_SEPARATOR = re.compile(r",(?!(?<=\d,)\d{3}(?![\d年]))")


class _LawBenchItem(Struct):
    instruction: str
    question: str
    answer: str | None = None


def reference_of(written: str) -> str:
    return written.replace(_ANSWER, "")


def _read(source: Source, deep: bool) -> Iterator[Record]:
    for position, (item, fields) in enumerate(source.with_fields(_LawBenchItem)):
        context, mark, question = item.question.removeprefix(_CONTEXT).rpartition(_QUESTION)
        if not mark or not item.question.startswith(_CONTEXT):
            raise source.error(
                f"{source.place(position)}: its question is not {_CONTEXT}…{_QUESTION}…. "
                "Of LawBench, mrctools reads only task 2-5."
            )
        record = Record(
            id=str(position),
            dataset="lawbench",
            rules="cjrc",
            group=base.group_in(fields),
            question=question,
            passages=[base.passage_of("", context, True, deep)],
            extra=base.pack(fields=base.without(fields, "question", "answer")),
        )
        if item.answer is not None:
            text = reference_of(item.answer)
            answer = Answer(base.UPPER_CASE_TYPES.get(text, "span"), text)
            if deep and answer.type == "span" and (span := locate(record.passages, text)):
                answer.spans = [span]
            record.answers = [answer]
        yield record


def _item(record: Record, position: int, target: Target) -> dict[str, Any]:
    extra = base.unpack(record, "lawbench")
    item = {
        "instruction": extra.get("fields", {}).get("instruction", _INSTRUCTION),
        "question": _CONTEXT + base.one_text(record)[0] + _QUESTION + record.question,
    }
    if record.answer:
        item["answer"] = _ANSWER + base.spelled(record.answer, record, LAWBENCH)
    if record.id != str(position):
        target.losses["ids; a question is known by its position"] += 1
    return base.with_leftovers(item, record, extra)


def _write(records: Iterable[Record], target: Target) -> None:
    target.write_items(_item(record, position, target) for position, record in enumerate(records))


LAWBENCH = Format(
    name="lawbench",
    recognise=lambda source: (
        not source.sheet
        and source.first.keys() >= {"instruction", "question"}
        and source.first.keys() <= {"instruction", "question", "answer", base.GROUP_FIELD}
    ),
    read=_read,
    write=_write,
    rules=("cjrc",),
    lacks=frozenset(
        {"evidence", "references", "offsets", "parts", "passages", "titles", "candidates"}
        | {"domain", "type and level", "own slices"}
    ),
    spelling={"yes": "YES", "no": "NO", "unanswerable": ""},
    separator=_SEPARATOR,
    unofficial={"lawbench": ("em", "LawBench reports only F1")},
)
