"""Which files are which system, on which data: from the command line, or from a TOML file."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any
lazy import tomllib

import msgspec
from msgspec import Struct

from mrctools.errors import InputError, suggest
from mrctools.files import Path, name_of, read_text

_EXTENSION = re.compile(r"(?:\.(?:jsonl?|csv|xlsx|parquet|txt))?(?:\.gz)?\Z", re.IGNORECASE)
# A dot or a dash is often part of a name, as in gpt-3.5.
_PIECE = re.compile(r"([/_]|(?<!\d)\.|\.(?!\d))")


def systems_of(given: Mapping[str, Any] | Sequence[Path] | Path) -> dict[str, Any]:
    """From `NAME=FILE` and plain paths. One name on several files is its seeds."""
    if isinstance(given, Mapping):
        return dict(given)
    arguments = [given] if isinstance(given, str | os.PathLike) else list(given)
    if not all(isinstance(argument, str | os.PathLike) for argument in arguments):
        raise InputError('Predictions in memory need names. Give a dict, such as {"ours": predictions}.')
    pairs = [_split(os.fspath(argument)) for argument in arguments]
    bare = [path for name, path in pairs if name is None]
    names = dict(zip(bare, _distinct_parts(bare), strict=True))
    taken = [*names.values(), *{name for name, _ in pairs if name}]
    if len(names) < len(bare) or len(set(taken)) < len(taken):
        raise InputError("Two systems would have one name. Give each file once, or name it: NAME=FILE.")
    systems: dict[str, list[str]] = {}
    for name, path in pairs:
        systems.setdefault(name or names[path], []).extend(_expanded(path) if name else [path])
    return systems


def _split(argument: str) -> tuple[str | None, str]:
    """A file may have `=` in its own name, as lr=0.1/pred.json has."""
    name, equals, path = argument.partition("=")
    return (name_of(name), path) if name and equals and not os.path.exists(argument) else (None, argument)


def _expanded(path: str) -> list[str]:
    """A shell expands neither `~` nor `*` after NAME=."""
    path = os.path.expanduser(path)
    return [path] if os.path.exists(path) else sorted(glob.glob(path)) or [path]


def _distinct_parts(paths: Sequence[str]) -> list[str]:
    whole = [_EXTENSION.sub("", name_of(os.path.abspath(path)).replace(os.sep, "/"), 1) for path in paths]
    stems = [path.rpartition("/")[2] for path in whole]
    if len(paths) < 2:
        return stems
    pieces = [_PIECE.split(path) for path in (stems if len(set(stems)) == len(stems) else whole)]
    shortest = min(map(len, pieces))
    start = min(_shared(pieces), shortest - 1) // 2 * 2
    end = min(_shared([each[::-1] for each in pieces]), shortest - start - 1) // 2 * 2
    if start and any(each[start].isdecimal() for each in pieces):
        start -= 2  # model_6 says more than 6.
    return ["".join(each[start : len(each) - end]) for each in pieces]


def _shared(pieces: Sequence[list[str]]) -> int:
    """How many pieces at the start they all have in common."""
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*pieces, strict=False))))


class DataSetEntry(Struct, kw_only=True, rename="kebab", forbid_unknown_fields=True):
    """A table `[datasets.NAME]`."""

    gold: str | None = None
    metrics: list[str] = []
    rules: str | None = None
    clean: bool | None = None
    only_predicted: bool | None = None
    id_field: str | None = None
    answer_field: str | None = None
    evidence_field: str | None = None
    gold_field: str | None = None
    answer_pattern: str | None = None


class LeaderboardConfig(Struct, forbid_unknown_fields=True):
    datasets: dict[str, DataSetEntry]
    # By system and data set: a file, or its seeds.
    systems: dict[str, dict[str, str | list[str]]]
    baseline: str | None = None

    def files_of(self, dataset: str) -> dict[str, list[str]]:
        return {
            system: [files] if isinstance(files := cells[dataset], str) else files
            for system, cells in self.systems.items()
            if cells.get(dataset)
        }


def read_config(path: Path) -> LeaderboardConfig:
    """Paths in it are relative to the file."""
    name, folder = name_of(path), os.path.dirname(path)
    try:
        config = msgspec.convert(tomllib.loads(read_text(path)), LeaderboardConfig)
    except (tomllib.TOMLDecodeError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(
            f'{name}: {error}. Write [datasets.NAME] with gold = "FILE", and [systems.NAME] with a line '
            'DATASET = "FILE" for each data set. Put a name that has a dot in quotes.'
        ) from None
    for system, cells in config.systems.items():
        for dataset in cells.keys() - config.datasets.keys():
            raise InputError(
                f"{name}: {system} has a file for {dataset!r}, which is no data set. "
                f"{suggest(dataset, config.datasets)}"
            )
    for dataset, entry in config.datasets.items():
        if not (files := config.files_of(dataset)):
            raise InputError(f"{name}: no system has a file for {dataset}. Add one, or remove the data set.")
        entry.gold = entry.gold and os.path.join(folder, os.path.expanduser(entry.gold))
        for system, paths in files.items():
            joined = (os.path.join(folder, os.path.expanduser(each)) for each in paths)
            config.systems[system][dataset] = [found for each in joined for found in _expanded(each)]
    if not config.datasets:
        raise InputError(f"{name}: has no data set. Add a table [datasets.NAME].")
    return config
