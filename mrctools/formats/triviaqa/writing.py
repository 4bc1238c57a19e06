"""Records as TriviaQA: the official layout, or Hugging Face's rows where the name ends in .jsonl."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import msgspec

from mrctools.errors import InputError
from mrctools.formats import base
from mrctools.formats.base import GROUP_FIELD, Target
from mrctools.formats.triviaqa.evidence import EvidenceFolder
from mrctools.formats.triviaqa.hugging_face import row_of
from mrctools.formats.triviaqa.items import FOLDERS, TEXT, Fields, answer_of, is_by_document, references_of
from mrctools.formats.triviaqa.reading import NAME
from mrctools.schema import Record, lone_group

_USUAL_HEADER = {"Domain": "Wikipedia", "VerifiedEval": False, "Version": 1.0}


def _header(record: Record) -> Fields:
    header: Fields = base.unpack(record, NAME).get("file", _USUAL_HEADER)
    return header


def _item(record: Record, evidence: EvidenceFolder | None) -> Fields:
    """A document keeps its text, unless the evidence folder has that very text. None is for a row."""
    extra, id = base.unpack(record, NAME), record.id
    item: Fields = extra.get("fields", {})
    known = iter(extra.get("pages", ()))
    for number, passage in enumerate(record.passages):
        kind, page = next(known, ("EntityPages", {"Filename": f"{number}.txt", "Title": passage.title}))
        if passage.text != ((evidence and evidence.text(kind, page)) or ""):
            page[TEXT] = passage.text
        item.setdefault(kind, []).append(page)
        if evidence and is_by_document(extra.get("file", {})):
            id = id.removesuffix(f"--{page['Filename']}")
    is_number = extra.get("integer_id") and id.isdecimal()
    item = {"QuestionId": int(id) if is_number else id, "Question": record.question} | item
    texts = ["" if answer.type == "unanswerable" else answer.text for answer in record.answers or ()]
    if texts and texts != references_of(item.get("Answer")):
        item["Answer"] = answer_of(texts)
    elif not texts and not (evidence and extra.get("file", {}).get("VerifiedEval")):
        item = base.without(item, "Answer") if references_of(item.get("Answer")) else item
    return item | ({GROUP_FIELD: record.group} if record.group != lone_group(id, record.question) else {})


def _items(records: Iterable[Record], header: Fields, target: Target) -> Iterator[Fields]:
    def scoring(header: Fields) -> tuple[bool, bool]:
        return is_by_document(header), bool(header.get("VerifiedEval"))

    evidence = EvidenceFolder(target.name)
    for record in records:
        if scoring(_header(record)) != scoring(header):
            raise InputError(
                f"{target.name}: question {record.id} is of another Domain or VerifiedEval than the first, "
                "and the official layout has one of each. Convert them apart, or name the file .jsonl."
            )
        yield _item(record, evidence)


def _by_question(items: Iterable[Fields]) -> Iterator[Fields]:
    for _, alike in groupby(items, lambda item: base.without(item, *FOLDERS)):
        item, *others = alike
        for other in others:
            for kind in FOLDERS.keys() & other.keys():
                item.setdefault(kind, []).extend(other[kind])
        yield item


def write(records: Iterable[Record], target: Target) -> None:
    if target.suffix == ".jsonl":
        target.write_items(row_of(_item(record, None)) for record in records)
        return
    remaining = iter(records)
    header = _header(first := next(remaining))
    target.file.write(msgspec.json.encode(header | {"Data": []}).removesuffix(b"[]}"))
    target.write_items(_by_question(_items(chain([first], remaining), header, target)))
    target.file.write(b"}\n")
