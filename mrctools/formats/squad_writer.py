"""Records as SQuAD, CJRC or CAIL2021: questions gathered under their contexts again."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Any

import msgspec
from msgspec import Struct

from mrctools.formats import base
from mrctools.formats.base import Format, Target
from mrctools.schema import Answer, Record
from mrctools.spans import span_text


class _Entry(Struct):
    """A question with the fields of the paragraph and the document around it. Equal neighbours share them."""

    file: dict[str, Any]
    document: tuple[object, dict[str, Any]]
    paragraph: tuple[object, dict[str, Any]]
    question: dict[str, Any]


def write(records: Iterable[Record], target: Target, format: Format) -> None:
    entries = (_entry(record, format) for record in records)
    if target.suffix == ".jsonl":
        target.write_items(map(_flat, entries) if format.name == "squad" else _documents(entries))
        return
    first = next(entries)
    target.file.write(msgspec.json.encode(first.file | {"data": []}).removesuffix(b"[]}"))
    target.write_items(_documents(chain([first], entries)))
    target.file.write(b"}\n")


def _documents(entries: Iterator[_Entry]) -> Iterator[dict[str, Any]]:
    for (_, document), members in groupby(entries, lambda entry: entry.document):
        paragraphs = groupby(members, lambda entry: entry.paragraph)
        yield document | {
            "paragraphs": [
                fields | {"qas": [entry.question for entry in asked]} for (_, fields), asked in paragraphs
            ]
        }


def _flat(entry: _Entry) -> dict[str, Any]:
    """Hugging Face's layout."""
    row = entry.document[1] | entry.paragraph[1] | entry.question
    if isinstance(row.get("answers"), list):
        row["answers"] = {key: [answer[key] for answer in row["answers"]] for key in ("text", "answer_start")}
    return row


def _entry(record: Record, format: Format) -> _Entry:
    extra = base.unpack(record, format.name)
    context, starts = base.one_text(record)
    question: dict[str, Any] = {"id": base.source_id(record, extra), "question": record.question}
    fields = extra.get("fields", {})
    if record.answers is not None:
        question["answers"] = _references(record, format, starts, extra.get("references"))
        unanswerable = all(answer.type == "unanswerable" for answer in record.answers)
        if (
            unanswerable
            and len(record.answers) == 1
            and ("answers" in fields or record.dataset != format.name)
        ):
            question["answers"] = []
        if record.dataset != format.name and (unanswerable or format.name != "squad"):
            question["is_impossible"] = unanswerable if format.name == "squad" else str(unanswerable).lower()
    elif record.dataset != format.name and format.name != "squad":
        question |= {"answers": [], "is_impossible": ""}
    question = base.with_leftovers(question, record, extra)
    paragraph = extra.get("paragraph", {}) | {"context": context}
    if "place" in extra:
        document, index = extra["place"]
        # CJRC's scorer reads only a document's first paragraph, so pooled files must not merge.
        key = document if format.name == "squad" else (document, index, context)
        return _Entry(extra.get("file", {}), (key, extra.get("document", {})), (index, paragraph), question)
    if format.name == "squad":
        title = article_title(record) if record.dataset == "squad" or len(record.passages) == 1 else ""
        named = {"title": title} if title or record.dataset != "squad" else {}
        return _Entry(extra.get("file", {}), (title or context, named), (None, paragraph), question)
    case = {"caseid": record.group}
    if format.name == "cjrc":
        case |= {"domain": ""} | base.slice_values(record, ["domain"])
    return _Entry({"version": "1.0"}, (context, case), (None, {"casename": ""} | paragraph), question)


def article_title(record: Record) -> str:
    """Of a record from SQuAD's shape, which has several passages only if they are its numbered paragraphs."""
    title = record.passages[0].title if record.passages else ""
    return title if len(record.passages) == 1 else title.removesuffix(" (1)")


def extra_over_whole_article(record: Record) -> str:
    """The `extra` of a record whose article has become one context, so that it is written only once."""
    extra = base.unpack(record, "squad")
    if not extra:
        return record.extra
    extra["fields"] = base.without(extra.get("fields", {}), base.GROUP_FIELD)
    return base.pack(**extra | {"place": "place" in extra and [extra["place"][0], 0], "paragraph": None})


def _references(record: Record, format: Format, starts: list[int], originals: list[Any] | None) -> list[Any]:
    answers = record.answers or []
    written: list[Any] = [_reference(record, answer, format, starts) for answer in answers]
    if not originals or len(originals) != len(answers):
        return written
    return [_restore(original, new) for original, new in zip(originals, written, strict=True)]


def _reference(record: Record, answer: Answer, format: Format, starts: list[int]) -> Any:
    parts = [
        {"text": span_text(record.passages, span), "answer_start": starts[span.passage] + span.start}
        for span in answer.spans
    ]
    if len(parts) == 1:
        return parts[0]
    if parts and format.name == "cail2021":
        return parts
    return {"text": base.spelled(answer, record, format), "answer_start": -1}


def _restore(original: Any, new: Any) -> Any:
    """A reference in its first shape, with its unknown fields, at today's offsets."""
    if isinstance(original, dict):
        return original | new
    parts = new if isinstance(new, list) else [new]
    if len(parts) != len(original):
        return [part | {"answer_start": -1} for part in original]
    return [before | after for before, after in zip(original, parts, strict=True)]
