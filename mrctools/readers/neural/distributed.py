"""Training in several processes. It makes no `Accelerator`, which would clash with a caller's own."""

from collections.abc import Callable

import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from torch.nn.parallel import DistributedDataParallel

from mrctools.readers.neural.hardware import default_device, precision_on
from mrctools.readers.neural.settings import Precision


def processes() -> PartialState:
    # CPU processes are joined only if Accelerate is told that they are on the CPU.
    return PartialState(cpu=default_device().type == "cpu")


def device() -> torch.device:
    """A launcher gives each of its processes one."""
    return processes().device if processes().num_processes > 1 else default_device()


def synchronised(network: torch.nn.Module) -> torch.nn.Module:
    """The network, with its gradients averaged over the processes."""
    if processes().num_processes == 1:
        return network
    # A stage may leave parts of the network out.
    return DistributedDataParallel(network, find_unused_parameters=True)


def describe(precision: Precision) -> str:
    """Where and how a run computes, such as `on cpu in 2 processes, in float32`."""
    count = processes().num_processes
    place = f"{device().type} in {count} processes" if count > 1 else device()
    return f"on {place}, in {precision_on(device(), precision)}"


def map_distributed[T, R](work: Callable[[list[T]], list[R]], items: list[T]) -> list[R]:
    """Each process works on its share. Every process gets all the results, in the items' order."""
    with processes().split_between_processes(items) as own:
        results: list[R] = gather_object(work(own))
    return results
