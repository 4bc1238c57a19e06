"""Further cores for work on data that is already in memory, or mapped into it.

Starting a worker and copying the data to it would take longer than the work does, so the process is forked.
Where that is not safe, or fails, the work is simply done here, with the same result.
"""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any
lazy import fcntl

import msgspec

# More workers than this would only wait for the process that takes their results.
_MOST_WORKERS = 4
_PIPE_SIZE = 2**20
_is_worker = False


def usable_cores() -> int:
    """1, unless this is Linux and there is no other thread, whose locks a child would inherit."""
    with suppress(OSError, AttributeError):
        if not _is_worker and len(os.listdir("/proc/self/task")) == 1:
            return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)
    return 1


class _Worker[Item, T]:
    """Does `work` on each item in a child process, if `forks`. Take the results in the items' order."""

    def __init__(self, work: Callable[[Item], T], items: Sequence[Item], kind: Any, forks: bool) -> None:
        self._work, self._kind, self._child = work, kind, 0
        with suppress(OSError):
            if forks:
                self._fork(items)

    def _fork(self, items: Sequence[Item]) -> None:
        global _is_worker
        reading, writing = os.pipe()
        self._pipe, self._parent = open(reading, "rb"), os.getpid()  # noqa: SIM115
        with open(writing, "wb") as pipe:
            with suppress(OSError):  # With room for a whole result, the child goes on to the next.
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
            self._child = os.fork()
            if self._child:
                return
            try:
                _is_worker = True
                self._pipe.close()
                for item in items:
                    content = msgspec.msgpack.encode(self._work(item))
                    pipe.writelines((len(content).to_bytes(8), content))
                    pipe.flush()
            finally:
                # A fault is left for the parent to meet, when it finds no result and does the work itself.
                os._exit(0)

    def result(self, item: Item) -> T:
        if self._child:
            with suppress(msgspec.DecodeError):
                content = self._pipe.read(int.from_bytes(self._pipe.read(8)))
                result: T = msgspec.msgpack.decode(content, type=self._kind)
                return result
            self.end()
        return self._work(item)

    def end(self) -> None:
        child, self._child = self._child, 0
        if child and self._parent == os.getpid():
            self._pipe.close()
            with suppress(OSError):
                os.kill(child, 9)
                os.waitpid(child, 0)

    __del__ = end


class Background[T]:
    """Starts `work`, which must change nothing, if `pays`. Its result must be of the msgspec type `kind`."""

    def __init__(self, work: Callable[[], T], kind: Any, pays: bool = True) -> None:
        self._worker = _Worker(lambda _: work(), [None], kind, pays and usable_cores() > 1)

    @cached_property
    def result(self) -> T:
        result = self._worker.result(None)
        self.cancel()
        return result

    def cancel(self) -> None:
        """Frees the other core. If the result is asked for after all, the work is done here."""
        self._worker.end()


def map_halves[Item, T](work: Callable[[Item], T], items: Sequence[Item], kind: Any, pays: bool) -> list[T]:
    """`work` on each item, in order, with the later half of them on another core."""
    middle = len(items) // 2
    later = Background(lambda: list(map(work, items[middle:])), list[kind], pays and middle > 0)
    return list(map(work, items[:middle])) + later.result


def map_streaming[Item, T](work: Callable[[Item], T], items: Sequence[Item], kind: Any) -> Generator[T]:
    """`work` on each item, in order, on all the cores. Only a few results wait in memory at a time."""
    count = usable_cores()
    workers = [_Worker(work, items[number::count], kind, count > 1) for number in range(count)]
    try:
        for position, item in enumerate(items):
            yield workers[position % count].result(item)
    finally:
        for worker in workers:
            worker.end()
