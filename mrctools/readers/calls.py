"""Every call into a reader. It may be anyone's plugin, so its failures are told and its output is checked."""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from mrctools.errors import InputError
from mrctools.readers.base import PredictionRun, Reader, Trainable, TrainingRun
from mrctools.readers.model_files import encode
from mrctools.readers.settings import build_settings
from mrctools.schema import Prediction, Record

# Enough for a reader to batch well, and few enough for the bar to move.
_AT_ONCE = 512


def new_reader(reader_class: type[Reader], values: Mapping[str, Any], folder: Path | None = None) -> Reader:
    """A reader with these settings, and with what was saved in `folder`."""
    with _failures_told(reader_class, "__init__"):
        reader = reader_class(build_settings(reader_class, values))
    if folder is not None and hasattr(reader, "load"):
        with _failures_told(reader_class, "load"):
            reader.load(folder)
    return reader


def fitted_reader(
    reader_class: type[Trainable],
    values: Mapping[str, Any],
    train: list[Record],
    dev: list[Record],
    run: TrainingRun,
) -> Reader:
    reader: Any = new_reader(reader_class, values)
    with _failures_told(reader_class, "fit"):
        reader.fit(train, dev, run)
    fitted: Reader = reader
    return fitted


def save_reader(reader: Reader, folder: Path) -> None:
    if hasattr(reader, "save"):
        with _failures_told(type(reader), "save"):
            reader.save(folder)


def predictions_of(
    reader: Reader, records: Sequence[Record], run: PredictionRun | None = None
) -> list[Prediction]:
    """The reader sees no labels, and must give each question exactly one prediction."""
    run = run or PredictionRun()
    questions = [record.unlabelled() for record in records]
    if hasattr(reader, "predict_all"):
        return _checked(reader, "predict_all", questions, run)
    predictions: list[Prediction] = []
    for start in range(0, len(questions), _AT_ONCE):
        run.progress.advance(start, len(questions))
        predictions += _checked(reader, "predict", questions[start : start + _AT_ONCE])
    return predictions


def _checked(reader: Reader, method: str, questions: list[Record], *more: object) -> list[Prediction]:
    ids = [record.id for record in questions]
    with _failures_told(type(reader), method):
        given = getattr(reader, method)(questions, *more)
    fault = f"{type(reader).__name__}.{method} must return one Prediction a record, in order"
    try:
        # Through JSON, because a Struct does not check the types that it is made with.
        predictions = msgspec.json.decode(encode(given), type=list[Prediction])
    except (TypeError, msgspec.ValidationError) as error:
        raise InputError(f"{fault} ({error}). Tell its author.") from None
    if [prediction.id for prediction in predictions] != ids:
        raise InputError(
            f"{fault}: its {len(predictions):,} ids are not the {len(ids):,} asked. Tell its author."
        )
    return predictions


@contextmanager
def _failures_told(reader_class: type, method: str) -> Iterator[None]:
    try:
        yield
    except InputError, OSError, MemoryError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        raise InputError(
            f"{reader_class.__name__}.{method} failed at {place.filename}, line {place.lineno} ({cause}). "
            "Tell its author."
        ) from error
