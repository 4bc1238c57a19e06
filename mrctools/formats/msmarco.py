"""MS MARCO's question answering: web passages, and answers in the annotators' own words."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, Literal

import msgspec
from msgspec import Struct

from mrctools.formats import base
from mrctools.formats.base import Format, Target
from mrctools.formats.source import Source
from mrctools.schema import Answer, AnswerType, Record, Slice

NO_ANSWER = "No Answer Present."
_WELL_FORMED = "wellFormedAnswers"
# Each task's format, and the field of its references.
_REFERENCES = {"msmarco": "answers", "msmarco-nlg": _WELL_FORMED}
_TEXT = "passage_text"
_CLOSED: dict[str, AnswerType] = {"yes": "yes", "no": "no"}


class _WebPassage(Struct):
    passage_text: str


class _PassageColumns(Struct):
    """Hugging Face's."""

    passage_text: list[str]


class _MarcoItem(Struct):
    # The official script that makes columns of lines writes the ids as floats.
    query_id: int | float | str
    query: str = ""
    query_type: str | None = None
    passages: list[_WebPassage] | _PassageColumns = []
    # The official files have the text "[]" where there is no well-formed answer.
    answers: list[str] | Literal["[]"] | None = None
    well_formed: list[str] | Literal["[]"] | None = msgspec.field(name=_WELL_FORMED, default=None)


def _recognise(source: Source) -> bool:
    """The scorer's reference files have neither queries nor passages."""
    names = source.first.keys()
    is_whole = names >= {"query", "passages"} or ("answers" in names and "question" not in names)
    return "query_id" in names and is_whole and not source.sheet


def _answers(texts: list[str]) -> list[Answer] | None:
    if NO_ANSWER in texts:
        return [Answer("unanswerable", NO_ANSWER)]
    return [Answer(_CLOSED.get(text.lower(), "free"), text) for text in texts] or None


def _read(name: str, source: Source, deep: bool) -> Iterator[Record]:
    key = _REFERENCES[name]
    for position, (item, fields) in enumerate(source.with_fields(_MarcoItem)):
        id = item.query_id
        id = int(id) if isinstance(id, float) and id.is_integer() else id
        texts = fields[key] if isinstance(fields.get(key), list) else []
        has_columns, passages = isinstance(item.passages, _PassageColumns), fields.get("passages", [])
        passages = base.rows_of(source, position, passages) if has_columns else passages
        record = Record(
            id=str(id),
            dataset=name,
            rules="msmarco",
            group=base.group_in(fields),
            question=item.query,
            passages=[base.passage_of("", passage[_TEXT], None, deep) for passage in passages],
            answers=_answers(texts),
            slices=[Slice("type", item.query_type)] if item.query_type else [],
        )
        if key != _WELL_FORMED and item.well_formed not in (None, [], "[]"):
            source.note("well-formed", record.id)
        if deep:
            is_held = record.answers is not None and len(record.answers) == len(texts)
            record.extra = base.pack(
                fields=base.without(fields, "query_id", "query", "passages", *[key] * is_held),
                documents=[base.without(passage, _TEXT) for passage in passages],
                integer_id=isinstance(id, int),
                absent=[each for each in ("query", "passages") if each not in fields],
                passage_columns=has_columns and list(fields["passages"]),
                by_column=source.is_by_column,
            )
            for answer in record.answers or ():
                if answer.type == "free":
                    base.locate_answer(source, record, answer)
        yield record


def _item(name: str, record: Record) -> dict[str, Any]:
    extra, key = base.unpack(record, *_REFERENCES), _REFERENCES[name]
    leftovers = iter(extra.get("documents", ()))
    passages: Any = [next(leftovers, {}) | {_TEXT: passage.text} for passage in record.passages]
    if names := extra.get("passage_columns"):
        passages = {each: [passage.get(each) for passage in passages] for each in names}
    item = {"query_id": base.source_id(record, extra), "query": record.question, "passages": passages}
    item = base.without(item, *(each for each in extra.get("absent", ()) if not item[each]))
    if record.dataset != name:
        # The other task's references must not fill the gaps among these.
        extra["fields"] = base.without(extra.get("fields", {}), key)
    texts = [base.spelled(answer, record, MSMARCO) for answer in record.answers or ()]
    if texts and not (texts == [NO_ANSWER] and NO_ANSWER in (extra.get("fields", {}).get(key) or ())):
        item[key] = texts
    if kind := base.slice_values(record, ["type"]):
        item["query_type"] = kind["type"]
    return base.with_leftovers(item, record, extra)


def _write(name: str, records: Iterable[Record], target: Target) -> None:
    """Lines, which the scorer reads; but what came by column goes back so, unless the name says lines."""
    remaining = iter(records)
    first = next(remaining)
    items = (_item(name, record) for record in chain([first], remaining))
    if target.suffix == ".jsonl" or not base.unpack(first, *_REFERENCES).get("by_column"):
        target.write_items(items, lines=True)
        return
    columns: dict[str, dict[str, Any]] = {}
    for position, item in enumerate(items):
        for field, value in item.items():
            columns.setdefault(field, {})[str(position)] = value
    target.file.write(msgspec.json.encode(columns) + b"\n")


def _format(name: str) -> Format:
    return Format(
        name=name,
        recognise=_recognise,
        read=partial(_read, name),
        reads_in_blocks=True,
        write=partial(_write, name),
        rules=("msmarco",),
        lacks=frozenset({"evidence", "offsets", "parts", "titles", "candidates", "domain", "own slices"}),
        layout="msmarco",
        spelling={"yes": "Yes", "no": "No", "unanswerable": NO_ANSWER},
        has_offsets=False,
        retrieved=True,
        suffix=".jsonl",
    )


MSMARCO = _format("msmarco")
# The same files, with the well-formed answers as the references. It is read only where it is named.
MSMARCO_NLG = _format("msmarco-nlg")
