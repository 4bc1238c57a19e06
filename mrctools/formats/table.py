"""A team's own data: CSV, xlsx or flat JSON Lines with a context, a question and an answer a row."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from mrctools.formats import base
from mrctools.formats.base import Format, Target
from mrctools.formats.source import Source
from mrctools.schema import ANNOTATED, OFFSET, Answer, Fact, Record, Slice
from mrctools.spans import derive_evidence, occurrences, sentence_ends, touched
from mrctools.text.answers import SPECIAL_ANSWERS
from mrctools.text.sentences import clauses

_GOLD_HEADERS = ("标准答案", "参考答案", "正确答案", "gold_answer")
_HEADERS = {
    "id": ("id", "_id", "qid", "question_id", "编号", "问题编号", "序号"),
    "context": (
        *("context", "passage", "文书", "判决书", "裁判文书", "文书内容"),
        *("上下文", "篇章", "正文", "原文", "案情", "文本", "段落"),
    ),
    "question": ("question", "问题", "提问"),
    "answer": (*_GOLD_HEADERS, "answer", "答案", "回答"),
    "answer_start": ("answer_start", "答案位置", "答案起始位置", "答案起点", "起始位置"),
    "evidence": ("evidence", "证据", "证据句", "依据", "支持句"),
}
_SPELLING = {"yes": "yes", "no": "no", "unanswerable": "unknown"}


def columns_of(names: Iterable[str]) -> dict[str, str]:
    """Which column plays which role. Of two that could, the one named first in `_HEADERS` does."""
    plain = {re.sub(r"[\s-]+", "_", name.strip().lower()): name for name in names}
    found = {
        role: [plain[name] for name in spellings if name in plain] for role, spellings in _HEADERS.items()
    }
    return {role: columns[0] for role, columns in found.items() if columns}


def is_header(names: Sequence[str]) -> bool:
    roles = columns_of(names).keys()
    return roles >= {"context", "question"} or roles >= {"id", "answer"}


def _cell(value: object) -> str:
    if isinstance(value, str) or value is None:
        return value or ""
    return (
        str(int(value))
        if isinstance(value, float) and value.is_integer()
        else msgspec.json.encode(value).decode()
    )


def _read(source: Source, deep: bool) -> Iterator[Record]:
    rows = source.skim(dict[str, Any])
    names = list({name: None for row in rows for name in row})
    columns = columns_of(names)
    rivals = [name for name in names if "answer" in columns_of([name])]
    if len(rivals) > 1 and columns["answer"].strip().lower() not in _GOLD_HEADERS:
        raise source.error(
            f"has the columns {' and '.join(rivals)}. Name the gold one 标准答案 or gold_answer."
        )
    for role in ("context", "question", "answer", "id"):
        if role in ("context", "question") and role not in columns:
            raise source.error(f"has no {role} column. Name one {' or '.join(_HEADERS[role][:3])}.")
        if source.sheet and (cell := source.sheet.reformatted.get(columns.get(role, ""))):
            raise source.error(
                f"cell {cell} holds a date or a formatted number, not the {role}'s text. Retype it as text."
            )
    chinese = base.mostly_chinese(source, [_cell(row.get(columns["question"])) for row in rows])
    labelled = any(_cell(row.get(columns.get("answer", ""))).strip() for row in rows)
    for position, row in enumerate(rows):
        cells = {role: _cell(row.get(columns.get(role, ""))) for role in _HEADERS}
        for role in ("context", "question"):
            if not cells[role].strip():
                raise source.error(f"{source.place(position)}: the {role} is blank. Fill it in on every row.")
        others = {name: _cell(value).strip() for name, value in row.items() if name not in columns.values()}
        record = Record(
            id=cells["id"].strip(),
            dataset="table",
            rules="cail2020" if chinese else "hotpotqa",
            question=cells["question"].strip(),
            group=others.pop(base.GROUP_FIELD, ""),
            # Quotes become sentence numbers, so a shallow read needs the sentences too.
            passages=[base.passage_of("", cells["context"], chinese, deep or bool(cells["evidence"]))],
            slices=[Slice(name, value) for name, value in others.items() if value],
        )
        if labelled and columns["answer"] in row:
            _label(source, position, record, cells, row.get(columns.get("evidence", "")), deep)
        yield record


def _label(
    source: Source, position: int, record: Record, cells: dict[str, str], quotes: object, deep: bool
) -> None:
    text, context, name = cells["answer"].strip(), cells["context"], record.id or str(position)
    given = re.fullmatch(r"(-?\d{1,9})(?:\.0+)?|", cells["answer_start"].strip().replace(",", ""))
    if not given:
        raise source.error(
            f"{source.place(position)}: answer_start is {cells['answer_start']!r}. Give a whole number."
        )
    start = int(given[1] or -1)
    kind = (
        "span"
        if text and start >= 0 and context.startswith(text, start)
        else SPECIAL_ANSWERS.get(text.lower().rstrip("。.") or text, "span")
    )
    if not text:
        source.note("blank-answer", name)
    spelling = _SPELLING if record.chinese else _SPELLING | {"unanswerable": "noanswer"}
    answer = Answer(kind, spelling.get(kind, text))
    record.answers = [answer]
    if kind == "span" and start >= 0:
        answer.spans = base.place(source, name, context, [(text, start)])
    if quotes and (facts := _quoted_facts(source, position, record, quotes)):
        record.evidence, record.evidence_source = facts, ANNOTATED
    if kind == "span" and start < 0 and (deep or text not in context):
        base.locate_answer(source, record, answer)
    if deep and record.evidence is None:
        derive_evidence(record, OFFSET)


def _quoted_facts(source: Source, position: int, record: Record, cell: object) -> list[Fact]:
    context, ends = record.passages[0].text, sentence_ends(record.passages[0])
    anchor = next((span.start for answer in record.answers or () for span in answer.spans), None)
    if isinstance(cell, list):
        quotes = [_cell(quote) for quote in cell]
    else:
        quotes = [_cell(cell)] if _cell(cell) in context else re.split(r"[\r\n|｜]+", _cell(cell))
    found: set[int] = set()
    for quote in filter(None, map(str.strip, quotes)):
        # People add quotation marks, and run quotes from different places together.
        pieces = [quote] if quote in context else [c.strip(" \"'“”「」，。；,.;") for c in clauses(quote)]
        for piece in filter(None, pieces):
            starts = list(occurrences(context, piece))
            if not starts:
                raise source.error(
                    f"{source.place(position)}: the evidence {piece!r} is not in the context. "
                    "Quote it exactly."
                )
            start = min(starts, key=lambda start: abs(start - (anchor or 0)))
            found.update(touched(ends, start, start + len(piece)))
    return [Fact("", sentence, 0) for sentence in sorted(found)]


def _row(record: Record) -> dict[str, str]:
    context, starts = base.one_text(record)
    row = {"id": record.id, "context": context, "question": record.question}
    if answer := record.answer:
        first = answer.spans[0] if len(answer.spans) == 1 else None
        row["answer"] = _SPELLING.get(answer.type, answer.text)
        row["answer_start"] = str(starts[first.passage] + first.start) if first else ""
        # Derived evidence would come back as annotated; reading derives it again.
        facts = record.evidence if record.evidence_source == ANNOTATED else None
        quotes = (
            record.passages[f.passage].sentences[f.sentence] for f in facts or () if f.passage is not None
        )
        row["evidence"] = "\n".join(filter(None, map(str.strip, quotes)))
    return (
        row
        | {piece.name: piece.value for piece in record.slices if piece.name not in row}
        | base.kept_group(record)
    )


def _write(records: Iterable[Record], target: Target) -> None:
    from mrctools.sheets import csv_bytes, xlsx_bytes

    if target.suffix in (".json", ".jsonl"):
        target.write_items(map(_row, records), lines=True)
        return
    rows = list(map(_row, records))
    header = list({name: None for row in rows for name in row})
    grid = [header, *([row.get(name, "") for name in header] for row in rows)]
    if target.suffix == ".xlsx":
        target.file.write(xlsx_bytes(grid, target.name))
    else:
        target.file.write(csv_bytes(grid))


TABLE = Format(
    name="table",
    recognise=lambda source: columns_of(source.first).keys() >= {"context", "question"},
    read=_read,
    write=_write,
    rules=("cail2020", "hotpotqa"),
    lacks=frozenset({"references", "parts", "passages", "titles", "candidates"}),
    spelling=_SPELLING,
    derives_evidence=True,
    suffix=".csv",
)
