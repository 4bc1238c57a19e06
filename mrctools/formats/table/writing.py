"""Records as a table."""

from collections.abc import Iterable, Mapping

import msgspec

from mrctools.formats import base
from mrctools.formats.base import Target
from mrctools.formats.table.annotators import answers_by_annotator
from mrctools.formats.table.cells import BLANK, DITTO, SPELLING, is_reserved
from mrctools.formats.table.columns import role_of
from mrctools.schema import ANNOTATED, Answer, Record
lazy from mrctools.sheets import csv_bytes, xlsx_bytes


def _literal(text: str) -> str:
    """In quotation marks, a text that would be taken for the cell above."""
    return f"“{text}”" if text.strip() in DITTO else text


def question_cells(record: Record) -> dict[str, str]:
    context, question = (
        _literal(text) if text.strip() else BLANK for text in (base.one_text(record)[0], record.question)
    )
    return {"id": record.id, "context": context, "question": question}


def answer_cell(answer: Answer) -> str:
    """In a list, a text that would not be read back as it is."""
    text = SPELLING.get(answer.type, answer.text)
    return msgspec.json.encode([text]).decode() if is_reserved(text.strip()) else text


def _columns(record: Record, main: Answer) -> list[list[Answer]]:
    """The main answer first. One person's texts share a cell, or they would come back as several people's."""
    columns: list[list[Answer]] = []
    for own in answers_by_annotator(record).values():
        own = sorted(own, key=lambda answer: answer is not main)
        columns += [own] if all(answer.type == "span" for answer in own) else [[answer] for answer in own]
    return sorted(columns, key=lambda own: own[0] is not main)


def _row(record: Record) -> dict[str, str]:
    row, starts = question_cells(record), base.one_text(record)[1]
    if main := record.answer:
        for number, own in enumerate(_columns(record, main), 1):
            suffix = str(number) * (number > 1)
            offsets = [
                starts[a.spans[0].passage] + a.spans[0].start if len(a.spans) == 1 else -1 for a in own
            ]
            listed = {"text": [answer.text for answer in own], "answer_start": offsets}
            row[f"answer{suffix}"] = msgspec.json.encode(listed).decode() if own[1:] else answer_cell(own[0])
            row[f"answer_start{suffix}"] = "" if own[1:] or offsets[0] < 0 else str(offsets[0])
        # Derived evidence would come back as annotated; reading derives it again.
        facts = record.evidence if record.evidence_source == ANNOTATED else None
        quotes = (
            record.passages[f.passage].sentences[f.sentence] for f in facts or () if f.passage is not None
        )
        row["evidence"] = "\n".join(filter(None, map(str.strip, quotes)))
    return (
        row
        | {_slice_column(piece.name): _literal(piece.value) for piece in record.slices}
        | base.kept_group(record)
    )


def _slice_column(name: str) -> str:
    """A slice must not come back as a second answer or context."""
    return name if role_of(name) in (None, ("annotator", 0)) else f"own_{name}"


def write_rows(rows: Iterable[Mapping[str, str]], target: Target, header: Iterable[str] = ()) -> None:
    """As JSON Lines, xlsx or CSV, by the target's suffix. `header` names the first columns."""
    if target.suffix in (".json", ".jsonl"):
        target.write_items(rows, lines=True)
        return
    listed = list(rows)
    names = list(dict.fromkeys([*header, *(name for row in listed for name in row)]))
    grid = [names, *([row.get(name, "") for name in names] for row in listed)]
    target.file.write(xlsx_bytes(grid, target.name) if target.suffix == ".xlsx" else csv_bytes(grid))


def write(records: Iterable[Record], target: Target) -> None:
    write_rows(map(_row, records), target)
