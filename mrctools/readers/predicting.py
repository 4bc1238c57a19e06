"""Predictions from a saved model, or from each model of several seeds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from mrctools import files
from mrctools.errors import InputError
from mrctools.formats.corpus import Corpus, Data
from mrctools.formats.predictions import prediction_format, write_predictions
from mrctools.readers.contract import Reader, Watcher
from mrctools.readers.manifest import MANIFEST, models_in, read_manifest
from mrctools.readers.registry import find_reader
from mrctools.readers.settings import Changes, build_settings, checked, from_changes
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
    watcher: Watcher | None = None,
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
    paths = [None if output is None else _output_of(Path(output), each, folder) for each in models]
    for path in filter(None, paths):
        files.refuse_overwrite(path, [*corpus.paths, *(part for each in models for part in each.rglob("*"))])
    outputs = [
        Output(
            str(each),
            None if path is None else str(path),
            answer(load_reader(each, settings), records, watcher),
        )
        for each, path in zip(models, paths, strict=True)
    ]
    warnings += _out_of_reach(read_manifest(models[0]).reader, records)
    for each in outputs:
        if each.file:
            warnings += write_predictions(each.predictions, records, each.file, to)
    return Predicted(outputs, list(dict.fromkeys(warnings)))


def _out_of_reach(reader: str, records: Sequence[Record]) -> list[str]:
    """A warning, if the labels show questions of a type that this reader can never answer."""
    types = getattr(find_reader(reader), "answer_types", None)
    count = sum(bool(types and record.answer and record.answer.type not in types) for record in records)
    found = f"{reader} cannot give the type of answer that {count:,} of {len(records):,} questions have"
    return [f"{found}. Choose another reader for those."] if count else []


def _output_of(output: Path, model: Path, folder: Path) -> Path:
    if output.is_dir():
        raise InputError(f"{output}: is a folder. Name a file, such as {output / 'pred.json'}.")
    if model == folder:
        return output
    ending = "".join(output.suffixes[-2:]) if output.suffix == ".gz" else output.suffix
    return output.with_name(f"{output.name.removesuffix(ending)}.{model.name}{ending}")


def load_reader(folder: Path, changes: Changes = ()) -> Reader:
    manifest = read_manifest(folder)
    try:
        kind = find_reader(manifest.reader)
    except InputError as error:
        raise InputError(f"{folder}: needs the package that has its reader. {error}") from None
    changed = from_changes(kind, changes)
    adjustable = getattr(kind, "adjustable", ())
    if fixed := [key for key in changed if key not in adjustable]:
        remedy = f"These can: {', '.join(adjustable)}." if adjustable else "Train again to change it."
        raise InputError(f"The setting {fixed[0]} cannot change after training. {remedy}")
    reader = kind(build_settings(kind, checked(kind, manifest.settings, str(folder / MANIFEST)) | changed))
    reader.load(folder)
    return reader


def answer(reader: Reader, records: Sequence[Record], watcher: Watcher | None = None) -> list[Prediction]:
    """The reader sees no labels, and must give each question exactly one prediction."""
    predictions: list[Prediction] = []
    for start in range(0, len(records), _AT_ONCE):
        asked = [record.unlabelled() for record in records[start : start + _AT_ONCE]]
        ids = [record.id for record in asked]
        given = reader.predict(asked)
        fault = f"{type(reader).__name__}.predict must return one Prediction a record, in order"
        try:
            # Through JSON, because a Struct does not check the types that it is made with.
            given = msgspec.json.decode(msgspec.json.encode(given), type=list[Prediction])
        except (TypeError, msgspec.ValidationError) as error:
            raise InputError(f"{fault} ({error}). Tell its author.") from None
        if [prediction.id for prediction in given] != ids:
            raise InputError(
                f"{fault}: its {len(given):,} ids are not the {len(ids):,} asked. Tell its author."
            )
        predictions += given
        if watcher:
            watcher.advance(len(predictions), len(records))
    return predictions
