"""Work on a list, shared among the processes."""

from collections.abc import Callable
from typing import TypeVar

from accelerate.utils import gather_object

from mrctools.readers.neural import hardware

T = TypeVar("T")
R = TypeVar("R")


def shared_out(work: Callable[[list[T]], list[R]], items: list[T]) -> list[R]:
    """Every process gets all the results, in the items' order."""
    with hardware.accelerator().split_between_processes(items) as own:
        results: list[R] = gather_object(work(own))
    return results
