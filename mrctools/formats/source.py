"""One input, from a file or from memory, seen as a sequence of JSON objects."""

import json
import mmap
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import cached_property
from itertools import chain, count, islice
from typing import Any
lazy from hashlib import sha256

import msgspec
from msgspec import Raw
lazy from pyarrow import ArrowException, BufferReader
lazy from pyarrow.parquet import ParquetFile

from mrctools.errors import InputError
from mrctools.files import Buffer, Content, as_utf8, decoded, name_of, not_utf8, read_content
from mrctools.formats.blocks import BLOCK_SIZE, Block, Cutter
from mrctools.formats.saved_dataset import is_saved_dataset, load_saved_dataset
from mrctools.progress import Progress
lazy from mrctools.sheets import Sheet, read_csv, read_xlsx

MAX_RECORD = 2**26
_CHUNK = 2**23
_VISIBLE = re.compile(rb"\S")
# What a bad record or a wrong cut raises. Our own `InputError` is a ValueError.
UNREADABLE = (msgspec.DecodeError, ValueError, RecursionError)


def parse_integer(digits: str) -> int | str:
    """Python refuses to convert an integer of thousands of digits, so such a one stays text."""
    return int(digits) if len(digits) < 100 else digits


def _builtin(value: Any) -> object:
    """NumPy's values, and pandas' dates, periods and durations."""
    return value.tolist() if hasattr(value, "tolist") else _dated(value)


def _dated(value: object) -> str:
    if type(value).__module__.partition(".")[0] not in ("pandas", "datetime"):
        raise TypeError(f"it holds a {type(value).__name__}")
    return str(value).removesuffix(" 00:00:00")


