"""Records as a table."""

from collections.abc import Iterable, Mapping

import msgspec

from mrctools.formats import base
from mrctools.formats.base import Target
from mrctools.formats.table.cells import BLANK, DITTO, SPELLING, is_reserved
from mrctools.formats.table.columns import role_of
from mrctools.schema import ANNOTATED, Answer, Record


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


def _row(record: Record) -> dict[str, str]:
    row, starts = question_cells(record), base.one_text(record)[1]
    if main := record.answer:
        others = [answer for answer in record.answers or () if answer is not main]
        for number, answer in enumerate([main, *others], 1):
            suffix, spans = str(number) * (number > 1), answer.spans
            row[f"answer{suffix}"] = answer_cell(answer)
            row[f"answer_start{suffix}"] = (
                str(starts[spans[0].passage] + spans[0].start) if len(spans) == 1 else ""
            )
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
    from mrctools.sheets import csv_bytes, xlsx_bytes

    if target.suffix in (".json", ".jsonl"):
        target.write_items(rows, lines=True)
        return
    listed = list(rows)
    names = list(dict.fromkeys([*header, *(name for row in listed for name in row)]))
    grid = [names, *([row.get(name, "") for name in names] for row in listed)]
    target.file.write(xlsx_bytes(grid, target.name) if target.suffix == ".xlsx" else csv_bytes(grid))


def write(records: Iterable[Record], target: Target) -> None:
    write_rows(map(_row, records), target)
