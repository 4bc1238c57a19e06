"""The fields that a layout does not account for, and whether they could hold an answer."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import chain
from typing import Any

Values = dict[str, Any]

# Metadata that is harmless while it looks like metadata. docs/runs.md lists these.
_LABELS = {"model", "model_name", "dataset", "split", "run_id", "finish_reason"}
_COUNTS = {
    *("seed", "temperature", "top_p", "max_tokens", "latency", "latency_ms"),
    *("prompt_tokens", "completion_tokens", "total_tokens"),
}
_TIMES = {"timestamp", "created", "created_at"}
_DEEPEST = 8
_SHOWN = 12
_is_number = re.compile(r"-?\d{1,15}(?:\.\d+)?(?:e-?\d+)?").fullmatch
_is_time = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?(?:[T ][\d:.+Z-]+)?|[\d.]{9,}").fullmatch


def fields_in(
    rows: Mapping[str, Any], known: Sequence[str], prefix: str = ""
) -> Iterator[tuple[str, Values]]:
    """Each path that no pattern of `known` covers, with its values by the rows' keys."""
    patterns = [pattern for pattern in known if "*" in pattern]
    columns: dict[str, Values] = {
        name: {}
        for name in dict.fromkeys(chain.from_iterable(rows.values()))
        if prefix + name not in known and not any(fnmatchcase(prefix + name, each) for each in patterns)
    }
    for key, row in rows.items() if columns else ():
        for name in filter(columns.__contains__, row):
            columns[name][key] = row[name]
    for name, values in columns.items():
        path = prefix + name
        filled = {key: value for key, value in values.items() if value is not None}
        deeper = filled and path.count(".") < _DEEPEST
        if deeper and all(isinstance(value, dict) and value for value in filled.values()):
            if filled[next(iter(filled))].keys() != {"title", "sentences"}:  # Hugging Face's context.
                yield from fields_in(filled, known, f"{path}.")
                continue
        elif deeper and all(isinstance(v, list) and v and isinstance(v[0], dict) for v in filled.values()):
            firsts = {key: value[0] for key, value in filled.items()}
            # A list of objects is shown by its first, which is all that a known path into it reads.
            if any(pattern.startswith(f"{path}.0.") for pattern in known) or not known:
                yield from fields_in(firsts, known, f"{path}.0.")
                continue
        yield path, values


def is_harmless(path: str, values: Values, from_sheet: bool) -> bool:
    """Whether a field cannot hold an answer, whatever the gold is."""
    name = path.rpartition(".")[2].strip().lower()
    filled = [value for value in values.values() if value is not None and value != ""]
    if name in _LABELS:
        texts = set(map(str, filled))
        return len(texts) <= max(len(values) // 5, 3 if name == "finish_reason" else 1)
    if name in _TIMES:
        return all(_is_time(str(value)) for value in filled)
    if name in _COUNTS or path.startswith("usage."):
        return all(_is_number(str(value)) for value in filled)
    if from_sheet and all(map(_is_number, filled)):
        filled = [int(text) if text.isdecimal() else float(text) for text in filled]
    return _are_measurements([n for v in filled for n in (v if isinstance(v, list) and v else [v])])


def _are_measurements(values: Sequence[Any]) -> bool:
    """Fractional numbers, such as scores and times. A whole number alone could be a year or an amount."""
    floats = [value for value in values if type(value) is float]
    if not floats or not all(
        type(value) is float or (type(value) is int and value in (0, 1)) for value in values
    ):
        return False
    return any(not value.is_integer() for value in floats) or set(floats) <= {0.0, 1.0, 100.0}


def listing(fields: Iterable[tuple[str, Values]]) -> str:
    """Each field with a sample of its values."""
    samples = [f"{path} ({_sample(values)})" for path, values in fields]
    return ", ".join(samples[:_SHOWN]) + (f" and {len(samples) - _SHOWN} more" if samples[_SHOWN:] else "")


def _sample(values: Values) -> str:
    value = next(filter(None, values.values()), next(iter(values.values()), None))
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 32 else text[:31] + "…"
