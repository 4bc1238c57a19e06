"""A reader that is ready to answer: loaded from a trained model's folder, or one that needs no training."""

import threading
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from mrctools import files
from mrctools.errors import InputError, counted
from mrctools.formats.corpus import Corpus, Data
from mrctools.progress import Progress
from mrctools.readers.base import PredictionRun, Reader, is_trainable
from mrctools.readers.calls import new_reader, predictions_of
from mrctools.readers.registry import find_reader
from mrctools.readers.selection import shorten_judgments, with_source_spans
from mrctools.readers.settings import Changes, checked, from_changes, preset_of
from mrctools.schema import Prediction, Record
from mrctools.training.data_checks import check_answerable, language_of
from mrctools.training.manifest import MANIFEST, ModelManifest, models_in, read_manifest, verify
from mrctools.training.question import Answered, record_of

# Settings that leave a calibration valid.
_ONLY_SPEED = ("batch_size", "precision")


class ModelOutput(Struct):
    # The model's folder, or the name of a reader that needs no training.
    model: str
    file: str | None
    predictions: list[Prediction]


class Predicted(Struct):
    outputs: list[ModelOutput]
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


class LoadedModel:
    """Any thread may call it. The calls take turns, since a reader need not be safe for threads."""

    def __init__(
        self, name: str, reader: Reader, manifest: ModelManifest | None = None, changed: Sequence[str] = ()
    ) -> None:
        """`changed` names the settings that differ from those in the manifest."""
        self.name = name
        self.reader = reader
        self.manifest = manifest
        self._changed = [key for key in changed if key not in _ONLY_SPEED]
        self._lock = threading.Lock()

    def predict(
        self,
        data: Data,
        *,
        format: str | None = None,
        encoding: str | None = None,
        progress: Progress | None = None,
    ) -> Predicted:
        """Answer every question of `data`."""
        corpus = Corpus(data, format=format, encoding=encoding)
        records = list(corpus.records())
        run = PredictionRun(progress=progress or Progress(), warnings=list(corpus.warnings))
        return Predicted([ModelOutput(self.name, None, self.answer(records, corpus.name, run))], run.warnings)

    def ask(
        self,
        question: str,
        context: str | Sequence[str],
        *,
        candidates: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> Answered:
        """Answer one question on a text, or on a list of passages."""
        record, run = record_of(question, context, candidates), PredictionRun(progress=progress or Progress())
        [prediction] = self.answer([record], "the context", run)
        return Answered.of(record, prediction, run.warnings)

    def answer(self, records: Sequence[Record], source: str, run: PredictionRun) -> list[Prediction]:
        """`source` names the records in the warnings, which go to `run`."""
        reader_name = self.manifest.reader if self.manifest else self.name
        run.warnings.extend(check_answerable(reader_name, type(self.reader), records, source))
        run.warnings.extend(
            f"{source}: has {counted(count, 'question')} in {language}, which the model was not trained on."
            for language, count in Counter(map(language_of, records)).items()
            if self.manifest and language not in self.manifest.languages
        )
        shown = shorten_judgments(records, self.manifest.passage_length) if self.manifest else records
        with self._lock:
            predictions = predictions_of(self.reader, shown, run)
        return self._calibrated(records, with_source_spans(predictions, shown, records), run.warnings)

    def _calibrated(
        self, records: Sequence[Record], predictions: list[Prediction], warnings: list[str]
    ) -> list[Prediction]:
        if self.manifest is None:
            return predictions
        calibration = self.manifest.calibration
        if calibration and self._changed:
            warnings.append(
                f"There is no confidence, since it was calibrated with another {self._changed[0]}."
            )
        return [
            calibration.apply(prediction)
            if calibration and not self._changed and language_of(record) in self.manifest.languages
            else replace(prediction, confidence=None)
            for record, prediction in zip(records, predictions, strict=True)
        ]


def load_model(
    folder: files.Path | None = None, *, reader: str | None = None, settings: Changes = ()
) -> LoadedModel:
    """Load the model in `folder` once, for any number of questions. A `reader` needs no training."""
    if (folder is None) == (reader is None):
        raise InputError("Give either a trained model's folder or --reader, but not both.")
    if folder is None:
        return _untrained(str(reader), settings)
    models = trained_models(Path(folder))
    if len(models) > 1:
        raise InputError(f"{folder}: holds the models of several seeds. Give one, such as {models[0]}.")
    return _trained(models[0], settings)


def ask(
    model: files.Path | None = None,
    question: str = "",
    context: str | Sequence[str] = "",
    *,
    reader: str | None = None,
    settings: Changes = (),
    candidates: Sequence[str] = (),
    progress: Progress | None = None,
) -> Answered:
    """Load a model, and answer one question. For more than one, use `load_model`."""
    # Before the slow part, so that a mistake is told at once.
    record_of(question, context, candidates)
    loaded = load_model(model, reader=reader, settings=settings)
    return loaded.ask(question, context, candidates=candidates, progress=progress)


def trained_models(folder: Path) -> list[Path]:
    """The folder if it is a model, or else the models of its seeds. There is at least one."""
    if models := models_in(folder):
        return models
    unfinished = Path(f"{folder.resolve()}.partial").exists()
    remedy = "Finish it with `train --resume`." if unfinished else "Give the folder that `train` wrote."
    raise InputError(f"{folder}: is not a trained model: it has no {MANIFEST} of one. {remedy}")


def _untrained(name: str, changes: Changes) -> LoadedModel:
    reader_class = find_reader(name)
    if is_trainable(reader_class):
        raise InputError(
            f"The reader {name} must be trained first. Run `mrctools train --reader {name}`, "
            "and give its folder in place of --reader."
        )
    values = preset_of(reader_class, None)[1] | from_changes(reader_class, changes)
    return LoadedModel(name, new_reader(reader_class, values))


def _trained(folder: Path, changes: Changes) -> LoadedModel:
    manifest = read_manifest(folder)
    try:
        reader_class = find_reader(manifest.reader)
    except InputError as error:
        raise InputError(f"{folder}: needs the package that has its reader. {error}") from None
    # Otherwise someone else's folder could name `llm`, and the server that the user's text goes to.
    if not is_trainable(reader_class):
        raise InputError(f"{folder}: names the reader {manifest.reader}, which has no models. Use --reader.")
    changed = from_changes(reader_class, changes)
    adjustable = getattr(reader_class, "adjustable", ())
    if fixed := [key for key in changed if key not in adjustable]:
        remedy = f"These can: {', '.join(adjustable)}." if adjustable else "Train again to change it."
        raise InputError(f"The setting {fixed[0]} cannot change after training. {remedy}")
    retired = getattr(reader_class, "retired_settings", ())
    saved = {key: value for key, value in manifest.settings.items() if key not in retired}
    values = checked(reader_class, saved, str(folder / MANIFEST))
    verify(folder, manifest)
    return LoadedModel(
        str(folder),
        new_reader(reader_class, values | changed, folder),
        manifest,
        [key for key in changed if changed[key] != values.get(key)],
    )