class Source:
    """The items of a JSON array, of JSON Lines, of an object's `data`, or the rows of a sheet or a frame."""

    def __init__(
        self,
        given: object,
        encoding: str | None,
        is_header: Callable[[Sequence[str]], bool],
        lasting: bool = False,
        name: str = "the data in memory",
    ) -> None:
        """A `lasting` source copies its file, which may be rewritten while the source is in use."""
        if isinstance(given, str | os.PathLike) and is_saved_dataset(given):
            self.name = name_of(given)
            given = Content(os.fspath(given), self._encode(load_saved_dataset(given)))
        given = read_content(given) if isinstance(given, str | os.PathLike) else given
        self.path = given.path if isinstance(given, Content) else None
        self.name = given.name if isinstance(given, Content) else name
        self.sheet: Sheet | None = None
        self.progress: Progress | None = None
        # What reading repaired or assumed: a code of `findings.FINDINGS`, and the ids it applies to.
        self.findings: dict[str, list[str]] = {}
        # For a table, a code's messages about single cells, each with the position of its row.
        self.details: dict[str, dict[str, int]] = {}
        # Whether a bad cell is only a finding, as it is for `check`.
        self.lenient = False
        # Tables that hold other people's answers to this one's questions, and are read with it.
        self.companions: list[Source] = []
        # The texts of the files that a table names, by path.
        self.attached: dict[str, str] = {}
        self.encoding = encoding
        # If set, `each` gives the items of this block alone.
        self._block: Block | None = None
        self._touches = count(1)
        self._skims: dict[type, list[Any]] = {}
        self._verdicts: dict[object, bool] = {}
        self.original = given.data if isinstance(given, Content) else self._encode(given)
        if lasting:
            self.original = self.original[:]
        self.content = self._as_json(self.original, encoding, is_header)

    def _encode(self, value: Any) -> bytes:
        if hasattr(value, "to_list") and hasattr(value, "features"):
            value = value.to_list()
        elif hasattr(value, "columns") and hasattr(value, "to_dict"):
            named = [name for name in value.index.names if name is not None and name not in value.columns]
            value = value.reset_index(named) if named else value
            value = value.astype(object).where(value.notna(), None).to_dict("records")
        elif isinstance(value, Iterator):
            value = list(value)
        try:
            return msgspec.json.encode(value, enc_hook=_builtin)
        except (AttributeError, TypeError, ValueError, OverflowError) as error:
            raise self.error(
                f"is not JSON-like ({error}). Pass records, dicts, a Dataset or a DataFrame."
            ) from None

    def _as_json(
        self, content: Buffer, encoding: str | None, is_header: Callable[[Sequence[str]], bool]
    ) -> Buffer:
        if content[:4] == b"PAR1":
            rows = (
                {name: _dated(value) if hasattr(value, "hour") else value for name, value in row.items()}
                for row in _parquet_rows(content, self.name)
            )
            return b"".join(self._encode(row) + b"\n" for row in rows) or b"[]"
        if content[:4] == b"\xd0\xcf\x11\xe0":
            raise self.error("is an old or locked Excel file. Save it as xlsx or CSV.")
        is_xlsx = content[:4] == b"PK\x03\x04"
        if not is_xlsx:
            content = as_utf8(content, self.name, encoding)
            start = _VISIBLE.search(content)
            if start is None:
                raise self.error("is empty. Check that it was written or downloaded whole.")
            if start[0] in b"[{":
                return content
        with self.decoding():
            if is_xlsx:
                self.sheet = read_xlsx(content[:], self.name, is_header)
            else:
                self.sheet = read_csv(decoded(content, self.name), self.name, is_header)
        if self.sheet is None:
            opening = str(content[:60], "utf-8", "ignore").strip().partition("\n")[0][:20]
            raise self.error(
                f"is neither JSON nor a table with a known header: it starts with {opening!r}. "
                "Data needs the columns context and question; predictions need id and answer."
            )
        return self._encode(self.sheet.rows)

    @cached_property
    def _top(self) -> dict[str, Raw] | None:
        """The file's fields, if the whole of it is one object."""
        if not self._starts_array(self.content):
            with self.decoding(), suppress(msgspec.DecodeError):
                return msgspec.json.decode(self.content, type=dict[str, Raw])
        return None

    @cached_property
    def _array(self) -> memoryview | None:
        """The array of items, or None for JSON Lines."""
        if self._top is None:
            return memoryview(self.content) if self._starts_array(self.content) else None
        if self.is_by_column:
            return memoryview(self._by_row(self._top))
        data = memoryview(self._top.get(self._items_key, b""))
        return data if self._starts_array(data) else memoryview(b"[%b]" % self.content[:])

    @property
    def _items_key(self) -> str:
        """TriviaQA spells it with a capital."""
        return "Data" if self._top and "Data" in self._top and "data" not in self._top else "data"

    @property
    def is_by_column(self) -> bool:
        """Whether each field maps the rows' numbers to its values, as in MS MARCO 2.1."""
        return self._top is not None and bytes(memoryview(self._top.get("query_id", b""))[:1]) == b"{"

    def _by_row(self, columns: dict[str, Raw]) -> bytes:
        rows: dict[str, dict[str, Raw]] = {}
        with self.decoding():
            for name in sorted(columns, key="query_id".__ne__):
                for key, value in msgspec.json.decode(columns[name], type=dict[str, Raw]).items():
                    rows.setdefault(key, {})[name] = value
        return msgspec.json.encode(list(rows.values()))

    @staticmethod
    def _starts_array(content: Buffer | memoryview) -> bool:
        start = _VISIBLE.search(content)
        return start is not None and start[0] == b"["

    @property
    def is_one_object(self) -> bool:
        return self._top is not None and self._items_key not in self._top

    @cached_property
    def header(self) -> dict[str, Any]:
        """The top-level fields that stand beside `data`."""
        if self._top is None or self.is_one_object:
            return {}
        with self.decoding():
            return {k: msgspec.json.decode(raw) for k, raw in self._top.items() if k != self._items_key}

    @cached_property
    def first(self) -> dict[str, Any]:
        """The first item, found without reading the rest."""
        view = memoryview(self.content) if self._array is None else self._array
        size = 2**15
        while True:
            text = str(view[:size], "utf-8", "ignore").lstrip().removeprefix("[").lstrip()
            with self.decoding(), suppress(json.JSONDecodeError):
                item = json.JSONDecoder(parse_int=parse_integer).raw_decode(text)[0]
                if not isinstance(item, dict):
                    raise self.error("holds plain values, not records. Each record must be a JSON object.")
                return item
            if size >= min(len(view), MAX_RECORD):
                self.skim(Raw)
                self._limit(min(len(view), MAX_RECORD + 1))
                raise self.error("holds no records. Check that it is the right file.")
            size = min(8 * size, MAX_RECORD)

    def _limit(self, size: int) -> None:
        if size > MAX_RECORD:
            raise self.error("has a record of more than 64 MiB, the limit. Divide it into several.")

    def skim[T](self, kind: type[T], keep: bool = True) -> list[T]:
        """Every item at once, as a type that leaves out the bulk. Kept, since detection asks first."""
        if kind not in self._skims:
            try:
                with self.decoding(passing=True):
                    if self._array is not None:
                        items = msgspec.json.decode(self._array, type=list[kind])  # type: ignore[valid-type]
                    else:
                        decode = msgspec.json.Decoder(kind).decode_lines
                        items = [item for chunk in self._chunks() for item in decode(chunk)]
            except msgspec.DecodeError:
                # One by one is slower, and says which record is at fault.
                items = list(self._one_by_one(kind))
            self._skims[kind] = items
            self.release()
        return self._skims[kind] if keep else self._skims.pop(kind)

    def each[T](self, kind: type[T]) -> Iterator[T]:
        """The items one at a time."""
        if self._block:
            yield from self._decoded(self._block, kind)
            return
        done = 0
        with suppress(*UNREADABLE):
            for block in self.blocks():
                items = self._decoded(block, kind)
                self.reached(block)
                yield from items
                done += len(items)
            return
        # This needs no cuts, and says which record is at fault.
        yield from islice(self._one_by_one(kind), done, None)

    @cached_property
    def _cutter(self) -> Cutter:
        is_array = self._array is not None
        return Cutter(memoryview(self.content) if self._array is None else self._array, is_array)

    def blocks(self) -> Iterator[Block]:
        for block in self._cutter.blocks():
            yield block
            self._release_sometimes()

    def _release_sometimes(self) -> None:
        if next(self._touches) % (_CHUNK // BLOCK_SIZE) == 0:
            self.release()

    def reached(self, block: Block) -> None:
        self._advance(block[1], self._cutter.size)

    def within(self, block: Block) -> Source:
        """The same input, where `each` reads one block, and raises one of `UNREADABLE` if it cannot."""
        part = copy(self)
        part._block, part.findings, part.progress = block, {}, None
        return part

    def holds(self, test: Callable[[Source], bool]) -> bool:
        """A test of the whole input, made once for all its blocks."""
        if test not in self._verdicts:
            self._verdicts[test] = test(self)
        return self._verdicts[test]

    def _decoded[T](self, block: Block, kind: type[T]) -> list[T]:
        content = self._cutter.content(block)
        self._limit(len(content))
        self._release_sometimes()
        if self._array is not None:
            return msgspec.json.decode(content, type=list[kind])  # type: ignore[valid-type]
        return list(map(msgspec.json.Decoder(kind).decode, filter(bytes.strip, content.splitlines())))

    def sample[T](self, kind: type[T], most: int) -> list[T]:
        """Items from evenly spread bytes, found without reading the rest. Empty where the cuts fail."""
        size = self._cutter.size
        with suppress(*UNREADABLE):
            blocks = {self._cutter.item_after(size * number // (most + 1)) for number in range(most)}
            return [item for block in blocks if block[0] < size for item in self._decoded(block, kind)]
        return []

    def _one_by_one[T](self, kind: type[T]) -> Iterator[T]:
        decode = msgspec.json.Decoder(kind).decode
        with self.decoding():
            for position, raw in enumerate(self._raw_items()):
                self._limit(len(raw))
                try:
                    yield decode(raw)
                except msgspec.ValidationError as error:
                    raise self.invalid(position, raw, error) from None
                except msgspec.DecodeError as error:
                    where = f"{self.place(position)}: " if self._array is None else ""
                    raise self._malformed(error, where) from None

    def with_fields[T](self, kind: type[T]) -> Iterator[tuple[T, dict[str, Any]]]:
        """Each item as a checked type, and as all the fields that it has."""
        for position, fields in enumerate(self.each(dict[str, Any])):
            try:
                yield msgspec.convert(fields, kind), fields
            except msgspec.ValidationError as error:
                raise self.invalid(position, msgspec.json.encode(fields), error) from None

    def _raw_items(self) -> Iterator[Raw | bytes]:
        if self._array is None:
            for chunk in self._chunks():
                yield from (line for line in bytes(chunk).splitlines() if line.strip())
            return
        items = msgspec.json.decode(self._array, type=list[Raw])
        for position, item in enumerate(items):
            if position % 1024 == 0:
                self.release()
                self._advance(position, len(items))
            yield item

    def _chunks(self) -> Iterator[memoryview]:
        content, start = self.content, 0
        while start < len(content):
            end = content.find(b"\n", start + _CHUNK) + 1 or len(content)
            self._limit(end - start - _CHUNK)
            self._advance(start, len(content))
            yield memoryview(content)[start:end]
            self.release()
            start = end

    def _advance(self, done: int, total: int) -> None:
        if self.progress:
            self.progress.advance(done, total)

    def release(self) -> None:
        """Pages already read need not count against the process; they come back if touched."""
        if isinstance(self.content, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self.content.madvise(mmap.MADV_DONTNEED)

    def sha256(self, further_texts: Iterable[str] = ()) -> str:
        digest = sha256()
        for start in range(0, len(self.original), _CHUNK):
            digest.update(memoryview(self.original)[start : start + _CHUNK])
            self.release()
        for text in chain(self.attached.values(), further_texts):
            digest.update(text.encode() + b"\0")
        return digest.hexdigest()

    @contextmanager
    def decoding(self, passing: bool = False) -> Iterator[None]:
        """Turns a decoder's complaints into messages. `passing` leaves JSON faults to the caller."""
        try:
            yield
        except UnicodeDecodeError:
            raise not_utf8(self.name) from None
        except RecursionError:
            raise self.error("is nested too deeply to be data. Check that it is the right file.") from None
        except (msgspec.DecodeError, json.JSONDecodeError) as error:
            if passing:
                raise
            raise self._malformed(error) from None

    def place(self, position: int) -> str:
        return self.sheet.place(position) if self.sheet else f"record {position + 1:,}"

    def invalid(self, position: int, raw: Raw | bytes, error: Exception) -> InputError:
        found = re.search(rb'"(?:_id|id|question_id)":\s*"?([^",}]{1,60})', raw)
        # In a nested file an item is a document, and the first id in it may not be the faulty question's.
        named = (
            f" (id {found[1].decode(errors='replace')})" if found and "paragraphs" not in str(error) else ""
        )
        cause = str(error).replace("Object missing required field", "lacks the field").replace("$.", "")
        return self.error(f"{self.place(position)}{named}: {cause}. Correct or remove that record.")

    def error(self, message: str) -> InputError:
        return InputError(f"{self.name}: {message}")

    def note(self, code: str, id: str) -> None:
        self.findings.setdefault(code, []).append(id)

    def _malformed(self, error: Exception, where: str = "") -> InputError:
        cause = str(error).removeprefix("JSON is malformed: ")
        if "UTF-8" in cause:
            return not_utf8(self.name)
        if "truncated" in cause or "Unterminated" in cause:
            return self.error(f"{where}the JSON is cut off. Write or download the file again.")
        return self.error(f"{where}is not valid JSON ({cause}). Correct it there.")


class _RangeIndex(msgspec.Struct):
    name: Any
    start: int
    stop: int
    step: int


class _PandasMetadata(msgspec.Struct):
    index_columns: list[str | _RangeIndex] = []


def _parquet_rows(content: Buffer, name: str) -> Iterator[dict[str, Any]]:
    try:
        file = ParquetFile(BufferReader(content))
        rows = (row for batch in file.iter_batches(2000) for row in batch.to_pylist())
        # pandas stores an index of evenly spaced integers as a range, and not as a column.
        stored = msgspec.convert(file.schema_arrow.pandas_metadata or {}, _PandasMetadata).index_columns
        index = next((each for each in stored if isinstance(each, _RangeIndex) and each.name), None)
        if index and len(numbers := range(index.start, index.stop, index.step)) == file.metadata.num_rows:
            rows = ({str(index.name): number} | row for number, row in zip(numbers, rows, strict=True))
        yield from rows
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{name}: is not readable Parquet ({error}). Get the file again.") from None
