"""A model folder's manifest: which reader it is for, and what it was trained on."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from mrctools import __version__
from mrctools.errors import InputError
from mrctools.files import read_text, sha256_of
from mrctools.readers.base import Metrics
from mrctools.readers.model_files import read_json
from mrctools.schema import Record
from mrctools.training.calibration import Calibration

# In version 1, two readers saved settings that they did not use, and no model had a calibration.
MODEL_VERSION = 2
MANIFEST = "manifest.json"
LOG = "metrics.jsonl"


class DataFingerprint(Struct):
    """`sha256` is that of the records as we read them, and `files` has that of each file."""

    questions: int
    sha256: str
    files: dict[str, str]

    @classmethod
    def of(cls, records: Sequence[Record], paths: Iterable[str | os.PathLike[str]]) -> DataFingerprint:
        digest = hashlib.sha256()
        for record in records:
            digest.update(msgspec.json.encode(record))
        files = {os.fspath(path): sha256_of(path) for path in paths if os.path.isfile(path)}
        return cls(len(records), digest.hexdigest(), files)


class ModelManifest(Struct, kw_only=True):
    model_version: int = MODEL_VERSION
    mrctools: str = __version__
    # The name of an installed reader, never a path to code.
    reader: str
    preset: str | None
    settings: dict[str, Any]
    seed: int
    train: DataFingerprint
    dev: DataFingerprint
    dev_overlap: int = 0
    objective: str = ""
    dev_scores: Metrics = {}
    # Null if the reader gives no confidence.
    calibration: Calibration | None = None
    # Those of the whole run, and the languages of the training data.
    seeds: list[int] = []
    languages: list[str] = []
    # The usual length of the training passages, in characters.
    passage_length: int = 0
    # The SHA-256 of each file that the reader saved.
    hashes: dict[str, str] = {}


class _Versioned(Struct):
    model_version: int


def model_version(folder: Path) -> int | None:
    """None unless this is a model's folder: a split has a manifest too."""
    try:
        return msgspec.json.decode(read_text(folder / MANIFEST), type=_Versioned).model_version
    except InputError, msgspec.DecodeError:
        return None


def read_manifest(folder: Path) -> ModelManifest:
    if (version := model_version(folder) or 0) > MODEL_VERSION:
        raise InputError(
            f"{folder}: is a model of version {version}, and mrctools {__version__} reads up to "
            f"{MODEL_VERSION}. Upgrade mrctools."
        )
    return read_json(folder / MANIFEST, ModelManifest)


def hashes_of(folder: Path) -> dict[str, str]:
    """Of every file in a model's folder but the manifest and the log."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name: sha256_of(folder / name) for name in names if name not in (MANIFEST, LOG)}


def verify(folder: Path, manifest: ModelManifest) -> None:
    """Wrong weights of the right shape would load, and predict nonsense."""
    for name, digest in manifest.hashes.items():
        if not (folder / name).is_file() or sha256_of(folder / name) != digest:
            raise InputError(
                f"{folder / name}: is missing, or is not the file that was saved. Copy the whole model again."
            )


def seed_name(seed: int) -> str:
    return f"seed-{seed}"


def models_in(folder: Path) -> list[Path]:
    """The folder if it is a model, or else the models of its seeds."""
    if model_version(folder) is not None:
        return [folder]
    seeds = [path for path in folder.glob("seed-*") if path.name.removeprefix("seed-").isdecimal()]
    return sorted(seeds, key=lambda path: (len(path.name), path.name))
