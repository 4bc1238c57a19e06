"""The FETSF paper's experiment: FETSF, its baselines and its ablations, over seeds, as one table.

The same command goes on with a run that was stopped.

    python benchmarks/fetsf_paper.py data/cail2020/train.json runs/paper --preset paper
"""

import argparse
import sys
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path

from joblib import Parallel, delayed

import mrctools
from mrctools import InputError
from mrctools.files import sha256_of
from mrctools.readers.model_files import read_json, write_json
from mrctools.readers.registry import find_reader
from mrctools.readers.settings import as_dict, build_settings, defaults, from_changes, preset_of
from mrctools.views.leaderboard import leaderboard_table
from mrctools.views.progress import progress_bar
from mrctools.views.table import STYLES, render

SYSTEMS = {
    "baseline": ("baseline", {}),
    "baseline-transformer": ("baseline", {"transformer": True}),
    "fetsf": ("fetsf", {}),
    "no-evidence-attention": ("fetsf", {"evidence_attention": False}),
    "no-feedback": ("fetsf", {"feedback_weight": 0}),
    "no-second-step": ("fetsf", {"second_step": "none"}),
}
MAIN = ("baseline", "fetsf")
# Our additions would be taken for the method's gain.
WITHOUT_ADDITIONS = {
    "review": False,
    "lexical_weight": 0,
    "members": 1,
    "ranked_input": False,
    "similarity_input": False,
}


def with_equal_updates(settings):
    """A second step doubles the updates, so a system without one gets twice the epochs."""
    if settings.get("second_step", "none") != "none":
        return settings
    return settings | {key: 2 * settings[key] for key in ("epochs", "focus_epochs")}


def settings_of(preset, changes, equal_updates=False):
    """Every system's settings in full. A change goes to those readers that have the setting."""
    shared = WITHOUT_ADDITIONS | from_changes(find_reader("fetsf"), changes)
    settings = {}
    for name, (reader_name, own) in SYSTEMS.items():
        reader = find_reader(reader_name)
        known = {key: value for key, value in shared.items() if key in defaults(reader)}
        settings[name] = as_dict(build_settings(reader, preset_of(reader, preset)[1] | known | own))
    return {name: with_equal_updates(own) for name, own in settings.items()} if equal_updates else settings


def begin(data, folder, settings):
    """Split the data once, and refuse to mix the runs of two experiments in one table."""
    plan, path = {"data": sha256_of(data), "settings": settings}, folder / "experiment.json"
    if not path.exists():
        if folder.exists() and {each.name for each in folder.iterdir()} - {"splits"}:
            raise InputError(f"{folder}: holds other files. Choose an empty folder.")
        mrctools.split(data, folder / "splits")
        write_json(path, plan)
    elif read_json(path, dict) != plan:
        raise InputError(f"{folder}: was begun with other data or settings. Choose another folder.")
    return [folder / "splits" / f"{part}.jsonl" for part in ("train", "dev", "test")]


def train_and_predict(name, seed, parts, folder, preset, settings, alone):
    """Only a run that is `alone` shows its progress."""
    train, dev, test = parts
    model = folder / "models" / f"{name}-{seed}"
    with progress_bar(f"{name}, seed {seed}") if alone else nullcontext() as progress:
        if not model.exists():
            options = {"reader": SYSTEMS[name][0], "preset": preset, "settings": settings, "seed": seed}
            mrctools.train(train, dev, model, resume=True, progress=progress, **options)
        mrctools.predict(model, test, predictions_file(folder, name, seed), progress=progress)
    print(f"Finished {name}, seed {seed}.", file=sys.stderr)


def predictions_file(folder, name, seed):
    return folder / f"{name}.seed-{seed}.json"


def experiment(data, folder, preset, settings, seeds, other_seeds, jobs):
    parts = begin(data, folder, settings)
    runs = [
        (name, seed)
        for seed in range(max(seeds, other_seeds))
        for name in SYSTEMS
        if seed < (seeds if name in MAIN else other_seeds)
    ]
    Parallel(jobs)(
        delayed(train_and_predict)(name, seed, parts, folder, preset, settings[name], alone=jobs == 1)
        for name, seed in runs
        if not predictions_file(folder, name, seed).exists()
    )
    files = defaultdict(list)
    for name, seed in runs:
        files[name].append(predictions_file(folder, name, seed))
    return mrctools.leaderboard(files, parts[-1], baseline="baseline")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", help="a labelled file, which is split 6:2:2")
    parser.add_argument("folder", type=Path, help="for the split, the models and the predictions")
    parser.add_argument("--preset", required=True, choices=find_reader("fetsf").presets)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for every system")
    parser.add_argument("--seeds", type=int, default=5, help="of baseline and fetsf")
    parser.add_argument("--other-seeds", type=int, default=3, help="of each other system; 0 leaves them out")
    parser.add_argument("--equal-updates", action="store_true", help="twice the epochs without a second step")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time, to fill a large GPU")
    parser.add_argument("--format", choices=STYLES, default="table")
    given = parser.parse_args(arguments)
    if min(given.seeds, given.jobs) < 1:
        parser.error("--seeds and --jobs must be at least 1")
    try:
        settings = settings_of(given.preset, given.set, given.equal_updates)
        result = experiment(
            given.data, given.folder, given.preset, settings, given.seeds, given.other_seeds, given.jobs
        )
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    print(render([leaderboard_table(result, given.format)], given.format), end="")
    for warning in result.warnings:
        print(f"Warning: {warning}", file=sys.stderr)


if __name__ == "__main__":
    main()
