"""Text files that a data file names. The data may come from anyone, so a name cannot leave its folder."""

import os
import re

from mrctools.errors import InputError
from mrctools.files import decoded, read_bytes
from mrctools.formats.source import MAX_RECORD


def path_inside(folder: str, name: str) -> str | None:
    """None if the name, or a link on the way, leads outside. `folder` must be a real path."""
    path = os.path.realpath(os.path.join(folder, re.sub(r"[\\\0]", "/", name)))
    return path if path.startswith(os.path.join(folder, "")) else None


def attached_text(path: str, name: str, encoding: str | None) -> str:
    content = read_bytes(path)
    if len(content) > MAX_RECORD:
        raise InputError(f"{name!r} has more than 64 MiB, the limit. Divide it.")
    return decoded(content, name, encoding)
