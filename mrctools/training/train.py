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
from mrctools.errors import InputError, counted, whole_number
from mrctools.formats.corpus import Corpus, Data
from mrctools.prepare.split.grouping import leaked
from mrctools.progress import Progress
from mrctools.readers.base import Trainable, TrainingRun, is_trainable
from mrctools.readers.calls import fitted_reader, new_reader, predictions_of, save_reader
from mrctools.readers.dev_evaluator import DevEvaluator
from mrctools.readers.model_files import encode, write_json
from mrctools.readers.registry import DEFAULT, find_reader
from mrctools.readers.selection import shorten_judgments, usual_length
from mrctools.readers.settings import (
    Changes,
    as_dict,
    build_settings,
    defaults,
    from_changes,
    from_toml,
    preset_of,
    refuse_secrets,
)
from mrctools.schema import Record
from mrctools.training.calibration import Calibration
from mrctools.training.data_checks import check_answerable, has_context, language_of
from mrctools.training.manifest import (
    LOG,
    MANIFEST,
    DataFingerprint,
    ModelManifest,
    hashes_of,
    read_manifest,
    seed_name,
)
from mrctools.training.run_directory import RunDirectory, TrainingPlan

MAX_SEED = 2**32 - 1


class TrainedModel(Struct):
    folder: str
    manifest: ModelManifest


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
    encoder: files.Path | None = None,
    config: files.Path | None = None,
    settings: Changes = (),
    seed: int = 0,
    seeds: int = 1,
    resume: bool = False,
    overwrite: bool = False,
    allow_overlap: bool = False,
    hold_out: Data | None = None,
    format: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Trained:
    """Train a reader into the folder `output`, or with several `seeds` into `output/seed-N`."""
    started = time.monotonic()
    seed, seeds = whole_number(seed, "seed"), whole_number(seeds, "seeds")
    if seeds < 1 or not 0 <= seed <= MAX_SEED - seeds:
        raise InputError(f"--seeds must be at least 1, and every seed between 0 and {MAX_SEED - 1:,}.")
    if resume and overwrite:
        raise InputError("--resume goes on with a run and --overwrite starts it again. Choose one.")
    progress = progress if progress and is_main_process() else Progress()
    reader_class = find_reader(reader)
    if not is_trainable(reader_class):
        raise InputError(f"The reader {reader} needs no training. Run: mrctools predict --reader {reader}")
    chosen = (from_toml(reader_class, config) if config else {}) | from_changes(reader_class, settings)
    if encoder:
        if "encoder" not in defaults(reader_class):
            raise InputError(f"The reader {reader} has no encoder. Leave out --encoder.")
        chosen["encoder"] = os.fspath(encoder)
    corpora = [Corpus(each, format=format, encoding=encoding) for each in (data, dev)]
    held_out = None if hold_out is None else Corpus(hold_out, format=format, encoding=encoding)
    directory = RunDirectory(Path(output))
    if is_main_process():
        inputs = [*corpora[0].paths, *corpora[1].paths, config, chosen.get("encoder")]
        inputs += held_out.paths if held_out else []
        directory.check(inputs, resume=resume, overwrite=overwrite)
        if resume and not directory.root.exists():
            progress.say(f"There is no run to resume in {directory.root.name}, so this one starts afresh.")
    warnings: list[str] = []
    train_records, dev_records = (_labelled(corpus, warnings) for corpus in corpora)
    if held_out:
        train_records = _apart_from(held_out, train_records, warnings, progress)
    for corpus, records in zip(corpora, (train_records, dev_records), strict=True):
        warnings += check_answerable(reader, reader_class, records, corpus.name)
    if seeds > 1 and not getattr(reader_class, "seeded", True):
        warnings.append(f"{reader} has nothing random in it, so its seeds give the same answers.")
    if overlap := sum(leaked(dev_records, train_records)):
        share = f"{overlap:,} of {counted(len(dev_records), 'question')}"
        found = f"{corpora[1].name}: {share} share a context with training"
        if not allow_overlap:
            raise InputError(
                f"{found}. Repair it with `mrctools split --keep`, give the dev file to --hold-out too, "
                "or add --allow-overlap."
            )
        warnings.append(f"{found}, so the dev scores are too high.")
    preset, values = preset_of(reader_class, preset)
    first = ModelManifest(
        reader=reader,
        preset=preset,
        settings=as_dict(build_settings(reader_class, values | chosen)),
        seed=seed,
        train=DataFingerprint.of(train_records, corpora[0].paths),
        dev=DataFingerprint.of(dev_records, corpora[1].paths),
        dev_overlap=overlap,
        seeds=list(range(seed, seed + seeds)),
        languages=sorted(set(map(language_of, train_records))),
        passage_length=usual_length(train_records),
    )
    refuse_secrets(first.settings)
    dev_records = shorten_judgments(dev_records, first.passage_length)
    evaluator = DevEvaluator(dev_records)
    models = []
    with directory.opened(TrainingPlan(first, seeds), resume) if is_main_process() else nullcontext():
        for number in first.seeds:
            name = seed_name(number) if seeds > 1 else ""
            folder = directory.unfinished / name
            if not (resume and (folder / MANIFEST).exists()):
                progress.say(
                    f"Training {reader}{f' with the {preset} preset' if preset else ''}, seed {number}."
                )
                run = evaluator.run(
                    number, directory.scratch(number), directory.shared, progress, _logger(folder / LOG)
                )
                _train_one(reader_class, replace(first, seed=number), train_records, evaluator, run, folder)
            if is_main_process():
                models.append(TrainedModel(str(Path(output) / name), read_manifest(folder)))
    return Trained(models, time.monotonic() - started, warnings)


