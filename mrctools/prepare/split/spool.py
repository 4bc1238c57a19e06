"""Encoded records wait on disk until their parts are known, so that the input is read once."""

from collections.abc import Iterable, Iterator, Sequence
from tempfile import TemporaryFile
from typing import IO

import msgspec

from mrctools.prepare.convert import Kind, Lines
from mrctools.prepare.split.stratify import Group

_SMALLEST_FILE = 2**24


class Spool:
    """It is several files, so that the room which each takes can go to the parts as they are written."""

    def __init__(self) -> None:
        # Each file, with the sizes of its records.
        self._files: list[tuple[IO[bytes], list[int]]] = []
        self._size = self._next_file_at = 0
        self.names: list[str] = []
        self.kinds: list[Kind] = []
        self._known: dict[Kind, Kind] = {}

    def add(self, lines: Lines, names: Iterable[str]) -> None:
        if self._size >= self._next_file_at:
            self._files.append((TemporaryFile(buffering=2**18), []))  # noqa: SIM115
            # They grow, so that few are open.
            self._next_file_at += max(_SMALLEST_FILE, self._size // 16)
        file, sizes = self._files[-1]
        self._size += file.write(lines.content)
        sizes += lines.sizes
        self.names += names
        self.kinds += map(self._known.setdefault, lines.kinds, lines.kinds, strict=True)

    def lines(self, groups: Sequence[Group], last_time: bool = False) -> Iterator[tuple[str, bytes]]:
        """Each record's part, and its line with the name of its group."""
        rest = zip(self.names, groups, strict=True)
        for file, sizes in self._files:
            file.seek(0)
            for line, (name, group) in zip(map(file.read, sizes), rest, strict=False):
                if group.name != name:
                    # Quotes inside a JSON string are escaped, so only the field itself can match.
                    line = line.replace(_group_field(name), _group_field(group.name), 1)
                yield str(group.part), line
            if last_time:
                file.close()

    def close(self) -> None:
        for file, _ in self._files:
            file.close()


def _group_field(name: str) -> bytes:
    return b'"group":' + msgspec.json.encode(name)
