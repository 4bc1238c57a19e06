"""A baseline saved by `score --json`."""

from collections.abc import Mapping
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

from mrctools.errors import InputError
from mrctools.files import Content, as_utf8
from mrctools.scoring.metrics import Metric
from mrctools.scoring.score import VERSION, Score
from mrctools.scoring.sentence_numbers import hash_without_lines

# The version of saved scores in which the rules of --clean last changed.
_CLEAN_SINCE = 2

Metrics = dict[str, Annotated[float, Meta(ge=0, le=100.000001)] | None]


class SavedSlice(Struct):
    questions: int
    metrics: Metrics


class Saved(Struct):
    rules: str
    metrics: Metrics
    slices: dict[str, dict[str, SavedSlice]]
    gold_hash: str
    evidence_hash: str | None
    flags: list[str]
    missing: int
    missing_evidence: int
    version: int = 1
    failed: int = 0
    name: str = ""


def read_saved(given: object) -> Saved | None:
    """None if `given` is not a saved score, and so is taken for predictions."""
    if isinstance(given, Content):
        name = given.name
        content = as_utf8(given.data, name) if given.data[:2] != b"PK" else b""
    elif isinstance(given, Score) or (isinstance(given, Mapping) and "metrics" in given):
        name = "the baseline"
        content = msgspec.json.encode(given.to_dict() if isinstance(given, Score) else given)
    else:
        return None
    try:
        fields = msgspec.json.decode(content, type=dict[str, Raw])
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
        if content.find(b'"gold_hash"') < 0:
            return None
        raise InputError(
            f"{name}: is damaged, or holds NaN. Save it again with `mrctools score --json`."
        ) from None
    if not {"metrics", "rules"} <= fields.keys():
        return None
    try:
        if (version := msgspec.json.decode(fields.get("version", b"0"), type=int)) > VERSION:
            raise InputError(
                f"{name}: is a score of version {version}, and this mrctools reads {VERSION}. "
                "Upgrade mrctools."
            )
        return msgspec.structs.replace(msgspec.json.decode(content, type=Saved), name=name)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{name}: is not a whole saved score ({error}). Save it again with `mrctools score --json`."
        ) from None


def require_comparable(saved: Saved, score: Score, metric: Metric) -> None:
    if saved.version < metric.since:
        raise InputError(
            f"{saved.name}: was saved by an earlier mrctools, in which {metric.name} had another meaning, or "
            "none. Give the baseline's predictions instead, or score them again."
        )
    if saved.version < _CLEAN_SINCE and "clean" in saved.flags:
        raise InputError(
            f"{saved.name}: was saved by an earlier mrctools with --clean, whose rules have changed since. "
            "Give the baseline's predictions instead, or score them again."
        )
    same_gold = saved.gold_hash == score.gold.hash
    is_renumbered = not same_gold and saved.gold_hash == hash_without_lines(score.gold)
    if is_renumbered and metric.uses_evidence:
        raise InputError(
            f"{saved.name}: was saved when a line break in a table ended no sentence, so its {metric.name} "
            "counts other sentences. Predict and score the baseline again, or add --from table-v1."
        )
    differences = {
        f"by the {saved.rules} rules, not {score.rules}": saved.rules != score.rules,
        f"with {_flags(saved.flags)}, and this run has {_flags(score.flags)}": saved.flags != score.flags,
        f"on other gold (hash {saved.gold_hash[:8]}, not {score.gold.hash[:8]})": not (
            same_gold or is_renumbered
        ),
        "with other evidence labels, or none": metric.uses_evidence
        and saved.evidence_hash != score.evidence_hash,
    }
    for how, differs in differences.items():
        if differs:
            raise InputError(
                f"{saved.name}: was scored {how}. Give the baseline's predictions instead, which are "
                f"compared on the questions that they cover; or score them again on {score.gold.name}."
            )


def _flags(flags: list[str]) -> str:
    return " ".join(f"--{flag}" for flag in flags) or "no flags"
