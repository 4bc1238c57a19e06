"""Records as Parquet, as a `datasets.Dataset` and as a `DataFrame`."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import msgspec
lazy from datasets import Dataset, Features, List, Value
lazy from msgspec import inspect
lazy from pandas import DataFrame
lazy from pyarrow import Table
lazy from pyarrow.parquet import ParquetWriter

from mrctools.formats.base import Format, Target
from mrctools.formats.mrc import MRC
from mrctools.schema import Record

_BATCH = 2000


def features() -> Features:
    """The column types of every mrctools file, for `datasets.load_dataset`."""

    def feature(kind: inspect.Type) -> Any:
        if isinstance(kind, inspect.StructType):
            return {field.name: feature(field.type) for field in kind.fields}
        if isinstance(kind, inspect.ListType):
            return List(feature(kind.item_type))
        if isinstance(kind, inspect.UnionType):
            return feature(next(member for member in kind.types if not isinstance(member, inspect.NoneType)))
        numbers = {inspect.IntType: "int64", inspect.FloatType: "float64", inspect.BoolType: "bool"}
        return Value(numbers.get(type(kind), "string"))

    return Features(feature(inspect.type_info(Record)))


def to_dataset(records: Iterable[Record]) -> Dataset:
    """Records, such as `load` gives, as a `datasets.Dataset`."""
    return Dataset.from_list(msgspec.to_builtins(list(records)), features=features())


def to_frame(records: Iterable[Record]) -> DataFrame:
    """Records, such as `load` gives, as a `DataFrame` with a row a question."""
    return DataFrame(msgspec.to_builtins(list(records)), columns=list(Record.__struct_fields__))


def _write(records: Iterable[Record], target: Target) -> None:
    schema, remaining = features().arrow_schema, iter(records)
    with ParquetWriter(target.file, schema) as writer:
        while batch := list(islice(remaining, _BATCH)):
            writer.write_table(Table.from_pylist(msgspec.to_builtins(batch), schema))


PARQUET = Format(
    name="parquet", recognise=lambda _: False, read=MRC.read, write=_write, lossless=True, suffix=".parquet"
)
