"""Convert, split, extract, score and train for judicial machine reading comprehension."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from mrctools.errors import DataWarning as DataWarning
    from mrctools.errors import InputError as InputError
    from mrctools.formats.arrow import features as features
    from mrctools.formats.arrow import to_dataset as to_dataset
    from mrctools.formats.arrow import to_frame as to_frame
    from mrctools.formats.corpus import load as load
    from mrctools.prepare.check import check as check
    from mrctools.prepare.convert import convert as convert
    from mrctools.prepare.extract import extract as extract
    from mrctools.prepare.split.run import split as split
    from mrctools.prepare.stats import stats as stats
    from mrctools.readers.registry import list_readers as list_readers
    from mrctools.schema import Answer as Answer
    from mrctools.schema import Fact as Fact
    from mrctools.schema import Passage as Passage
    from mrctools.schema import Prediction as Prediction
    from mrctools.schema import Record as Record
    from mrctools.schema import Slice as Slice
    from mrctools.schema import Span as Span
    from mrctools.schema import json_schema as json_schema
    from mrctools.scoring.agreement import human as human
    from mrctools.scoring.compare import compare as compare
    from mrctools.scoring.gate import gate as gate
    from mrctools.scoring.gold import load_gold as load_gold
    from mrctools.scoring.leaderboard import leaderboard as leaderboard
    from mrctools.scoring.score import score as score
    from mrctools.training.label import label as label
    from mrctools.training.model import ask as ask
    from mrctools.training.model import load_model as load_model
    from mrctools.training.predict import predict as predict
    from mrctools.training.prompt import prompt as prompt
    from mrctools.training.train import train as train
    from mrctools.views.report import report_html as report_html

# Each name is imported on first use, so that scoring never waits for pandas or torch.
_EXPORTS = {
    "errors": ["DataWarning", "InputError"],
    "formats.arrow": ["features", "to_dataset", "to_frame"],
    "formats.corpus": ["load"],
    "prepare.check": ["check"],
    "prepare.convert": ["convert"],
    "prepare.extract": ["extract"],
    "prepare.split.run": ["split"],
    "prepare.stats": ["stats"],
    "readers.registry": ["list_readers"],
    "schema": ["Answer", "Fact", "Passage", "Prediction", "Record", "Slice", "Span", "json_schema"],
    "scoring.agreement": ["human"],
    "scoring.compare": ["compare"],
    "scoring.gate": ["gate"],
    "scoring.gold": ["load_gold"],
    "scoring.leaderboard": ["leaderboard"],
    "scoring.score": ["score"],
    "training.label": ["label"],
    "training.model": ["ask", "load_model"],
    "training.predict": ["predict"],
    "training.prompt": ["prompt"],
    "training.train": ["train"],
    "views.report": ["report_html"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'mrctools' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"mrctools.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
