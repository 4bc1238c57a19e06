"""A table's rows as records."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mrctools.errors import counted
from mrctools.formats import base
from mrctools.formats.source import Source
from mrctools.formats.table.annotators import by_question, file_names, labels_of, names_of
from mrctools.formats.table.cells import SPELLING, CellError, TypedAnswer, quoted, text_of, value_in
from mrctools.formats.table.columns import role_of
from mrctools.formats.table.numbering import passage_by_line
from mrctools.formats.table.rows import Label, Row, rows_of
from mrctools.schema import ANNOTATED, OFFSET, Answer, Fact, Passage, Record, Slice, majority
from mrctools.spans import derive_evidence, occurrences, sentence_ends, touched
from mrctools.text.language import ENGLISH, language_of_question
from mrctools.text.sentences import clauses


def read(source: Source, deep: bool, by_line: bool) -> Iterator[Record]:
    sources = [source, *source.companions]
    for each in sources:
        each.findings.clear()
        each.details.clear()
    questions = by_question(row for each in sources for row in rows_of(each))
    _identify(questions)
    files = file_names(sources)
    languages = map(_language, base.sample_of(questions))
    chinese = base.file_language(source, languages) != ENGLISH
    merged = any(len(rows) > 1 for rows in questions)
    for position, rows in enumerate(questions):
        first, labels = rows[0], labels_of(rows)
        # `check` reads each file alone, and so cannot know.
        if first.only_settles and not source.lenient:
            first.report(
                "settles a question that no table has. Give the annotators' tables too, and do not edit the "
                "context or the question. For data in another format, first convert it to a table."
            )
        # Quotes become sentence numbers, so a shallow read needs the sentences too.
        cut = deep or any(label.quotes for _, label in labels)
        slices = _slices(rows, merged)
        record = Record(
            id=first.id,
            dataset="table",
            rules="cail2020" if chinese else "hotpotqa",
            question=first.question,
            group=slices.pop(base.GROUP_FIELD, ""),
            passages=[
                passage_by_line(first.context, chinese)
                if cut and by_line
                else base.passage_of("", first.context, chinese, cut)
            ],
            slices=[Slice(name, value) for name, value in slices.items()],
        )
        if len({(row.source, row.worksheet) for row, _ in labels if not row.annotator}) > 1:
            source.note("several-annotators", first.id or str(position))
        if labels:
            _label(record, record.id or str(position), labels, deep)
        if len(record.answers or ()) > 1:
            record.extra = base.pack(annotators=names_of(labels, files))
        # After a bad cell, the rest is read only to count the others.
        if source.lenient or not any("bad-cell" in each.details for each in sources):
            yield record
    for each in sources:
        _conclude(each)


def _language(rows: Sequence[Row]) -> str:
    references = (each for row in rows for label in row.labels for each in label.references)
    texts = [reference.text for reference in references if reference.type == "span"]
    return language_of_question([rows[0].context], texts, rows[0].question)


def _conclude(source: Source) -> None:
    if bad := source.details.get("bad-cell"):
        if not source.lenient:
            others = f" `mrctools check` lists {counted(len(bad) - 1, 'more bad cell')}." * (len(bad) > 1)
            raise source.error(min(bad, key=bad.__getitem__) + others)
        source.findings["bad-cell"] = [source.place(position) for position in sorted(bad.values())]


def _identify(questions: Sequence[list[Row]]) -> None:
    """Leaves each question's id in its first row."""
    for rows in questions:
        rows[0].id = rows[0].id or next((row.id for row in rows if row.id and row.labels), "")
    firsts = [rows[0] for rows in questions]
    if not any(row.id for row in firsts):
        return
    # Worksheets that each count from 1 are pooled as files are. Annotators must agree on what an id names.
    worksheets_with = Counter(
        id for id, _ in {(row.id, row.worksheet) for row in firsts if row.id and row.worksheet}
    )
    apart = all(
        r.worksheet == rows[0].worksheet for rows in questions for r in rows if r.source is rows[0].source
    )
    if apart and max(worksheets_with.values(), default=0) > 1:
        for row in firsts:
            row.id = f"{row.worksheet}/{row.id}" if row.id and row.worksheet else row.id
            row.source.note("worksheet-id", row.id)
    seen: dict[str, Row] = {}
    for row in firsts:
        if not row.id:
            row.report("has no id, though others do. Give every question one.")
            row.id = row.place
        elif (other := seen.setdefault(row.id, row)) is not row:
            where = other.place if other.source is row.source else f"{other.place} of {other.source.name}"
            if (other.source, other.worksheet, other.annotator) != (row.source, row.worksheet, row.annotator):
                row.report(
                    f"the id {row.id!r} has another context or question in {where}. "
                    "Make them the same, or give each question its own id."
                )
            else:
                row.report(
                    f"duplicate id {row.id!r}, also in {where}. Give each question its own id, "
                    "or add a column annotator if several people answered it.",
                    "duplicate-id" if row.source.lenient else "bad-cell",
                )


