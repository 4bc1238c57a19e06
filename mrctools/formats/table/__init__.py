"""A team's own data: CSV, xlsx or flat JSON Lines with a context, a question and an answer a row."""

from functools import partial

from msgspec.structs import replace

from mrctools.formats.base import Format
from mrctools.formats.table.annotators import gather
from mrctools.formats.table.cells import SPELLING
from mrctools.formats.table.columns import columns_of, has_questions, is_header
from mrctools.formats.table.reading import read
from mrctools.formats.table.writing import write
from mrctools.text.answers import SPECIAL_ANSWERS

__all__ = ["TABLE", "TABLE_V1", "columns_of", "is_header"]

TABLE = Format(
    name="table",
    recognise=lambda source: has_questions(source.first),
    gather=gather,
    read=partial(read, by_line=True),
    write=write,
    rules=("cail2020", "hotpotqa"),
    lacks=frozenset({"parts", "passages", "titles", "candidates"}),
    spelling=SPELLING,
    synonyms=SPECIAL_ANSWERS,
    derives_evidence=True,
    suffix=".csv",
)
# For stored predictions that cite sentences by the numbers of 0.1.0, where a line break ended none.
TABLE_V1 = replace(TABLE, name="table-v1", recognise=lambda _: False, read=partial(read, by_line=False))
