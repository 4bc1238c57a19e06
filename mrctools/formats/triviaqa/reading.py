"""TriviaQA as records: one for each key that the official script scores."""

import os
from collections.abc import Iterator
from functools import partial

import msgspec
from msgspec import Raw, Struct

from mrctools.formats import base
from mrctools.formats.base import Question
from mrctools.formats.source import Source
from mrctools.formats.triviaqa import hugging_face
from mrctools.formats.triviaqa.evidence import EvidenceFolder
from mrctools.formats.triviaqa.items import FOLDERS, TEXT, Fields, TriviaItem, is_by_document, references_of
from mrctools.schema import Answer, Passage, Record, lone_group
from mrctools.spans import locate, on_edge

NAME = "triviaqa"


class _ScoredKey(Struct, gc=False):
    id: str
    # By the question, so that its documents stay together and scoring need not read them.
    group: str
    item: Fields
    # Each document, after the name of its list.
    pages: list[tuple[str, Fields]]
    references: list[str]


def recognise(source: Source) -> bool:
    return not source.sheet and ("QuestionId" in source.first or hugging_face.is_row(source.first))


def _items(source: Source) -> Iterator[tuple[int, Fields]]:
    if "question_id" not in source.first:
        yield from enumerate(fields for _, fields in source.with_fields(TriviaItem))
        return
    for position, item in hugging_face.items_of(source):
        try:
            msgspec.convert(item, TriviaItem)
        except msgspec.ValidationError as error:
            raise source.invalid(position, b"", error) from None
        yield position, item


def _keys(source: Source) -> Iterator[_ScoredKey]:
    """What a verified file leaves out of the score is read as unlabelled."""
    by_document, is_verified = is_by_document(source.header), source.header.get("VerifiedEval")
    verifies_documents = is_verified and source.header.get("Domain") == "Web"
    for position, item in _items(source):
        id = str(item["QuestionId"])
        group = base.group_in(item) or lone_group(id, item["Question"])
        pages = [(kind, page) for kind in FOLDERS for page in item.get(kind, ())]
        counts = not is_verified or item.get("QuestionPartOfVerifiedEval")
        references = references_of(item.get("Answer")) if counts else []
        if not by_document:
            yield _ScoredKey(id, group, item, pages, references)
            continue
        if not pages:
            source.note("no-documents", id)
        keys: dict[str, _ScoredKey] = {}
        for kind, page in pages:
            if page.get("Filename") is None:
                raise source.error(
                    f"{source.place(position)} (id {id}): a document has no Filename, which is part of the "
                    'key in this Domain. Add it, or set Domain to "Wikipedia" to score by question.'
                )
            own = references if not verifies_documents or page.get("DocPartOfVerifiedEval") else []
            key = f"{id}--{page['Filename']}"
            if key not in keys or (own and not keys[key].references):
                keys[key] = _ScoredKey(key, group, item, [(kind, page)], own)
        yield from keys.values()


def folders(source: Source) -> list[str]:
    path = EvidenceFolder(source.path).path
    return [os.path.join(path, part) for part in FOLDERS.values()] if path else []


def folder_texts(source: Source) -> Iterator[str]:
    """Hugging Face's rows hold their own."""
    evidence = EvidenceFolder(source.path, source.encoding)
    if evidence.path and "question_id" not in source.first:
        for _, item in _items(source):
            yield from (evidence.text(kind, page) or "" for kind in FOLDERS for page in item.get(kind, ()))


def _passages(evidence: EvidenceFolder, pages: list[tuple[str, Fields]], _: Raw) -> list[Passage]:
    return [Passage(page.get("Title") or "", [evidence.text(kind, page) or ""]) for kind, page in pages]


def skim(source: Source, derived: bool) -> Iterator[Question]:
    """An evidence file is opened only if something asks for its text."""
    evidence, unread = EvidenceFolder(source.path, source.encoding), Raw(b"null")
    for key in _keys(source):
        references, text = key.references or None, key.item["Question"]
        kind, decode = "span" if references else "", partial(_passages, evidence, key.pages)
        yield Question(key.id, NAME, NAME, key.group, references, 0, kind, (), text, unread, decode)


def read(source: Source, deep: bool) -> Iterator[Record]:
    evidence = EvidenceFolder(source.path, source.encoding)
    for key in _keys(source):
        texts = [evidence.text(kind, page) for kind, page in key.pages]
        if any(
            text is None and page.get("Filename") for text, (_, page) in zip(texts, key.pages, strict=True)
        ):
            source.note("evidence-file-missing" if evidence.path else "no-evidence-folder", key.id)
        record = Record(
            id=key.id,
            dataset=NAME,
            rules=NAME,
            group=key.group,
            question=key.item["Question"],
            passages=[
                base.passage_of(page.get("Title") or "", text or "", None, deep and bool(text))
                for text, (_, page) in zip(texts, key.pages, strict=True)
            ],
            answers=[Answer("span", text) for text in key.references] or None,
        )
        if deep:
            _locate(source, record)
            lists: Fields = {kind: [] for kind in FOLDERS if kind in key.item}
            record.extra = base.pack(
                file=source.header,
                fields=base.without(key.item, "Question", "QuestionId") | lists,
                pages=[(kind, base.without(page, TEXT)) for kind, page in key.pages],
                integer_id=isinstance(key.item["QuestionId"], int),
            )
        yield record


def _locate(source: Source, record: Record) -> None:
    """A short alias such as `US` stands inside many a word, where it means nothing."""
    whole = [Passage("", [passage.text]) for passage in record.passages]
    for answer in record.answers or ():
        span = locate(whole, answer.text)
        if span and all(on_edge(whole[span.passage].text, at) for at in (span.start, span.end)):
            answer.spans = [span]
    if record.answers and any(p.text for p in whole) and not any(answer.spans for answer in record.answers):
        source.note("answer-not-in-text", record.id)
