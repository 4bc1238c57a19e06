"""A second core for work on data that is already in memory.

Starting a worker and copying the gold to it would take longer than scoring does, so the process is forked.
Where that is not safe, or fails, the work is simply done here, with the same result.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

import msgspec

T = TypeVar("T")
Item = TypeVar("Item")

# Set in a child, and in a parent while its child works: a third process would only slow both down.
_is_sharing = False


def _can_fork() -> bool:
    """Only on Linux, with a core to spare, and with no other thread, whose locks a child would inherit."""
    with suppress(OSError, AttributeError):
        return (
            not _is_sharing and len(os.sched_getaffinity(0)) > 1 and len(os.listdir("/proc/self/task")) == 1
        )
    return False


class Background(Generic[T]):
    """Starts `work`, which must change nothing, if `pays`. Its result must be of the msgspec type `kind`."""

    def __init__(self, work: Callable[[], T], kind: Any, pays: bool = True) -> None:
        self._work, self._kind, self._child = work, kind, 0
        with suppress(OSError):
            if pays and _can_fork():
                self._fork()

    def _fork(self) -> None:
        global _is_sharing
        self._pipe, writing = os.pipe()
        self._child = os.fork()
        _is_sharing = True
        if self._child:
            self._parent = os.getpid()
            os.close(writing)
            return
        try:
            os.close(self._pipe)
            with open(writing, "wb") as file:
                file.write(msgspec.msgpack.encode(self._work()))
        finally:
            # A fault is left for the parent to meet, when it finds no result and does the work itself.
            os._exit(0)

    def result(self) -> T:
        if self._child:
            with open(self._pipe, "rb", closefd=False) as file:
                content = file.read()
            self._end()
            with suppress(msgspec.DecodeError):
                result: T = msgspec.msgpack.decode(content, type=self._kind)
                return result
        return self._work()

    def _end(self) -> None:
        global _is_sharing
        child, self._child, _is_sharing = self._child, 0, False
        with suppress(OSError):
            os.close(self._pipe)
            os.kill(child, 9)
            os.waitpid(child, 0)

    def __del__(self) -> None:
        if self._child and self._parent == os.getpid():
            self._end()


def map_halves(work: Callable[[Item], T], items: Sequence[Item], kind: Any, pays: bool) -> list[T]:
    """`work` on each item, in order, with the later half of them on another core."""
    middle = len(items) // 2
    later = Background(lambda: list(map(work, items[middle:])), list[kind], pays and middle > 0)
    return list(map(work, items[:middle])) + later.result()
