"""DuReader: web documents in paragraphs, and answers in the annotators' own words."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, pairwise
from typing import Any

from msgspec import Struct

from mrctools.formats import base
from mrctools.formats.base import Format, Target
from mrctools.formats.source import Source
from mrctools.schema import Answer, Passage, Record, Slice
from mrctools.text.sentences import clauses


class _WebPage(Struct):
    title: str = ""
    paragraphs: list[str] | None = None
    segmented_paragraphs: list[list[str]] = []


class _DuReaderItem(Struct):
    question: str
    documents: list[_WebPage]
    question_id: str | int | None = None
    question_type: str = ""
    answers: list[str] | None = None


def _passage(document: _WebPage, deep: bool) -> Passage:
    texts = document.paragraphs
    if texts is None:
        texts = ["".join(words) for words in document.segmented_paragraphs]
    cut = [clauses(text) if deep else [text] for text in texts]
    return Passage(document.title, list(chain(*cut)), list(accumulate(map(len, cut), initial=0))[:-1])


def _read(source: Source, deep: bool) -> Iterator[Record]:
    for item, fields in source.with_fields(_DuReaderItem):
        held = ["question", "documents", "question_id", *(["answers"] if item.answers else ())]
        record = Record(
            id=base.id_text(item.question_id),
            dataset="dureader",
            rules="dureader",
            group=base.group_in(fields),
            question=item.question,
            passages=[_passage(document, deep) for document in item.documents],
            answers=[Answer("free", text) for text in item.answers or ()] or None,
            slices=[Slice("type", item.question_type)] if item.question_type else [],
        )
        if deep:
            record.extra = base.pack(
                fields=base.without(fields, *held),
                documents=[base.without(document, "title", "paragraphs") for document in fields["documents"]],
                integer_id=isinstance(item.question_id, int),
            )
            for answer in record.answers or ():
                base.locate_answer(source, record, answer)
        yield record


def _item(record: Record) -> dict[str, Any]:
    extra = base.unpack(record, "dureader")
    documents = []
    leftovers = iter(extra.get("documents", ()))
    for passage in record.passages:
        starts = passage.paragraphs or [0][: len(passage.sentences)]
        paragraphs = ["".join(passage.sentences[a:b]) for a, b in pairwise([*starts, len(passage.sentences)])]
        documents.append({"title": passage.title, "paragraphs": paragraphs} | next(leftovers, {}))
    item: dict[str, Any] = {
        "question_id": base.source_id(record, extra),
        "question": record.question,
        "documents": documents,
    }
    if record.answers is not None:
        item["answers"] = [base.spelled(answer, record, DUREADER) for answer in record.answers]
    if kind := base.slice_values(record, ["type"]):
        item["question_type"] = kind["type"]
    return base.with_leftovers(item, record, extra)


def _write(records: Iterable[Record], target: Target) -> None:
    target.write_items(map(_item, records), lines=True)


def selected_documents(record: Record) -> set[int]:
    """The passages that the annotators took their answers from, as DuReader and MS MARCO mark them."""
    documents = base.unpack(record, "dureader", "msmarco", "msmarco-nlg").get("documents", ())
    return {number for number, document in enumerate(documents) if document.get("is_selected") == 1}


def _shortened_extra(record: Record) -> str:
    """The leftovers hold the whole text as words, and answers located in those."""
    extra = base.unpack(record, "dureader")
    if not extra:
        return record.extra
    extra["documents"] = [base.without(each, "segmented_paragraphs") for each in extra.get("documents", ())]
    located = ("answer_docs", "answer_spans", "fake_answers", "match_scores")
    extra["fields"] = base.without(extra.get("fields", {}), *located)
    return base.pack(**extra)


DUREADER = Format(
    name="dureader",
    recognise=lambda source: "documents" in source.first and not source.sheet,
    read=_read,
    reads_in_blocks=True,
    write=_write,
    rules=("dureader",),
    lacks=frozenset({"evidence", "offsets", "parts", "types", "candidates", "domain", "own slices"}),
    layout="dureader",
    shortened_extra=_shortened_extra,
    spelling={"yes": "yes", "no": "no", "unanswerable": ""},
)
