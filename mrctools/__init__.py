"""Convert, split, extract, score and train for judicial machine reading comprehension."""

# Each name is imported on first use, so that scoring never waits for pandas or torch.
lazy from mrctools.errors import DataWarning, InputError
lazy from mrctools.formats.arrow import features, to_dataset, to_frame
lazy from mrctools.formats.corpus import load
lazy from mrctools.prepare.check import check
lazy from mrctools.prepare.convert import convert
lazy from mrctools.prepare.extract import extract
lazy from mrctools.prepare.split.run import split
lazy from mrctools.prepare.stats import stats
lazy from mrctools.readers.registry import list_readers
lazy from mrctools.schema import Answer, Fact, Passage, Prediction, Record, Slice, Span, json_schema
lazy from mrctools.scoring.agreement import human
lazy from mrctools.scoring.compare import compare
lazy from mrctools.scoring.gate import gate
lazy from mrctools.scoring.gold import load_gold
lazy from mrctools.scoring.leaderboard import leaderboard
lazy from mrctools.scoring.score import score
lazy from mrctools.training.label import label
lazy from mrctools.training.model import ask, load_model
lazy from mrctools.training.predict import predict
lazy from mrctools.training.prompt import prompt
lazy from mrctools.training.train import train
lazy from mrctools.views.report import report_html

__version__ = "0.2.0"

__all__ = [
    "Answer",
    "DataWarning",
    "Fact",
    "InputError",
    "Passage",
    "Prediction",
    "Record",
    "Slice",
    "Span",
    "ask",
    "check",
    "compare",
    "convert",
    "extract",
    "features",
    "gate",
    "human",
    "json_schema",
    "label",
    "leaderboard",
    "list_readers",
    "load",
    "load_gold",
    "load_model",
    "predict",
    "prompt",
    "report_html",
    "score",
    "split",
    "stats",
    "to_dataset",
    "to_frame",
    "train",
]
