"""One or more inputs, pooled into one sequence of questions with unique ids."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import chain
from typing import Any, TypeVar

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from mrctools.errors import DataWarning, InputError
from mrctools.files import Path, name_of
from mrctools.formats.base import Format, Question, question_of
from mrctools.formats.findings import FINDINGS
from mrctools.formats.registry import format_of
from mrctools.formats.source import Source
from mrctools.formats.table import is_header
from mrctools.progress import Progress
from mrctools.schema import Record, group_of, lone_group

# A path; or in memory, records, a source format's JSON value, a Dataset or a DataFrame; or a list of these.
Data = Path | Mapping[str, Any] | Iterable[Any]
Item = TypeVar("Item", Record, Question)


def inputs_of(data: object) -> list[Any]:
    """The separate inputs in `data`. A list of records, or of dicts that are records, is one."""
    if isinstance(data, Struct) and hasattr(data, "records"):
        data = data.records  # A result, or a part of a split.
    if isinstance(data, Iterator):
        data = list(data)
    if isinstance(data, list | tuple) and data and all(map(_is_whole_input, data)):
        return list(data)
    return [data]


def _is_whole_input(value: object) -> bool:
    if isinstance(value, Mapping):
        return isinstance(value.get("data"), list) or isinstance(value.get("answer"), Mapping)
    return isinstance(value, str | os.PathLike | list | tuple) or hasattr(value, "shape")


class Corpus:
    def __init__(
        self,
        data: Data,
        *,
        format: str | None = None,
        encoding: str | None = None,
        progress: Progress | None = None,
        allow_duplicates: bool = False,
        lasting: bool = False,
    ) -> None:
        self.sources = [Source(given, encoding, is_header, lasting) for given in inputs_of(data)]
        self.formats = [format_of(source, format) for source in self.sources]
        self._inputs = _gathered(dict(zip(self.sources, self.formats, strict=True)))
        self.paths = [path for source in self.sources for path in (source.path, *source.attached) if path]
        self.name = ", ".join(source.name for source in self.sources)
        self._allow_duplicates = allow_duplicates
        self._renamed = False
        for source in self.sources:
            source.progress, source.lenient = progress, allow_duplicates

    def records(self, deep: bool = True) -> Iterator[Record]:
        """A shallow read is faster: every text, answer and slice, but perhaps no sentences or spans."""
        return chain.from_iterable(self.by_input(deep))

    def by_input(self, deep: bool = True) -> Iterator[Iterator[Record]]:
        for (source, format), prefix in zip(self._inputs.items(), self._prefixes, strict=True):
            source.findings.clear()
            yield map(_grouped, self._identified(source, format.read(source, deep), prefix))

    def questions(self, derived: bool = False) -> tuple[list[Question], Callable[[], None]]:
        """What scoring needs. Evidence that must be derived is left out unless asked for.

        The groups and the absent passages may be worked out meanwhile. Call the function to get them.
        """
        questions: list[Question] = []
        for (source, format), prefix in zip(self._inputs.items(), self._prefixes, strict=True):
            source.findings.clear()
            questions += self._identified(source, _questions(source, format, derived), prefix)
        unfinished = [source.unfinished for source in self._inputs if source.unfinished]

        @cache
        def finish() -> None:
            for work in unfinished:
                work()
            for question in questions:
                question.group = question.group or lone_group(question.id, question.text)

        return questions, finish

    @cached_property
    def _prefixes(self) -> list[str]:
        """Empty, unless the inputs share an id."""
        if len(self._inputs) == 1:
            return [""]
        ids = Counter(
            id
            for source, format in self._inputs.items()
            for id in {question.id for question in self._identified(source, _questions(source, format), "")}
        )
        self._renamed = max(ids.values()) > 1
        if not self._renamed:
            return [""] * len(self._inputs)
        stems = [stem_of(source.path) if source.path else "data" for source in self._inputs]
        names = [
            f"{stem}-{xxh3_64_hexdigest(source.content)[:8]}" if stems.count(stem) > 1 else stem
            for stem, source in zip(stems, self._inputs, strict=True)
        ]
        copies = [names[:number].count(name) for number, name in enumerate(names)]
        return [
            f"{name}-{copy + 1}/" if copy else f"{name}/" for name, copy in zip(names, copies, strict=True)
        ]

    def _identified(self, source: Source, items: Iterable[Item], prefix: str) -> Iterator[Item]:
        """Numbers a file that has no ids, refuses duplicates, and adds the pooling prefix."""
        seen: dict[str, int] = {}
        numbered = None
        for position, item in enumerate(items):
            if numbered is None:
                numbered = not item.id
            if numbered != (not item.id):
                where = _place(source, 0 if numbered else position)
                raise source.error(f"{where} has no id, though others do. Give every question one.")
            if numbered:
                item.id = str(position)
                source.note("no-id", item.id)
            if seen.setdefault(item.id, position) != position:
                if not self._allow_duplicates:
                    places = f"{_place(source, seen[item.id])} and {_place(source, position)}"
                    raise source.error(
                        f"duplicate id {item.id!r}, in {places}. Give each question its own id."
                    )
                source.note("duplicate-id", item.id)
            if prefix:
                item.id, item.source_id = prefix + item.id, item.source_id or item.id
            yield item
        if not seen:
            raise InputError(f"{source.name}: holds no questions. Check that it is the right file.")

    @property
    def warnings(self) -> list[str]:
        """What the latest pass repaired or assumed."""
        messages = [
            f"{source.name}: {FINDINGS[code].what}: {len(ids):,}, {FINDINGS[code].handling}."
            for source in self.sources
            for code, ids in source.findings.items()
            if FINDINGS[code].handling
        ]
        if self._renamed:
            messages.append(
                "The inputs share ids, so each id is now <file stem>/<id>; source_id keeps the original."
            )
        return messages


def _gathered(formats: dict[Source, Format]) -> dict[Source, Format]:
    """Without the inputs that are read as part of another."""
    kept: list[Source] = []
    for format in {format.name: format for format in formats.values()}.values():
        kept += format.gather([source for source in formats if formats[source] is format])
    return {source: format for source, format in formats.items() if source in kept}


def _grouped(record: Record) -> Record:
    record.group = record.group or group_of(record)
    return record


def _questions(source: Source, format: Format, derived: bool = False) -> Iterable[Question]:
    if format.skim:
        return format.skim(source, derived)
    return map(question_of, format.read(source, derived and format.derives_evidence))


def _place(source: Source, position: int) -> str:
    return source.place(position) if source.sheet else f"question {position + 1:,}"


def stem_of(path: Path) -> str:
    return os.path.splitext(os.path.basename(name_of(path)).removesuffix(".gz"))[0]


def load(data: Data, *, format: str | None = None, encoding: str | None = None) -> list[Record]:
    """Read any supported data as records. Repairs are reported as `DataWarning`s."""
    corpus = Corpus(data, format=format, encoding=encoding)
    records = list(corpus.records())
    for message in corpus.warnings:
        warnings.warn(message, DataWarning, stacklevel=2)
    return records
