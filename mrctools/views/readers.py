"""Readers, training and prediction as people see them."""

import json

from mrctools.readers.registry import DEFAULT, ReaderInfo, ReaderList
from mrctools.scoring.metrics import METRICS
from mrctools.views.table import Cell, Table
lazy from mrctools.training.model import Predicted
lazy from mrctools.training.train import Trained


def readers_table(listing: ReaderList) -> Table:
    rows: list[list[Cell]] = [
        [each.name, each.package, each.status, each.description] for each in listing.readers
    ]
    note = f"The default is {DEFAULT}. `mrctools readers NAME` shows a reader's settings."
    return Table("", ["reader", "package", "status", "description"], rows, [note])


def settings_table(entry: ReaderInfo) -> Table:
    columns = {name: entry.settings | values for name, values in entry.presets.items()} or {
        "default": entry.settings
    }
    rows: list[list[Cell]] = [
        [key, *(_as_typed(values[key]) for values in columns.values())] for key in entry.settings
    ]
    return Table(f"{entry.name}: {entry.description}", ["setting", *columns], rows)


def _as_typed(value: object) -> str:
    """As `--set` takes it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def trained_table(trained: Trained) -> Table:
    first = trained.models[0].manifest
    names = [
        name for name, each in METRICS.items() if each.headline and first.dev_scores.get(name) is not None
    ]
    rows: list[list[Cell]] = [
        [model.folder, *(model.manifest.dev_scores[name] for name in names)] for model in trained.models
    ]
    minutes, seconds = divmod(round(trained.seconds), 60)
    note = f"Took {minutes} min {seconds} s. These questions chose the model: report scores on others."
    return Table(
        f"{first.reader} on dev ({first.dev.questions:,} questions)",
        ["model", *(METRICS[name].label for name in names)],
        rows,
        [note],
    )


def predicted_table(predicted: Predicted) -> Table:
    rows: list[list[Cell]] = [[each.model, len(each.predictions), each.file] for each in predicted.outputs]
    return Table("", ["model", "questions", "written to"], rows)
