"""Lists and objects that stand in a cell as JSON, Python or NumPy printed them."""

import json
import re
import warnings
from contextlib import suppress
from typing import Any
lazy from ast import literal_eval

import msgspec

# Python's parser takes about a hundred times the text's size in memory.
_LONGEST_PYTHON = 1_000_000
# An open quote runs to the end, or each quote after it would be searched from again.
_STRING = r"""'(?:[^'\\]|\\.?)*+'?|"(?:[^"\\]|\\.?)*+"?"""
_NUMPY = re.compile(
    rf"""(?P<text>{_STRING})(?P<gap>\s*+(?=['"]))?|np\.\w{{1,9}}\((?P<scalar>{_STRING}|-?\d++)\)?"""
    r"|array\(|(?<=\])(?:,\s*+dtype=[^)]{1,20})?\)",
    re.DOTALL,
)
_is_printed = re.compile(r"""(?s)\[\s*+\]|[\[{][\[{\s]*+(?:np\.str_\()?["'].*[\]}]""").fullmatch


def looks_printed(text: str) -> bool:
    """Whether it is an empty list, or opens as a list or an object of texts does. `[1]` may be a note."""
    return bool(_is_printed(text.strip()))


def unprinted(text: str) -> Any:
    """The list or the object that was printed as this text; or else the text itself."""
    plain = text.strip()
    if plain[:1] + plain[-1:] not in ("[]", "{}"):
        return text
    with suppress(ValueError, msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(plain)
    if len(plain) > _LONGEST_PYTHON:
        return text
    faults = (ValueError, msgspec.DecodeError, SyntaxError, TypeError, RecursionError, MemoryError)
    with suppress(*faults), warnings.catch_warnings(action="ignore"):
        # It builds plain values, and runs nothing.
        return msgspec.json.decode(json.dumps(literal_eval(_NUMPY.sub(_as_python, plain))))
    return text


def _as_python(found: re.Match[str]) -> str:
    """NumPy prints ['a' 'b'], which Python would read as ['ab']. Nothing prints ['a''b'], so that fails."""
    if found["gap"] is None:
        return found["text"] or found["scalar"] or ""
    return found["text"] + ("," if found["gap"] else "?")
