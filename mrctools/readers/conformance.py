"""A check that a plugin's own tests can call: does this reader keep the contract?"""

import re
import tempfile
import zipfile
from copy import deepcopy
from pathlib import Path

from msgspec.structs import replace

from mrctools.progress import Progress
from mrctools.readers.base import Metrics, Reader, is_trainable
from mrctools.readers.calls import fitted_reader, new_reader, predictions_of, save_reader
from mrctools.readers.dev_evaluator import DevEvaluator
from mrctools.readers.registry import check_shape, find_reader
from mrctools.readers.settings import Changes, as_dict, build_settings, from_changes
from mrctools.readers.synthetic import loans
from mrctools.schema import Passage, Prediction, Record
from mrctools.spans import span_text


def check_reader(
    reader: str | type[Reader],
    settings: Changes = (),
    train: list[Record] | None = None,
    dev: list[Record] | None = None,
) -> Metrics:
    """Train, save, reload and predict, on an invented task unless records are given. Returns the dev scores.

    A reader that has no `fit` only predicts. Raises AssertionError, with the rule that was broken.
    """
    reader_class = find_reader(reader) if isinstance(reader, str) else reader
    evaluator = DevEvaluator(dev or loans(20, seed=1))
    try:
        check_shape(reader_class)
        values = as_dict(build_settings(reader_class, from_changes(reader_class, settings)))
        return _check(reader_class, values, train or loans(100), evaluator)
    except (TypeError, ValueError) as error:
        raise AssertionError(str(error)) from error


def _check(
    reader_class: type[Reader], values: dict[str, object], train: list[Record], evaluator: DevEvaluator
) -> Metrics:
    records = [*evaluator.records, *_awkward(evaluator.records[0])]
    first, second = (_ready(reader_class, values, train, evaluator) for _ in range(2))
    predictions = predictions_of(first, records)
    for record, prediction in zip(records, predictions, strict=True):
        _check_places(record, prediction)
    _require(predictions_of(second, records) == predictions, "The same seed must give the same predictions.")
    _require(
        all(map(_alike, predictions_of(first, records[::-1]), predictions[::-1], strict=True)),
        "The order of the questions must not matter.",
    )
    if is_trainable(reader_class):
        reloaded = predictions_of(_reloaded(first), records)
        _require(reloaded == predictions, "A reloaded model must give the same predictions.")
    return evaluator.score(predictions[: len(evaluator.records)])


def _ready(
    reader_class: type[Reader], values: dict[str, object], train: list[Record], evaluator: DevEvaluator
) -> Reader:
    if not is_trainable(reader_class):
        return new_reader(reader_class, values)
    given = deepcopy((train, evaluator.records))
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as shared:
        run = evaluator.run(0, Path(scratch), Path(shared), Progress())
        reader = fitted_reader(reader_class, values, *given, run)
    _require(
        given == (train, evaluator.records), "`fit` must not change the records: the next seed needs them."
    )
    return reader


def _reloaded(reader: Reader) -> Reader:
    with tempfile.TemporaryDirectory() as name:
        saved = Path(name, "saved")
        saved.mkdir()
        save_reader(reader, saved)
        # Moved, because users copy models.
        folder = saved.rename(Path(name, "moved"))
        pickles = [path.name for path in folder.rglob("*") if path.is_file() and _is_pickle(path)]
        _require(not pickles, f"A model must hold no pickle, and this has {', '.join(pickles)}.")
        return new_reader(type(reader), as_dict(reader.settings), folder)


def _alike(first: Prediction, second: Prediction) -> bool:
    """In another batch, a network's sums are rounded otherwise."""
    close = abs((first.confidence or 0) - (second.confidence or 0)) < 0.05
    return close and replace(first, confidence=None) == replace(second, confidence=None)


def _awkward(record: Record) -> list[Record]:
    """What real files hold: no text, sentences that extraction blanked, no question, and a long context."""
    title, sentences = record.passages[0].title, record.passages[0].sentences
    return [
        replace(record, id="no-text", passages=[Passage(title, [])]),
        replace(record, id="blanked", passages=[Passage(title, ["", *sentences[1:], ""])]),
        replace(record, id="no-question", question=""),
        replace(record, id="long", passages=[Passage(title, sentences * 20)]),
    ]


def _check_places(record: Record, prediction: Prediction) -> None:
    if prediction.spans:
        text = "".join(span_text(record.passages, span) for span in prediction.spans)
        _require(text == prediction.answer, f"Question {record.id}: the spans must spell the answer.")
    places = {(passage.title, n) for passage in record.passages for n in range(len(passage.sentences))}
    cited = {(fact.title, fact.sentence) for fact in prediction.evidence or ()}
    _require(cited <= places, f"Question {record.id}: evidence must name sentences that exist.")


def _is_pickle(path: Path) -> bool:
    """Bare, inside a file of `torch.save`, or as a numpy array of objects."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return any(_holds_pickle(name, archive.read(name)) for name in archive.namelist())
    return _holds_pickle(path.name, path.read_bytes())


def _holds_pickle(name: str, content: bytes) -> bool:
    if content.startswith(b"\x93NUMPY"):
        return b"'|O'" in content.partition(b"\n")[0]
    return name.endswith((".pkl", ".pickle", ".joblib")) or bool(re.match(rb"(?s)\x80[\2-\5].*\.\Z", content))


def _require(condition: bool, rule: str) -> None:
    if not condition:
        raise AssertionError(rule)
