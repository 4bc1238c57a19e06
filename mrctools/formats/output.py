"""Writing records in any format, with an account of what the format cannot hold."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from msgspec import Struct

from mrctools.errors import InputError, choose, counted
from mrctools.files import Path, atomic, refuse_overwrite
from mrctools.formats.base import Format, Target
from mrctools.formats.corpus import Corpus
from mrctools.formats.registry import FORMATS
from mrctools.schema import OFFSET, Record

_BY_SUFFIX = {".parquet": "parquet", ".csv": "table", ".xlsx": "table"}


def _has_slice(record: Record, *names: str) -> bool:
    return any(piece.name in names for piece in record.slices)


# What a format may lack: how a user is told, and whether a record has it.
FEATURES: dict[str, tuple[str, Callable[[Record], object]]] = {
    "references": (
        "more than one reference; the first of the question's type is kept",
        lambda r: len(r.answers or ()) > 1,
    ),
    "offsets": ("answer offsets", lambda r: r.answer and r.answer.spans and r.evidence_source != "annotated"),
    "parts": (
        "answers of several spans; their texts are joined",
        lambda r: r.answer and len(r.answer.spans) > 1,
    ),
    "types": ("answer types", lambda r: r.answer and r.answer.type in ("yes", "no", "unanswerable")),
    "evidence": ("evidence", lambda r: r.evidence and r.evidence_source != OFFSET),
    "passages": ("several passages; they are joined into one", lambda r: len(r.passages) > 1),
    "titles": ("passage titles", lambda r: any(passage.title.strip() for passage in r.passages)),
    "candidates": ("candidates", lambda r: r.candidates),
    "domain": ("the domain", lambda r: _has_slice(r, "domain")),
    "type and level": ("the type and level", lambda r: _has_slice(r, "type", "level")),
    "own slices": (
        "your own columns",
        lambda r: {piece.name for piece in r.slices} - {"domain", "type", "level"},
    ),
}


class Delivery(Struct):
    """`records` is empty if they went to a file."""

    count: int
    warnings: list[str]
    records: list[Record]


def suffix_of(path: Path) -> str:
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]


def output_format(to: str | None, output: Path = "") -> Format:
    """The named format; ours unless the file's name says Parquet or a spreadsheet."""
    if suffix_of(output) in (".tsv", ".xls"):
        raise InputError(
            f"{os.fspath(output)}: mrctools does not write that kind of table. Use .csv or .xlsx."
        )
    return choose("format", to or _BY_SUFFIX.get(suffix_of(output), "mrc"), FORMATS)


def write_records(records: Iterable[Record], file: IO[bytes], name: str, format: Format) -> Delivery:
    target = Target(file, name, suffix_of(name), Counter())
    rules: Counter[str] = Counter()
    lacks = [FEATURES[feature] for feature in FEATURES if feature in format.lacks]

    def watched() -> Iterator[Record]:
        for record in records:
            rules[record.rules] += 1
            if format.rules and any(answer.lost for answer in record.answers or ()):
                target.losses["the mark on an answer that extraction cut away"] += 1
            if lacks and record.dataset != format.name:
                target.losses.update(what for what, has in lacks if has(record))
            yield record

    format.write(watched(), target)
    warnings = [
        f"{format.name} cannot hold {what} ({counted(n, 'question')})." for what, n in target.losses.items()
    ]
    if format.rules and (len(rules) > 1 or not rules.keys() <= set(format.rules)):
        warnings.append(
            f"The rules change from {' and '.join(rules)} to those of {format.name}, so scores against "
            f"{name} differ. Score against the original to keep them."
        )
    return Delivery(rules.total(), warnings, [])


def deliver(
    records: Iterable[Record], output: Path | None, corpus: Corpus, to: str | None = None
) -> Delivery:
    """Write records from `corpus`, or with no output keep them. The warnings include the corpus's."""
    format = output_format(to, output or "")
    if output is None:
        kept = list(records)
        return Delivery(len(kept), corpus.warnings, kept)
    refuse_overwrite(output, corpus.paths)
    with atomic(output) as file:
        delivery = write_records(records, file, os.fspath(output), format)
    return Delivery(delivery.count, corpus.warnings + delivery.warnings, [])
