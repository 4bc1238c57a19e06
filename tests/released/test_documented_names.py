"""A program that follows the user docs of 0.1.0 keeps working. The JSON file lists that release's names."""

import inspect
import json
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name

import pytest
from cases import EXAMPLES
from msgspec.structs import replace
from plugins import Yes

import mrctools
from mrctools.cli import main
from mrctools.readers.conformance import check_reader
from mrctools.readers.synthetic import loans
from mrctools.scoring.alignment import ReadOptions

NAMES = json.loads(Path(__file__).with_name("names-0.1.0.json").read_text("utf-8"))
GOLD, A, B = (EXAMPLES / name for name in ("cail2020.json", "pred_a.json", "pred_b.json"))
DEEPER = {
    "readers.conformance.check_reader": "reader settings train dev",
    "readers.self_training.labelling.self_training": "preset settings seed",
    "readers.neural.loop.Loop": "network settings run",
    "readers.neural.loop.Loop.fit": "self epochs lengths collate evaluate",
    "prepare.label.Method": "name run",
    "prepare.extract.extractor.Extractor": "passages sentences max_passages",
}


@pytest.mark.parametrize(("name", "old"), (NAMES["parameters"] | DEEPER).items())
def test_a_function_takes_its_arguments_in_the_same_places(name, old):
    parameters = inspect.signature(resolve_name(f"mrctools.{name}")).parameters
    shared = ReadOptions.__annotations__.keys() if "options" in parameters else set()
    assert set(old.split()) <= parameters.keys() | shared
    placed = [key for key, each in parameters.items() if each.kind == each.POSITIONAL_OR_KEYWORD]
    assert all(now == then for now, then in zip(placed, old.split(), strict=False))


@pytest.mark.parametrize(("command", "old"), NAMES["options"].items())
def test_a_command_keeps_its_options(command, old):
    assert set(old.split()) <= {name for each in main.get_command(None, command).params for name in each.opts}


@pytest.mark.parametrize("reader", NAMES["settings"])
def test_a_reader_keeps_its_settings_and_presets(reader):
    [found] = mrctools.list_readers(reader).readers
    assert set(NAMES["settings"][reader].split()) <= found.settings.keys()
    assert set(NAMES["presets"][reader].split()) <= found.presets.keys()


@pytest.mark.parametrize(
    ("call", "names"),
    [
        (lambda: mrctools.convert(GOLD), "records make_up moved_offsets"),
        (lambda: mrctools.label(EXAMPLES / "cjrc.json"), "records moved"),
        (lambda: mrctools.split(GOLD), "parts"),
        (lambda: mrctools.extract(GOLD), "records lost"),
        (lambda: mrctools.check(GOLD), "passed findings"),
        (lambda: mrctools.stats(GOLD), "files"),
        (lambda: mrctools.score(A, GOLD), "metrics intervals slices seeds signature per_question"),
        (lambda: mrctools.compare(A, B, GOLD), "metrics slices fixed broken"),
        (lambda: mrctools.gate(A, GOLD, min={"f1": 1}), "passed outcomes missing broken"),
    ],
)
def test_a_result_keeps_its_attributes(call, names):
    result = call()
    assert [name for name in [*names.split(), "to_dict", "warnings"] if not hasattr(result, name)] == []


def test_the_parts_of_results_keep_theirs():
    records, _, groups = attrgetter("records", "make_up", "groups")(mrctools.split(GOLD).parts["dev"])
    assert len(records) >= groups > 0
    a, b, difference, _, _ = attrgetter("a", "b", "difference", "interval", "p")(
        mrctools.compare(A, B, GOLD).metrics["f1"]
    )
    assert b - a == pytest.approx(difference)
    assert issubclass(mrctools.InputError, ValueError)
    assert issubclass(mrctools.DataWarning, Warning)


def test_a_labelling_method_of_ones_own():
    def run(records):
        return (replace(record, evidence=[], evidence_source="own") for record in records)

    method = resolve_name("mrctools.prepare.label.Method")("own", run)
    labelled = mrctools.label(EXAMPLES / "cjrc.json", method=method)
    assert {record.evidence_source for record in labelled.records} == {"own"}


def test_fit_is_given_what_the_contract_says():
    class Curious(Yes):
        def fit(self, train, dev, run):
            run.watcher.say("Fitting.")
            run.watcher.advance(1, 2, 0.5)
            run.log({"seed": run.seed})
            assert run.scratch.is_dir()
            assert run.shared.is_dir()
            assert run.score([mrctools.Prediction(record.id, "", []) for record in dev])[run.objective] > 0

    assert check_reader(Curious)["em"] == 20


def test_a_neural_plugin_conforms(quick):
    from neural_plugin import OwnReader

    assert check_reader(OwnReader, quick, loans(20))["joint_f1"] is not None