def _slices(rows: Sequence[Row], merged: bool) -> dict[str, str]:
    """Of each column, the first value that anyone gave. A shared question has no one annotator."""
    slices: dict[str, str] = {}
    for row in rows:
        slices |= {name: value for name, value in row.slices.items() if name not in slices}
    if merged:
        return {name: value for name, value in slices.items() if role_of(name) != ("annotator", 0)}
    return ({"sheet": rows[0].worksheet} if rows[0].worksheet else {}) | slices


def _label(record: Record, id: str, labels: Sequence[tuple[Row, Label]], deep: bool) -> None:
    answers: list[Answer] = []
    cited: list[list[Fact] | None] = []
    for row, label in labels:
        own = [_answer(record, id, row, reference) for reference in label.references]
        facts = None
        with row.checking():
            facts = (
                _quoted_facts(record.passages[0], own, label.quotes) if label.quotes and row.context else None
            )
        for answer, reference in zip(own, label.references, strict=True):
            if answer.type == "span" and row.context:
                if reference.start < 0 and (deep or answer.text not in row.context):
                    base.locate_answer(row.source, replace(record, evidence=facts), answer)
                _describe(row, answer, reference)
        answers += own
        cited += [facts] * len(own)
    record.answers = answers
    # Evidence belongs to an answer, so it comes from someone who gave the main one, or one of its type.
    main = answers[majority([answer.type for answer in answers])]
    pairs = sorted(zip(answers, cited, strict=True), key=lambda pair: pair[0].text != main.text)
    if evidence := next((facts for answer, facts in pairs if facts and answer.type == main.type), None):
        record.evidence, record.evidence_source = evidence, ANNOTATED
    elif deep:
        derive_evidence(record, OFFSET)


def _answer(record: Record, id: str, row: Row, reference: TypedAnswer) -> Answer:
    if not reference.text:
        row.source.note("blank-answer", id)
    spelling = SPELLING if record.rules == "cail2020" else SPELLING | {"unanswerable": "noanswer"}
    answer = Answer(reference.type, spelling.get(reference.type, reference.text))
    if answer.type == "span" and reference.start >= 0 and row.context:
        answer.spans = base.place(row.source, id, record.passages[0].text, [(answer.text, reference.start)])
    return answer


def _describe(row: Row, answer: Answer, reference: TypedAnswer) -> None:
    """The faults that reading gets past, by row, for `check`."""
    if answer.text not in row.context:
        row.report(f"the answer {quoted(answer.text)} is not in the context.", "answer-not-in-text")
    elif answer.spans and 0 <= reference.start != answer.spans[0].start:
        row.report(f"answer_start is {reference.start}, not {answer.spans[0].start}.", "wrong-offset")


def _quoted_facts(passage: Passage, answers: Sequence[Answer], cell: object) -> list[Fact]:
    context, ends = passage.text, sentence_ends(passage)
    anchor = next((span.start for answer in answers for span in answer.spans), 0)
    if isinstance(cell := value_in(cell, context), list):
        quotes = list(map(text_of, cell))
    else:
        quotes = [text_of(cell)] if text_of(cell) in context else re.split(r"[\r\n|｜]+", text_of(cell))
    found: set[int] = set()
    for quote in filter(None, dict.fromkeys(map(str.strip, quotes))):
        # People add quotation marks, and run quotes from different places together.
        pieces = [quote] if quote in context else [c.strip(" \"'“”「」，。；,.;") for c in clauses(quote)]
        for piece in filter(None, dict.fromkeys(pieces)):
            start = min(occurrences(context, piece), key=lambda start: abs(start - anchor), default=None)
            if start is None:
                raise CellError(f"the evidence {quoted(piece)} is not in the context. Quote it exactly.")
            found.update(touched(ends, start, start + len(piece)))
    return [Fact(passage.title, sentence, 0) for sentence in sorted(found)]
