"""Training in several processes. Prediction uses none of this, so it works beside a caller's Accelerator."""

from collections.abc import Callable
from typing import TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import gather_object

from mrctools.readers.neural.hardware import precision_on
from mrctools.readers.neural.settings import Precision

T = TypeVar("T")
R = TypeVar("R")


def accelerator() -> Accelerator:
    return Accelerator(
        # CPU processes are joined only if Accelerate is told that they are on the CPU.
        cpu=not torch.accelerator.is_available(),
        # Left to `autocast`, because Accelerate fixes its precision once for the whole process.
        mixed_precision="no",
        # A stage may leave parts of the network out.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )


def describe(precision: Precision) -> str:
    """Where and how a run computes, such as `on cpu in 2 processes, in float32`."""
    place = accelerator()
    processes = f" in {place.num_processes} processes" * (place.num_processes > 1)
    return f"on {place.device.type}{processes}, in {precision_on(place.device, precision)}"


def map_distributed(work: Callable[[list[T]], list[R]], items: list[T]) -> list[R]:
    """Each process works on its share. Every process gets all the results, in the items' order."""
    with accelerator().split_between_processes(items) as own:
        results: list[R] = gather_object(work(own))
    return results
