"""Files in as UTF-8 bytes, and files out whole or not at all."""

import io
import json
import mmap
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, cast
lazy import gzip
lazy import hashlib
lazy import zlib
lazy from shutil import copyfileobj
lazy from tempfile import TemporaryFile

import msgspec
lazy from charset_normalizer import from_bytes

from mrctools.errors import InputError

Path = str | os.PathLike[str]
Buffer = bytes | mmap.mmap

MAX_UNPACKED = 2 * 2**30
_BLOCK = 2**24
_BUFFER = 2**20


def read_bytes(path: Path) -> Buffer:
    """A file's content, unpacked if it is gzip. A plain file is mapped, so what is skipped is not copied."""
    try:
        with open(path, "rb") as file:
            mappable = os.path.isfile(path) and os.path.getsize(path)
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mappable else file.read()
    except OSError as error:
        raise InputError(f"{os.fspath(path)}: cannot read it: {error.strerror}. Check the path.") from None
    return _unpack(content, os.fspath(path)) if content[:2] == b"\x1f\x8b" else content


class Content(msgspec.Struct):
    """A file that has been read already, as a pipe can be only once."""

    path: str
    data: Buffer

    @property
    def name(self) -> str:
        return name_of(self.path)


def read_content(path: Path) -> Content:
    return Content(os.fspath(path), read_bytes(path))


def name_of(path: Path) -> str:
    """A path as text that can be written anywhere, even if its bytes are not UTF-8."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def _unpack(packed: Buffer, name: str) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
            # Measure before keeping anything, so that a refusal costs no memory.
            while file.read(_BLOCK):
                if file.tell() > MAX_UNPACKED:
                    raise InputError(f"{name}: unpacks to more than 2 GiB, the limit. Unpack it first.")
            size = file.tell()
            file.seek(0)
            return file.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: the gzip data is damaged ({error}). Get the file again.") from None


def as_utf8(content: Buffer, name: str, encoding: str | None = None) -> Buffer:
    """The content as UTF-8 with no byte-order mark. `encoding` names that of files that are not Unicode."""
    codec = json.detect_encoding(content[:4])
    if codec == "utf-8" and encoding is None:
        return content
    # A GBK gold file is scored against UTF-8 predictions, which GBK would decode to nonsense in silence.
    with suppress(UnicodeError):
        return str(content, codec).encode()
    if encoding is None:
        raise not_utf8(name)
    try:
        return str(content, encoding).removeprefix("\ufeff").encode()
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{name}: cannot read it as {encoding} ({error}). Check --encoding.") from None


def decoded(content: Buffer, name: str, encoding: str | None = None) -> str:
    """A CSV or a text file, which Excel and Notepad on Chinese Windows save as GBK."""
    content = as_utf8(content, name, encoding)
    with suppress(UnicodeDecodeError):
        return str(content, "utf-8")
    # By default a judgment full of ×× counts as noise. Without a Chinese word, noise means Latin-1.
    noise = 1.0 if re.search(rb"[\x80-\xff]{6}", content) else 0.2
    if match := from_bytes(content[:], threshold=noise, cp_isolation=["utf_8", "utf_16", "gb18030"]).best():
        return str(match)
    raise InputError(f"{name}: is not UTF-8, UTF-16 or GBK text. Name its encoding with --encoding.")


def not_utf8(name: str) -> InputError:
    return InputError(f"{name}: is not UTF-8 text. If it was saved as GBK, add --encoding gb18030.")


def read_text(path: Path) -> str:
    """A small text file, such as settings."""
    try:
        return str(as_utf8(read_bytes(path), os.fspath(path)), "utf-8")
    except UnicodeDecodeError:
        raise InputError(f"{os.fspath(path)}: is not UTF-8 text. Save it as UTF-8.") from None


def sha256_of(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pretty_json(value: object) -> bytes:
    try:
        compact = msgspec.json.encode(value)
    except UnicodeEncodeError:  # A file's name that is not UTF-8.
        compact = json.dumps(msgspec.to_builtins(value), ensure_ascii=False).encode(errors="replace")
    text = msgspec.json.format(compact, indent=2) + b"\n"
    # JSON lets these control characters stand as they are, and a terminal obeys them.
    return re.sub(rb"\x7f|\xc2[\x80-\x9f]", lambda found: b"\\u%04x" % found[0][-1], text)


def refuse_overwrite(output: Path, inputs: Iterable[object]) -> None:
    """Raise if `output` is one of the inputs, by whatever name, or a file in a folder that is one."""
    place = os.path.realpath(output)
    for given in inputs if os.path.isfile(output) else ():
        if not isinstance(given, str | os.PathLike):
            continue
        with suppress(OSError):
            if os.path.samefile(output, given):
                raise InputError(f"{os.fspath(output)}: is also an input. Write to another name.")
        if os.path.isdir(given) and place.startswith(os.path.join(os.path.realpath(given), "")):
            raise InputError(
                f"{os.fspath(output)}: exists in {os.fspath(given)}, which is an input. Write elsewhere."
            )


def is_standard_output(path: Path) -> bool:
    """By any of its names, or by that of the file which it is redirected to."""
    with suppress(OSError):
        return os.fspath(path) == "-" or (
            os.path.samestat(os.stat(path), os.fstat(1)) and not os.path.samefile(path, os.devnull)
        )
    return False


def is_stream(path: Path) -> bool:
    """Whether it can only be written to, and not replaced: a device, a pipe or an open descriptor."""
    is_descriptor = re.fullmatch(r"/dev/(?:std(?:out|err)|fd/\d+)|/proc/\w+/fd/\d+", os.fspath(path))
    return (
        bool(is_descriptor) or is_standard_output(path) or (os.path.exists(path) and not os.path.isfile(path))
    )


@contextmanager
def atomic(path: Path, append: bool = False) -> Iterator[IO[bytes]]:
    """How every output is written: whole or not at all. A name that ends in .gz is compressed.

    A file is replaced, unless `append` is set. `-` is standard output, and a stream keeps what it holds.
    """
    name = os.fspath(path)
    try:
        with ExitStack() as stack:
            file = stack.enter_context(_appending(name) if append or is_stream(name) else _replacing(name))
            if name.endswith(".gz"):
                file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{name}: cannot write it: {error.strerror}. Choose another place.") from None


@contextmanager
def _appending(name: str) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        if is_standard_output(name):
            sys.stdout.flush()
            target: IO[bytes] = sys.stdout.buffer
        else:
            if not os.path.exists(name):
                os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
            target = stack.enter_context(open(name, "ab"))
        spool = stack.enter_context(TemporaryFile(buffering=_BUFFER))
        yield spool
        spool.seek(0)
        copyfileobj(spool, target)
        target.flush()


@contextmanager
def _replacing(name: str) -> Iterator[IO[bytes]]:
    target = os.path.realpath(name)
    folder = os.path.dirname(target)
    partial, is_new_folder = (
        os.path.join(folder, f".mrctools-{os.urandom(6).hex()}.part"),
        not os.path.exists(folder),
    )
    try:
        if is_new_folder:
            os.makedirs(folder, exist_ok=True)
        with open(partial, "wb", buffering=_BUFFER) as file:
            if os.path.isfile(target):
                os.chmod(partial, os.stat(target).st_mode)
            yield file
        os.replace(partial, target)
    finally:
        with suppress(OSError):
            os.remove(partial)
            if is_new_folder:
                os.rmdir(folder)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as file:
        file.write(content)
