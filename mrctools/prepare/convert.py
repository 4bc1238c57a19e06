"""Any format in, any format out."""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec
from msgspec import Struct, field

from mrctools.files import Path, atomic, refuse_overwrite
from mrctools.formats.corpus import Corpus, Data
from mrctools.formats.mrc import MRC
from mrctools.formats.output import Delivery, deliver, output_format
from mrctools.prepare.articles import over_whole_articles
from mrctools.progress import Progress
from mrctools.schema import ANNOTATED, Record

# A question's data set, domain, answer type and source of evidence.
Kind = tuple[str, str, str, str]


def kind_of(record: Record) -> Kind:
    answer = record.answer
    return (
        record.dataset,
        next((piece.value for piece in record.slices if piece.name == "domain"), ""),
        answer.type if answer else "unlabelled",
        "not known" if record.evidence is None else record.evidence_source or ANNOTATED,
    )


class Lines(Struct):
    """Records as our JSON Lines, with each one's size and kind."""

    content: bytes
    sizes: list[int]
    kinds: list[Kind]


def lines_of(records: list[Record]) -> Lines:
    lines = list(map(msgspec.json.encode, records))
    return Lines(b"\n".join([*lines, b""]), [len(line) + 1 for line in lines], list(map(kind_of, records)))


class Composition(Struct):
    """How many questions there are, of each kind."""

    questions: int = 0
    datasets: Counter[str] = field(default_factory=Counter)
    domains: Counter[str] = field(default_factory=Counter)
    answer_types: Counter[str] = field(default_factory=Counter)
    evidence: Counter[str] = field(default_factory=Counter)

    def add(self, kind: Kind, count: int = 1) -> None:
        self.questions += count
        for counts, value in zip(
            (self.datasets, self.domains, self.answer_types, self.evidence), kind, strict=True
        ):
            if value:
                counts[value] += count

    def to_dict(self) -> dict[str, Any]:
        counts = {name: dict(sorted(getattr(self, name).items())) for name in self.__struct_fields__[1:]}
        return {"questions": self.questions, **counts}


class Conversion(Struct):
    """`records` is empty if they went to a file."""

    output: str | None
    format: str
    make_up: Composition
    moved_offsets: int
    warnings: list[str]
    records: list[Record]

    def to_dict(self) -> dict[str, Any]:
        head = {"output": self.output, "format": self.format, **self.make_up.to_dict()}
        return head | {"moved_offsets": self.moved_offsets, "warnings": self.warnings}


def _over_articles(corpus: Corpus) -> Iterator[Record]:
    for records in corpus.by_input():
        yield from over_whole_articles(records, corpus.name)


def convert(
    data: Data,
    output: Path | None = None,
    *,
    to: str | None = None,
    whole_article: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Conversion:
    """Pool the inputs, and write them as our JSON Lines or in the format `to`.

    With `whole_article`, each question gets all the paragraphs of its article.
    """
    corpus = Corpus(data, format=format, encoding=encoding, progress=progress)
    kinds: Counter[Kind] = Counter()

    def counted_records() -> Iterator[Record]:
        for record in _over_articles(corpus) if whole_article else corpus.records():
            kinds[kind_of(record)] += 1
            yield record

    target = output_format(to, output or "")
    if output is not None and target is MRC and not whole_article:
        # Only this format can be written a batch at a time, and so on several cores.
        refuse_overwrite(output, corpus.paths)
        with atomic(output) as file:
            for lines in chain.from_iterable(corpus.map_batches(lines_of, Lines)):
                file.write(lines.content)
                kinds.update(lines.kinds)
        delivery = Delivery(kinds.total(), corpus.warnings, [])
    else:
        delivery = deliver(counted_records(), output, corpus, to)
    make_up = Composition()
    for kind, count in kinds.items():
        make_up.add(kind, count)
    moved = sum(len(source.findings.get("wrong-offset", ())) for source in corpus.sources)
    name = None if output is None else os.fspath(output)
    return Conversion(name, target.name, make_up, moved, delivery.warnings, delivery.records)
