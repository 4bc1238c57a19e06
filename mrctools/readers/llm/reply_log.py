"""The replies as the server sent them, kept as they arrive so that none is paid for twice."""

import os
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import IO

import msgspec

from mrctools.errors import InputError
from mrctools.files import is_stream
from mrctools.readers.llm.outcomes import RequestOutcome


class _LogLine(RequestOutcome):
    id: str
    request_hash: str


_OPENING = b'{"status":'


def request_hash(*parts: object) -> str:
    """Give it all that could change the reply."""
    return sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]


def log_path(output: Path | None) -> Path | None:
    return None if output is None or is_stream(output) else Path(f"{output}.replies.jsonl")


class ReplyLog:
    """JSON Lines that are only ever added to. With no path, it keeps nothing."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._file: IO[bytes] | None = None

    def read(self, wanted: Container[str]) -> dict[str, RequestOutcome]:
        """The latest outcome of each wanted request."""
        if self.path is None or not self.path.exists():
            return {}
        kept: dict[str, RequestOutcome] = {}
        decoder = msgspec.json.Decoder(_LogLine)
        with self._errors_told(), open(self.path, "rb") as file:
            if not _OPENING.startswith(file.read(len(_OPENING)).rstrip()):
                raise InputError(f"{self.path}: is not a file of replies. Move it, or name another output.")
            file.seek(0)
            for text in file:
                # A line that a kill or a full disk left unfinished costs only its own request.
                with suppress(msgspec.DecodeError, UnicodeError):
                    if (line := decoder.decode(text)).request_hash in wanted:
                        kept[line.request_hash] = line
        return kept

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Opens the file before any request, so that a place that cannot be written costs nothing."""
        if self.path is None:
            yield
            return
        try:
            with self._errors_told(), _opened(self.path) as file:
                _drop_unfinished_line(file)
                self._file = file
                yield
        finally:
            self._file = None
            with suppress(OSError):
                if self.path.stat().st_size == 0:
                    self.path.unlink()

    def add(self, id: str, request_hash: str, outcome: RequestOutcome) -> None:
        if self._file:
            self._file.write(
                msgspec.json.encode(_LogLine(outcome.status, outcome.body, id, request_hash)) + b"\n"
            )
            self._file.flush()

    @contextmanager
    def _errors_told(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.path}: cannot keep the replies there: {error.strerror}.") from None


def _opened(path: Path) -> IO[bytes]:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Private, since a model's reasoning may quote a whole judgment.
    return open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600))


def _drop_unfinished_line(file: IO[bytes]) -> None:
    file.seek(0)
    finished = sum(len(line) for line in file if line.endswith(b"\n"))
    if finished < file.tell():
        file.truncate(finished)
