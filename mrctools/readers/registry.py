"""The readers that are installed. Ours register through the same entry points as a plugin's."""

from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from inspect import getdoc
from typing import Any, Literal

import msgspec
from msgspec import Struct

from mrctools.errors import InputError, choose
from mrctools.readers.base import Reader, is_trainable
from mrctools.readers.settings import defaults

GROUP = "mrctools.readers"
DEFAULT = "fetsf"


class ReaderInfo(Struct):
    name: str
    package: str
    status: Literal["ready", "not installed", "broken"] = "ready"
    description: str = ""
    trainable: bool | None = None
    problem: str | None = None
    # The command that brings what it lacks.
    install: str | None = None
    settings: dict[str, Any] = {}
    presets: dict[str, dict[str, Any]] = {}


class ReaderList(Struct):
    readers: list[ReaderInfo]

    @property
    def warnings(self) -> list[str]:
        """One for each broken reader, and one for all those that the same install would make ready."""
        waiting: dict[str, list[str]] = {}
        for entry in self.readers:
            if entry.install:
                waiting.setdefault(entry.install, []).append(entry.name)
        return [
            *(entry.problem for entry in self.readers if entry.problem and not entry.install),
            *(f"To use {', '.join(names)}, run: {install}" for install, names in waiting.items()),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {"default": DEFAULT, "readers": msgspec.to_builtins(self.readers), "warnings": self.warnings}


def list_readers(name: str | None = None) -> ReaderList:
    """Every installed reader, or the one named, with its settings and whatever keeps it from working."""
    owners = _owners()
    if name is not None:
        return ReaderList([_inspect(choose("reader", name, owners))[0]])
    entries = []
    for point in _points():
        if _package(point) == (owner := _package(owners[point.name])):
            entries.append(_inspect(point)[0])
        else:
            problem = f"The reader {point.name} of {_package(point)} is hidden by that of {owner}. Rename it."
            entries.append(ReaderInfo(point.name, _package(point), "broken", problem=problem))
    return ReaderList(entries)


def find_reader(name: str) -> type[Reader]:
    """Only the named reader is imported, so no other can get in its way."""
    entry, reader = _inspect(choose("reader", name, _owners()))
    if reader is None:
        raise InputError(entry.problem)
    return reader


def _package(point: EntryPoint) -> str:
    return point.dist.name if point.dist else ""


def _points() -> list[EntryPoint]:
    """By name, and ours first, so that a plugin cannot stand in for a built-in reader."""
    return sorted(entry_points(group=GROUP), key=lambda p: (p.name, _package(p) != "mrctools", _package(p)))


def _owners() -> dict[str, EntryPoint]:
    owners: dict[str, EntryPoint] = {}
    for point in _points():
        owners.setdefault(point.name, point)
    return owners


def _inspect(point: EntryPoint) -> tuple[ReaderInfo, type[Reader] | None]:
    entry = ReaderInfo(point.name, _package(point))
    try:
        reader = point.load()
        check_shape(reader)
        entry.description = (getdoc(reader) or "").partition("\n")[0]
        entry.trainable = is_trainable(reader)
        entry.settings, entry.presets = defaults(reader), msgspec.to_builtins(getattr(reader, "presets", {}))
        missing = [module for module in getattr(reader, "requires", ()) if find_spec(module) is None]
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        entry.status = "broken"
        entry.problem = f"The reader {entry.name} is broken ({cause}). Repair or uninstall {entry.package}."
        return entry, None
    if missing:
        entry.status = "not installed"
        entry.install = f'pip install "{getattr(reader, "extra", missing[0])}"'
        entry.problem = f"The reader {entry.name} needs {', '.join(missing)}. Run: {entry.install}"
        return entry, None
    return entry, reader


def check_shape(reader: object) -> None:
    """Raise TypeError unless this is a class with what a reader must have."""
    if not isinstance(reader, type):
        raise TypeError("a reader is a class, and this is not one")
    needed = ["Settings", "predict"]
    if hasattr(reader, "save") or hasattr(reader, "load"):
        needed += ["fit", "save", "load"]
    if missing := [name for name in needed if not hasattr(reader, name)]:
        raise TypeError(f"{reader.__name__} has no {', '.join(missing)}")
