"""One or more inputs, pooled into one sequence of questions with unique ids."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from typing import Any

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from mrctools.errors import DataWarning, InputError
from mrctools.files import Path, name_of
from mrctools.formats.base import ContextSummary, Format, Question, question_of
from mrctools.formats.blocks import Block
from mrctools.formats.findings import FINDINGS
from mrctools.formats.registry import format_of
from mrctools.formats.source import UNREADABLE, Source
from mrctools.formats.table import is_header
from mrctools.parallel import Background, map_streaming, usable_cores
from mrctools.progress import Progress
from mrctools.schema import ANNOTATED, Record, group_of, lone_group

# A path; or in memory, records, a source format's JSON value, a Dataset or a DataFrame; or a list of these.
Data = Path | Mapping[str, Any] | Iterable[Any]

_BYTES_WORTH_A_CORE = 2**21
_RECORDS_IN_A_BATCH = 64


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
        is_run = isinstance(value.get("answer"), Mapping) and not isinstance(value.get("question"), str)
        return is_run or isinstance(value.get("data", value.get("Data")), list)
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
        self.paths += [folder for source, own in self._inputs.items() for folder in own.folders(source)]
        self.name = ", ".join(source.name for source in self.sources)
        self._allow_duplicates = allow_duplicates
        self._prefixes: dict[Source, str] = dict.fromkeys(self._inputs, "") if len(self._inputs) == 1 else {}
        self._summaries: dict[Source, Background[list[ContextSummary]]] = {}
        for source in self.sources:
            source.progress, source.lenient = progress, allow_duplicates

    def records(self, deep: bool = True) -> Iterator[Record]:
        """A shallow read is faster: every text, answer and slice, but perhaps no sentences or spans."""
        return chain.from_iterable(self.by_input(deep))

    def by_input(self, deep: bool = True) -> Iterator[Iterator[Record]]:
        self._settle_prefixes()
        for source, format in self._inputs.items():
            yield self._read(source, format, self._prefixes[source], deep)

    def _read(self, source: Source, format: Format, prefix: str, deep: bool = True) -> Iterator[Record]:
        source.findings.clear()
        return map(_grouped, self._identified(source, format.read(source, deep), prefix))

    def map_batches[T](self, work: Callable[[list[Record]], T], kind: Any) -> Iterator[Iterator[T]]:
        """For each input, `work` on its records, a batch at a time and in order.

        The cores share a large file. So `work` must change nothing, and return the msgspec type `kind`.
        """
        self._settle_prefixes()
        for source in self._inputs:
            yield self._map_batches(source, work, kind)

    def _map_batches[T](self, source: Source, work: Callable[[list[Record]], T], kind: Any) -> Iterator[T]:
        format, prefix = self._inputs[source], self._prefixes[source]

        def read_block(block: Block) -> tuple[list[str], dict[str, list[str]], T] | None:
            part = source.within(block)
            with suppress(*UNREADABLE):
                records = list(self._read(part, format, prefix))
                if "no-id" not in part.findings:
                    return [record.id for record in records], part.findings, work(records)
            return None

        seen: set[str] = set()
        done = 0
        if format.reads_in_blocks and len(source.content) > _BYTES_WORTH_A_CORE and usable_cores() > 1:
            source.findings.clear()
            blocks = list(source.blocks())
            outcomes = map_streaming(read_block, blocks, tuple[list[str], dict[str, list[str]], kind] | None)
            for block, outcome in zip(blocks, outcomes, strict=True):
                if outcome is None or not seen.isdisjoint(outcome[0]):
                    break
                ids, findings, result = outcome
                seen.update(ids)
                done += len(ids)
                for code, own in findings.items():
                    source.findings.setdefault(code, []).extend(own)
                source.reached(block)
                yield result
            else:
                return
            outcomes.close()
        # Numbering the questions, and naming the one that is at fault, take reading from the start.
        records = islice(self._read(source, format, prefix), done, None)
        while batch := list(islice(records, _RECORDS_IN_A_BATCH)):
            yield work(batch)

    def digests(self) -> list[str]:
        """The SHA-256 of each input, together with the texts of the files that it names."""
        return [s.sha256(own.folder_texts(s)) for s, own in zip(self.sources, self.formats, strict=True)]

    def start_summaries(self) -> None:
        """Sets another core to work on what `questions` will need."""
        for source, format in self._inputs.items():
            if format.summarise and source not in self._summaries:
                pays = len(source.content) > _BYTES_WORTH_A_CORE and format.expects_summaries(source)
                work = partial(format.summarise, source)
                self._summaries[source] = Background(work, list[ContextSummary], pays)

    def questions(self, derived: bool = False) -> tuple[list[Question], Callable[[], None]]:
        """What scoring needs. Evidence that must be derived is left out unless asked for.

        The groups and the absent passages may be worked out meanwhile. Call the function to get them.
        """
        self.start_summaries()
        by_input = dict(self._unprefixed_questions(derived))
        self._settle_prefixes(by_input.items())
        for source, own in by_input.items():
            for question in own if self._prefixes[source] else ():
                _add_prefix(question, self._prefixes[source])
        questions = list(chain.from_iterable(by_input.values()))

        @cache
        def finish() -> None:
            for source, summaries in self._summaries.items():
                if any(not q.group or q.evidence_source == ANNOTATED for q in by_input[source]):
                    _complete(by_input[source], summaries.result)
                summaries.cancel()
            for question in questions:
                question.group = question.group or lone_group(question.id, question.text)

        return questions, finish

    def _unprefixed_questions(self, derived: bool = False) -> Iterator[tuple[Source, list[Question]]]:
        for source, format in self._inputs.items():
            source.findings.clear()
            yield source, list(self._identified(source, _questions(source, format, derived), ""))

    def _settle_prefixes(self, by_input: Iterable[tuple[Source, list[Question]]] | None = None) -> None:
        """They are empty, unless the inputs share an id. Without `by_input`, the ids are read for this."""
        if not self._prefixes:
            questions = self._unprefixed_questions() if by_input is None else by_input
            ids = Counter(id for _, own in questions for id in {question.id for question in own})
            names = self._names() if max(ids.values()) > 1 else [""] * len(self._inputs)
            self._prefixes = dict(zip(self._inputs, names, strict=True))

    def _names(self) -> list[str]:
        stems = [stem_of(source.path) if source.path else "data" for source in self._inputs]
        names = [
            f"{stem}-{xxh3_64_hexdigest(source.content)[:8]}" if stems.count(stem) > 1 else stem
            for stem, source in zip(stems, self._inputs, strict=True)
        ]
        copies = [names[:number].count(name) for number, name in enumerate(names)]
        return [
            f"{name}-{copy + 1}/" if copy else f"{name}/" for name, copy in zip(names, copies, strict=True)
        ]

    def _identified[Item: (Record, Question)](
        self, source: Source, items: Iterable[Item], prefix: str
    ) -> Iterator[Item]:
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
                _add_prefix(item, prefix)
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
        if any(self._prefixes.values()):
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


def _add_prefix(item: Record | Question, prefix: str) -> None:
    item.id, item.source_id = prefix + item.id, item.source_id or item.id


def _complete(questions: list[Question], summaries: list[ContextSummary]) -> None:
    for question, summary in zip(questions, summaries, strict=True):
        question.group, question.context_length = question.group or summary.group, summary.length
        question.absent_passages = summary.absent_passages if question.evidence_source == ANNOTATED else 0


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
