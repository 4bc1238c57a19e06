"""The data table of a paper."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import Any

import msgspec
from msgspec import Struct

from mrctools.formats.corpus import Corpus, Data, inputs_of
from mrctools.prepare.batches import in_batches
from mrctools.prepare.convert import Composition, kind_of
from mrctools.progress import Progress
from mrctools.schema import Record, context_hash
from mrctools.text.words import words

LONG_CONTEXT = 512
_BINS = 12


class Spread(Struct):
    """`histogram` has bins of `bin_width` from zero; the last also takes all that lies beyond it."""

    count: int
    mean: float
    median: float
    min: int
    max: int
    bin_width: int
    histogram: list[int]


class FileStats(Struct):
    """A document is a distinct context. `long_share` is the percentage of them past 512 characters."""

    file: str
    format: str
    documents: int
    make_up: Composition
    long_share: float | None
    lengths: dict[str, Spread]


class Stats(Struct):
    files: list[FileStats]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        files = [
            {"file": f.file, "format": f.format, "documents": f.documents, **f.make_up.to_dict()}
            | {"share_past_512": f.long_share, "lengths": msgspec.to_builtins(f.lengths)}
            for f in self.files
        ]
        return {"files": files, "warnings": self.warnings}


def stats(
    data: Data,
    *,
    count_words: bool = True,
    format: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Stats:
    """Counts and lengths for each input. Cutting words takes most of the time."""
    result = Stats([], [])
    for given in inputs_of(data):
        corpus, make_up = Corpus(given, format=format, encoding=encoding, progress=progress), Composition()
        lengths: dict[str, list[int]] = defaultdict(list)
        measure, records = partial(_measure, count_words), _each_context_once(corpus, make_up)
        for batch in in_batches(measure, records, None if count_words else 1, dict[str, list[int]]):
            for name, values in batch.items():
                lengths[name] += values
        contexts = lengths["context_characters"]
        long_share = 100 * sum(size > LONG_CONTEXT for size in contexts) / len(contexts) if contexts else None
        spreads = {name: _spread(lengths[name]) for name in sorted(lengths, key=_position) if lengths[name]}
        result.files.append(
            FileStats(corpus.name, corpus.formats[0].name, len(contexts), make_up, long_share, spreads)
        )
        result.warnings += corpus.warnings
    return result


def _each_context_once(corpus: Corpus, make_up: Composition) -> Iterator[Record]:
    seen: set[str | None] = {None}
    for record in corpus.records():
        make_up.add(kind_of(record))
        content = context_hash(passage.text for passage in record.passages)
        yield msgspec.structs.replace(record, passages=[] if content in seen else record.passages, extra="")
        seen.add(content)


def _measure(count_words: bool, records: list[Record]) -> dict[str, list[int]]:
    lengths = defaultdict(list)
    for record in records:
        texts = {"context": [passage.text for passage in record.passages], "question": [record.question]}
        if (answer := record.answer) and answer.type in ("span", "free", "choice"):
            texts["answer"] = [answer.text]
        for name, parts in texts.items():
            if parts:
                lengths[f"{name}_characters"].append(sum(map(len, parts)))
            if parts and count_words:
                lengths[f"{name}_words"].append(sum(len(words(part, record.chinese)) for part in parts))
        if record.passages:
            lengths["context_sentences"].append(
                sum(sum(map(bool, passage.sentences)) for passage in record.passages)
            )
        if record.evidence:
            lengths["evidence_sentences"].append(len(set(record.evidence)))
    return lengths


def _position(name: str) -> tuple[int, int]:
    what, unit = name.split("_")
    return ("context", "question", "answer", "evidence").index(what), (
        "characters",
        "words",
        "sentences",
    ).index(unit)


def _spread(values: list[int]) -> Spread:
    values.sort()
    # A few very long texts must not squeeze all the others into one bin.
    width = values[len(values) * 99 // 100] // _BINS + 1
    bins = Counter(min(value // width, _BINS - 1) for value in values)
    mean = sum(values) / len(values)
    return Spread(
        len(values),
        mean,
        float(median(values)),
        values[0],
        values[-1],
        width,
        [bins[i] for i in range(_BINS)],
    )
