"""A gate's settings, from arguments and from pyproject.toml, checked before anything is scored."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any
lazy import tomllib

import msgspec
from msgspec import Struct

from mrctools.errors import InputError, suggest
from mrctools.files import Path, read_text
from mrctools.scoring.metrics import METRICS

# `{"f1": 70}`, or texts such as `f1=70`.
Limits = Mapping[str, float] | Iterable[str]
_TABLE = "tool.mrctools.gate"


class Condition(Struct, frozen=True):
    """`kind` is `min`, `max` or `max-drop`. `slice` is empty, a value, or `name=value`."""

    kind: str
    slice: str
    metric: str
    limit: float

    @property
    def target(self) -> str:
        return f"{self.slice}:{self.metric}" if self.slice else self.metric

    def __str__(self) -> str:
        return f"--{self.kind} {self.target}={self.limit:g}"


class Settings(Struct, kw_only=True, rename="kebab"):
    """The table `[tool.mrctools.gate]`."""

    min: dict[str, float] = {}
    max: dict[str, float] = {}
    max_drop: dict[str, float] = {}
    baseline: str | None = None
    allow_missing: int = 0
    significant: bool = False
    confidence: float = 95
    rules: str | None = None
    clean: bool = False
    id_field: str | None = None
    answer_field: str | None = None
    evidence_field: str | None = None
    gold_field: str | None = None
    answer_pattern: str | None = None


def nearest_settings() -> str | None:
    """The closest pyproject.toml, in this folder or above it, that has settings for the gate."""
    folder = os.getcwd()
    while not (os.path.isfile(path := os.path.join(folder, "pyproject.toml")) and _gate_table(path)):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return path


def _gate_table(path: Path) -> dict[str, Any]:
    name = os.fspath(path)
    try:
        tools = msgspec.convert(tomllib.loads(read_text(path)).get("tool", {}), dict[str, dict[str, Any]])
        tables = msgspec.convert(tools.get("mrctools", {}), dict[str, dict[str, Any]])
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name}: is not valid TOML ({error}). Correct it there.") from None
    except msgspec.ValidationError:
        raise InputError(f"{name}: has settings outside a tool's table. Put ours in [{_TABLE}].") from None
    near_misses = [
        f"{tool}.gate"
        for tool in tools
        if tool != "mrctools" and "mrc" in tool.lower() and "gate" in tools[tool]
    ]
    for table in near_misses + [f"mrctools.{key}" for key in tables if key != "gate"]:
        raise InputError(f"{name}: [tool.{table}] is not read. Did you mean [{_TABLE}]?")
    return tables.get("gate", {})


def read_settings(path: Path) -> Settings:
    name, table, known = os.fspath(path), _gate_table(path), Settings.__struct_encode_fields__
    if not table:
        raise InputError(f"{name}: has no settings in [{_TABLE}]. Add them, or drop --config.")
    for key in sorted(table.keys() - set(known)):
        raise InputError(f"{name}: [{_TABLE}] has no setting {key!r}. {suggest(key, known)}")
    try:
        settings = msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: [{_TABLE}]: {error}. Write conditions as min = {{f1 = 70}}.") from None
    if settings.baseline:
        settings.baseline = os.path.join(os.path.dirname(name), settings.baseline)
    return settings


def conditions_of(kind: str, given: Limits, saved: Mapping[str, float]) -> list[Condition]:
    """The saved conditions and the given ones. A given one replaces a saved one on the same target."""
    texts = [given] if isinstance(given, str) else given
    pairs = (
        list(texts.items()) if isinstance(texts, Mapping) else [text.rpartition("=")[::2] for text in texts]
    )
    own = [_condition(kind, target, limit) for target, limit in pairs]
    kept = [_condition(kind, target, limit) for target, limit in saved.items()]
    return [condition for condition in kept if condition.target not in {c.target for c in own}] + own


def _condition(kind: str, target: str, written: object) -> Condition:
    slice, _, metric = re.sub("：(?=[^：:]*$)", ":", target.strip()).rpartition(":")
    shown = f"--{kind} {target}={written}" if target else f"--{kind} {written}"
    try:
        limit = float(str(written))
    except ValueError:
        limit = None
    if limit is None or not metric:
        raise InputError(
            f"{shown}: is not a condition. Write METRIC=NUMBER, as in f1=70 or domain=criminal:f1=70."
        )
    if not 0 <= limit <= 100:
        raise InputError(f"{shown}: the limit must be a number on the scale of the scores, 0 to 100.")
    if kind == "min" and 0 < limit < 1:
        raise InputError(
            f"{shown}: scores run from 0 to 100, so nearly anything would pass. "
            f"Write {metric}={100 * limit:g}."
        )
    known = METRICS.get(metric.strip())
    if kind in ("min", "max") and known and (kind == "max") != known.lower_is_better:
        better, other = ("higher", "min") if kind == "max" else ("lower", "max")
        raise InputError(f"{shown}: {better} is better for {metric}. Use --{other}.")
    return Condition(kind, slice.strip(), metric.strip(), limit)
