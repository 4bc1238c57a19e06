"""The formats that mrctools reads and writes. A new one is a module and an entry in `FORMATS`."""

from msgspec import Raw

from mrctools.errors import choose
from mrctools.formats import (
    arrow,
    boolq,
    cmrc2018,
    context_lists,
    dureader,
    lawbench,
    mrc,
    msmarco,
    qangaroo,
    squad,
    table,
    triviaqa,
)
from mrctools.formats.base import Format
from mrctools.formats.source import Source
from mrctools.schema import Record

# In the order of detection: the first that recognises a file reads it.
FORMATS = {
    format.name: format
    for format in (
        mrc.MRC,
        squad.CJRC,
        squad.CAIL2021,
        squad.SQUAD,
        cmrc2018.CMRC2018,
        lawbench.LAWBENCH,
        dureader.DUREADER,
        msmarco.MSMARCO,
        msmarco.MSMARCO_NLG,
        triviaqa.TRIVIAQA,
        qangaroo.QANGAROO,
        boolq.BOOLQ,
        context_lists.CAIL2020,
        context_lists.HOTPOTQA,
        table.TABLE,
        table.TABLE_V1,
        arrow.PARQUET,
    )
}


def source_format(record: Record) -> Format:
    """The format that the record first came in. Ours, if that is not known."""
    return FORMATS.get(record.dataset, mrc.MRC)


def format_of(source: Source, name: str | None = None) -> Format:
    """The named format, or the one that the content shows."""
    # Parquet is a container: its rows can be in any format.
    if name not in (None, "parquet") and not mrc.MRC.recognise(source):
        return choose("format", str(name), FORMATS)
    for format in FORMATS.values():
        if format.recognise(source):
            return format
    source.skim(Raw)  # Broken JSON has no format either, and that is the better thing to be told.
    fields = set(source.first)
    if "question" not in fields and (fields & {"answer", "answers", "sp"} or source.is_one_object):
        raise source.error(
            "looks like predictions, not questions. If the arguments are swapped, give PRED, then GOLD."
        )
    if source.sheet:
        return table.TABLE  # Its reader names the column that is missing.
    raise source.error(
        "is in no known format: "
        f"its first record has the fields {', '.join(list(source.first)[:8]) or '(none)'}. "
        "Name the format with --from to see what is missing."
    )
