"""Training any reader: check the data, fit, save, and score what was saved."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mrctools import files
from mrctools.errors import InputError, counted
from mrctools.formats.corpus import Corpus, Data
from mrctools.prepare.split.grouping import leaked
from mrctools.progress import Progress
from mrctools.readers.contract import Reader, Run
from mrctools.readers.judging import Judge
from mrctools.readers.manifest import LOG, MANIFEST, Manifest, Source, hashes_of, read_manifest, seed_name
from mrctools.readers.predicting import answer
from mrctools.readers.registry import DEFAULT, find_reader
from mrctools.readers.settings import Changes, as_dict, build_settings, from_changes, from_toml, preset_of
from mrctools.readers.storing import encode, write_json
from mrctools.readers.suiting import languages_of, misfits
from mrctools.readers.workshop import Plan, Workshop
from mrctools.schema import Record

MAX_SEED = 2**32 - 1


class TrainedModel(Struct):
    folder: str
    manifest: Manifest


class Trained(Struct):
    """One model a seed. Under `accelerate launch`, only the first process has them."""

    models: list[TrainedModel]
    seconds: float
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        models = [{"folder": model.folder, **msgspec.to_builtins(model.manifest)} for model in self.models]
        return {"models": models, "seconds": self.seconds, "warnings": self.warnings}


def train(
    data: Data,
    dev: Data,
    output: files.Path,
    *,
    reader: str = DEFAULT,
    preset: str | None = None,
    config: files.Path | None = None,
    settings: Changes = (),
    seed: int = 0,
    seeds: int = 1,
    resume: bool = False,
    overwrite: bool = False,
    allow_overlap: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Trained:
    """Train a reader into the folder `output`, or with several `seeds` into `output/seed-N`."""
    started = time.monotonic()
    if seeds < 1 or not 0 <= seed <= MAX_SEED - seeds:
        raise InputError(f"--seeds must be at least 1, and every seed between 0 and {MAX_SEED - 1:,}.")
    if resume and overwrite:
        raise InputError("--resume goes on with a run and --overwrite starts it again. Choose one.")
    progress = progress if progress and leads() else Progress()
    kind = find_reader(reader)
    chosen = (from_toml(kind, config) if config else {}) | from_changes(kind, settings)
    corpora = [Corpus(each, format=format, encoding=encoding) for each in (data, dev)]
    workshop = Workshop(Path(output))
    if leads():
        inputs = [*corpora[0].paths, *corpora[1].paths, config, chosen.get("encoder")]
        workshop.check(inputs, resume=resume, overwrite=overwrite)
        if resume and not workshop.root.exists():
            progress.say(f"There is no run to resume in {workshop.root.name}, so this one starts afresh.")
    warnings: list[str] = []
    lessons, tests = (_labelled(corpus, warnings) for corpus in corpora)
    for corpus, records in zip(corpora, (lessons, tests), strict=True):
        warnings += misfits(reader, kind, records, corpus.name)
    if seeds > 1 and not getattr(kind, "seeded", True):
        warnings.append(f"{reader} has nothing random in it, so its seeds give the same answers.")
    if overlap := sum(leaked(tests, lessons)):
        share = f"{overlap:,} of {counted(len(tests), 'question')}"
        found = f"{corpora[1].name}: {share} share a context with training"
        if not allow_overlap:
            raise InputError(f"{found}. Repair it with `mrctools split --keep`, or add --allow-overlap.")
        warnings.append(f"{found}, so the dev scores are too high.")
    preset, values = preset_of(kind, preset)
    first = Manifest(
        reader=reader,
        preset=preset,
        settings=as_dict(build_settings(kind, values | chosen)),
        seed=seed,
        train=Source.of(lessons, corpora[0].paths),
        dev=Source.of(tests, corpora[1].paths),
        dev_overlap=overlap,
        seeds=list(range(seed, seed + seeds)),
        languages=sorted(languages_of(lessons)),
    )
    judge = Judge(tests)
    models = []
    with workshop.opened(Plan(first, seeds), resume) if leads() else nullcontext():
        for number in first.seeds:
            name = seed_name(number) if seeds > 1 else ""
            folder = workshop.product / name
            if not (resume and (folder / MANIFEST).exists()):
                progress.say(
                    f"Training {reader}{f' with the {preset} preset' if preset else ''}, seed {number}."
                )
                run = judge.run(
                    number, workshop.scratch(number), workshop.shared, progress, _logger(folder / LOG)
                )
                _train_one(kind, replace(first, seed=number), lessons, judge, run, folder)
            if leads():
                models.append(TrainedModel(str(Path(output) / name), read_manifest(folder)))
    return Trained(models, time.monotonic() - started, warnings)


def _train_one(
    kind: type[Reader], manifest: Manifest, lessons: list[Record], judge: Judge, run: Run, folder: Path
) -> None:
    if leads():
        for each in (folder, run.scratch, run.shared):
            each.mkdir(parents=True, exist_ok=True)
    reader = kind(build_settings(kind, manifest.settings))
    reader.fit(lessons, judge.records, run)
    if not leads():
        return
    reader.save(folder)
    settings = as_dict(reader.settings)
    # The scores on record are those of the model as `predict` will load it.
    reader = kind(build_settings(kind, settings))
    reader.load(folder)
    scores = judge.score(answer(reader, judge.records))
    run.log({"saved": True, "dev": scores})
    manifest = replace(manifest, settings=settings, objective=run.objective, dev_scores=scores)
    write_json(folder / MANIFEST, replace(manifest, hashes=hashes_of(folder)))
    shutil.rmtree(run.scratch, ignore_errors=True)


def leads() -> bool:
    """Of the processes that a launcher starts, only the first writes files and speaks."""
    return os.environ.get("WORLD_SIZE", "1") == "1" or os.environ.get("RANK", "0") == "0"


def _labelled(corpus: Corpus, warnings: list[str]) -> list[Record]:
    """The questions that have an answer given. DuReader's training files have a few without."""
    everything = list(corpus.records())
    records = [record for record in everything if record.answers is not None]
    if not records:
        raise InputError(f"{corpus.name}: has no answers. Training needs labelled data.")
    warnings += corpus.warnings
    if bare := len(everything) - len(records):
        warnings.append(f"{corpus.name}: left out {counted(bare, 'question')} with no answer given.")
    return records


def _logger(path: Path) -> Callable[[dict[str, Any]], None]:
    started = time.monotonic()

    def log(entry: dict[str, Any]) -> None:
        if leads():
            with path.open("ab") as file:
                file.write(encode({"seconds": round(time.monotonic() - started, 1), **entry}) + b"\n")

    return log
