"""The `extract` command as a function."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict, replace

from mrctools.files import Path
from mrctools.formats.corpus import Corpus, Data
from mrctools.formats.output import deliver, output_format
from mrctools.prepare.batches import in_batches
from mrctools.prepare.extract.budget import Budget
from mrctools.prepare.extract.offsets import cut
from mrctools.prepare.extract.registry import DEFAULT, EXTRACTORS, extractor_named
from mrctools.prepare.extract.selection import selectors
from mrctools.prepare.extract.survival import Survival, survival_counts
from mrctools.prepare.split.origins import origins_of
from mrctools.progress import Progress
from mrctools.schema import Record

BASELINE = "lead"
COMPARED_LENGTHS = (128, 256, 384)
COMPARED_PASSAGES = (2, 4, 6)
# Larger inputs are read twice, for their origins and then to be cut, so that they need not fit in memory.
_BYTES_READ_ONCE = 2**23


class Trial(NamedTuple):
    method: str
    budget: Budget


class Extraction(Struct):
    """`survival` has the chosen trial and those set beside it. `units` are the lengths' units."""

    chosen: Trial
    survival: dict[Trial, Survival]
    units: set[str] = set()
    questions: int = 0
    shortened: int = 0
    records: list[Record] = []
    warnings: list[str] = []

    @property
    def lost(self) -> int:
        """The questions whose answer was cut away."""
        answers = self.survival[self.chosen].shares["answers"]
        return answers.total - answers.kept

    def to_dict(self) -> dict[str, Any]:
        def settings(trial: Trial) -> dict[str, Any]:
            unit = next(iter(self.units)) if len(self.units) == 1 else None
            return {"method": trial.method, **asdict(trial.budget), "unit": unit}

        kept = [
            settings(trial)
            | {name: {**asdict(s), "percent": s.percent} for name, s in survival.shares.items()}
            for trial, survival in self.survival.items()
        ]
        counts = {"questions": self.questions, "shortened": self.shortened, "lost": self.lost}
        return {**settings(self.chosen), **counts, "survival": kept, "warnings": self.warnings}


def extract(
    data: Data,
    output: Path | None = None,
    *,
    method: str = DEFAULT,
    max_length: int | None = None,
    unit: str | None = None,
    max_passages: int | None = None,
    compare: bool = False,
    jobs: int | None = None,
    to: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Extraction:
    """Shorten each record to a budget, and measure what survives beside plain truncation.

    `compare` measures every method at several budgets too. With no `output`, the result holds the records.
    """
    chosen = _trial(method, max_length, unit, max_passages)
    corpus = Corpus(data, format=format, encoding=encoding, progress=progress)
    result = Extraction(chosen, {chosen: Survival()})
    written = output_format(to, output or "")
    lossless = output is None or written.lossless

    def extracted() -> Iterator[Record]:
        records: Iterator[Record]
        if sum(len(source.content) for source in corpus.sources) <= _BYTES_READ_ONCE:
            inputs = list(map(list, corpus.by_input()))
            origins, records = iter(origins_of(inputs)), chain.from_iterable(inputs)
        else:
            origins, records = iter(origins_of(corpus.by_input(deep=False))), corpus.records()
        for first in records:
            trials = _comparison(chosen, first) if compare else [chosen, Trial(BASELINE, chosen.budget)]
            result.survival = {trial: Survival() for trial in trials}
            for part in in_batches(
                partial(_measure, chosen, trials), chain([first], records), jobs, Extraction
            ):
                _merge(result, part)
                yield from (next(origins).marked(record, lossless) for record in part.records)

    delivery = deliver(extracted(), output, corpus, to)
    if result.shortened and not lossless:
        delivery.warnings.append(
            f"{written.name} cannot mark a lost answer, and may renumber the sentences. "
            "To score predictions against the original, leave out --to and write .jsonl."
        )
    return replace(result, records=delivery.records, warnings=delivery.warnings)


def extract_records(
    records: Iterable[Record],
    *,
    method: str = DEFAULT,
    max_length: int | None = None,
    unit: str | None = None,
    max_passages: int | None = None,
    jobs: int | None = None,
) -> list[Record]:
    """Shortened copies of the records, with nothing measured."""
    work = partial(_shorten, _trial(method, max_length, unit, max_passages))
    return list(chain.from_iterable(in_batches(work, records, jobs, list[Record])))


def _trial(method: str, max_length: int | None, unit: str | None, max_passages: int | None) -> Trial:
    usual_passages = extractor_named(method).max_passages
    return Trial(method, Budget(max_length, unit, usual_passages if max_passages is None else max_passages))


def _comparison(chosen: Trial, sample: Record) -> list[Trial]:
    budgets = [chosen.budget, *(replace(chosen.budget, max_length=length) for length in COMPARED_LENGTHS)]
    budgets += [replace(chosen.budget, max_passages=n) for n in COMPARED_PASSAGES if n < len(sample.passages)]
    return [Trial(method, budget) for budget in budgets for method in EXTRACTORS]


def _shorten(trial: Trial, records: Sequence[Record]) -> list[Record]:
    pairs = zip(records, selectors(extractor_named(trial.method), records), strict=True)
    return [cut(record, selector.select(trial.budget)) for record, selector in pairs]


def _measure(chosen: Trial, trials: Sequence[Trial], records: Sequence[Record]) -> Extraction:
    part = Extraction(chosen, {trial: Survival() for trial in trials}, questions=len(records))
    streams = {trial.method: selectors(extractor_named(trial.method), records) for trial in trials}
    for record in records:
        by_method = {method: next(stream) for method, stream in streams.items()}
        part.units.add(chosen.budget.counter(record).unit)
        for trial, survival in part.survival.items():
            shorter = cut(record, by_method[trial.method].select(trial.budget))
            survival.add(survival_counts(record, shorter))
            if trial == chosen:
                part.records.append(shorter)
                part.shortened += shorter.passages != record.passages
    return part


def _merge(whole: Extraction, part: Extraction) -> None:
    whole.units |= part.units
    whole.questions += part.questions
    whole.shortened += part.shortened
    for trial, survival in part.survival.items():
        whole.survival[trial].merge(survival)