def _train_one(
    reader_class: type[Trainable],
    manifest: ModelManifest,
    train_records: list[Record],
    evaluator: DevEvaluator,
    run: TrainingRun,
    folder: Path,
) -> None:
    if is_main_process():
        for each in (folder, run.scratch, run.shared):
            each.mkdir(parents=True, exist_ok=True)
    reader = fitted_reader(reader_class, manifest.settings, train_records, evaluator.records, run)
    if not is_main_process():
        return
    settings = as_dict(reader.settings)
    refuse_secrets(settings)
    save_reader(reader, folder)
    # The scores on record are those of the model as `predict` will load it.
    reader = new_reader(reader_class, settings, folder)
    predictions = predictions_of(reader, evaluator.records)
    calibration = Calibration.fit(predictions, evaluator.answer_scores(predictions))
    scores = evaluator.score(list(map(calibration.apply, predictions)) if calibration else predictions)
    run.log({"saved": True, "dev": scores})
    manifest = replace(
        manifest, settings=settings, objective=run.objective, dev_scores=scores, calibration=calibration
    )
    write_json(folder / MANIFEST, replace(manifest, hashes=hashes_of(folder)))
    shutil.rmtree(run.scratch, ignore_errors=True)


def is_main_process() -> bool:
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


def _apart_from(
    held_out: Corpus, records: list[Record], warnings: list[str], progress: Progress
) -> list[Record]:
    """Further data may hold the judgments that the model will be tested on."""
    questions: list[Record] = []
    for own in map(list, held_out.by_input()):
        if not any(map(has_context, own)):
            raise InputError(
                f"{held_out.name}: --hold-out compares contexts, and was given a file that has none. "
                "Give a file with the passages."
            )
        questions += own
    shares = leaked(records, questions)
    kept = [record for record, shared in zip(records, shares, strict=True) if not shared]
    if not kept:
        raise InputError(f"{held_out.name}: shares every training context. Give --hold-out the test file.")
    if count := len(records) - len(kept):
        warnings.append(f"Left out {counted(count, 'training question')} on the contexts of {held_out.name}.")
    else:
        progress.say(f"No training question is on the contexts of {held_out.name}.")
    return kept


def _logger(path: Path) -> Callable[[dict[str, Any]], None]:
    started = time.monotonic()

    def log(entry: dict[str, Any]) -> None:
        if is_main_process():
            with path.open("ab") as file:
                file.write(encode({"seconds": round(time.monotonic() - started, 1), **entry}) + b"\n")

    return log
