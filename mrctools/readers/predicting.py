"""Predictions from a saved model, or from each model of several seeds."""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from mrctools import files
from mrctools.errors import InputError, counted
from mrctools.formats.corpus import Corpus, Data
from mrctools.formats.submissions import prediction_format, write_predictions
from mrctools.progress import Progress
from mrctools.readers.contract import Reader
from mrctools.readers.manifest import MANIFEST, Manifest, models_in, read_manifest, seed_name, verify
from mrctools.readers.registry import find_reader
from mrctools.readers.settings import Changes, build_settings, checked, from_changes
from mrctools.readers.storing import encode
from mrctools.readers.suiting import languages_of, misfits
from mrctools.schema import Prediction, Record

# Enough for a reader to batch well, and few enough for the bar to move.
_AT_ONCE = 512


class Output(Struct):
    model: str
    file: str | None
    predictions: list[Prediction]


class Predicted(Struct):
    outputs: list[Output]
    warnings: list[str]

    @property
    def predictions(self) -> list[Prediction]:
        """Those of the only model."""
        if len(self.outputs) > 1:
            raise InputError("There are several seeds. Take each one's predictions from `outputs`.")
        return self.outputs[0].predictions

    def to_dict(self) -> dict[str, Any]:
        outputs = [{"model": each.model, "file": each.file} for each in self.outputs]
        return {"questions": len(self.outputs[0].predictions), "outputs": outputs, "warnings": self.warnings}


def predict(
    model: files.Path,
    data: Data,
    output: files.Path | None = None,
    *,
    to: str = "mrc",
    settings: Changes = (),
    format: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Predicted:
    """Answer every question. With several seeds, `pred.json` becomes `pred.seed-0.json` and so on."""
    prediction_format(to)
    folder = Path(model)
    models = models_in(folder)
    if not models:
        unfinished = Path(f"{folder.resolve()}.partial").exists()
        remedy = "Finish it with `train --resume`." if unfinished else "Give the folder that `train` wrote."
        raise InputError(f"{folder}: is not a trained model: it has no {MANIFEST} of one. {remedy}")
    corpus = Corpus(data, format=format, encoding=encoding)
    records = list(corpus.records())
    warnings = list(corpus.warnings)
    manifest = read_manifest(models[0])
    warnings += misfits(manifest.reader, _reader_of(models[0], manifest), records, corpus.name)
    warnings += [
        f"{corpus.name}: has {counted(count, 'question')} in {language}, which {folder} was not trained on."
        for language, count in languages_of(records).items()
        if language not in manifest.languages
    ]
    if models != [folder]:
        absent = [name for name in map(seed_name, manifest.seeds) if folder / name not in models]
        warnings += [f"{folder}: {name} was trained too, and is missing." for name in absent]
    paths = [None if output is None else _output_of(Path(output), each, folder) for each in models]
    for path in filter(None, paths):
        files.refuse_overwrite(path, [*corpus.paths, *(part for each in models for part in each.rglob("*"))])
    if output is not None and models != [folder]:
        _refuse_stale_seeds(Path(output), paths)
    outputs = [
        Output(
            str(each),
            None if path is None else str(path),
            answer(load_reader(each, settings), records, progress),
        )
        for each, path in zip(models, paths, strict=True)
    ]
    for each in outputs:
        if each.file:
            warnings += write_predictions(each.predictions, records, each.file, to)
    return Predicted(outputs, list(dict.fromkeys(warnings)))


def _output_of(output: Path, model: Path, folder: Path) -> Path:
    if output.is_dir():
        raise InputError(f"{output}: is a folder. Name a file, such as {output / 'pred.json'}.")
    if model == folder:
        return output
    return _seed_file(output, model.name)


def _refuse_stale_seeds(output: Path, paths: list[Path | None]) -> None:
    """`score pred.seed-*.json` would take another model's file for a seed of this one."""
    pattern = _seed_file(Path(glob.escape(output.name)), "seed-[0-9]*").name
    if stale := sorted(set(output.parent.glob(pattern)) - set(paths)):
        raise InputError(
            f"{stale[0]}: is left from other seeds than this model's. Remove it, or choose another name."
        )


def _seed_file(output: Path, seed: str) -> Path:
    ending = "".join(output.suffixes[-2:]) if output.suffix == ".gz" else output.suffix
    return output.with_name(f"{output.name.removesuffix(ending)}.{seed}{ending}")


def _reader_of(folder: Path, manifest: Manifest) -> type[Reader]:
    try:
        return find_reader(manifest.reader)
    except InputError as error:
        raise InputError(f"{folder}: needs the package that has its reader. {error}") from None


def load_reader(folder: Path, changes: Changes = ()) -> Reader:
    manifest = read_manifest(folder)
    kind = _reader_of(folder, manifest)
    changed = from_changes(kind, changes)
    adjustable = getattr(kind, "adjustable", ())
    if fixed := [key for key in changed if key not in adjustable]:
        remedy = f"These can: {', '.join(adjustable)}." if adjustable else "Train again to change it."
        raise InputError(f"The setting {fixed[0]} cannot change after training. {remedy}")
    reader = kind(build_settings(kind, checked(kind, manifest.settings, str(folder / MANIFEST)) | changed))
    verify(folder, manifest)
    reader.load(folder)
    return reader


def answer(reader: Reader, records: Sequence[Record], progress: Progress | None = None) -> list[Prediction]:
    """The reader sees no labels, and must give each question exactly one prediction."""
    predictions: list[Prediction] = []
    for start in range(0, len(records), _AT_ONCE):
        asked = [record.unlabelled() for record in records[start : start + _AT_ONCE]]
        ids = [record.id for record in asked]
        given = reader.predict(asked)
        fault = f"{type(reader).__name__}.predict must return one Prediction a record, in order"
        try:
            # Through JSON, because a Struct does not check the types that it is made with.
            given = msgspec.json.decode(encode(given), type=list[Prediction])
        except (TypeError, msgspec.ValidationError) as error:
            raise InputError(f"{fault} ({error}). Tell its author.") from None
        if [prediction.id for prediction in given] != ids:
            raise InputError(
                f"{fault}: its {len(given):,} ids are not the {len(ids):,} asked. Tell its author."
            )
        predictions += given
        if progress:
            progress.advance(len(predictions), len(records))
    return predictions
