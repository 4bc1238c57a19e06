"""Running a network over many items, in batches of like length."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import torch

from mrctools.readers.neural import hardware
from mrctools.readers.neural.settings import Precision


class Inference:
    """`read` takes a batch of items, and gives one result for each."""

    def __init__(self, network: torch.nn.Module, batch_size: int, precision: Precision) -> None:
        self.network = network
        self.batch_size = batch_size
        self.precision = precision

    def results[T, R](
        self, read: Callable[[list[T]], Iterable[R]], items: Sequence[T], length: Callable[[T], int]
    ) -> list[R]:
        """In the items' order."""
        found = dict(self.stream(read, items, length))
        return [found[number] for number in range(len(items))]

    def stream[T, R](
        self, read: Callable[[list[T]], Iterable[R]], items: Sequence[T], length: Callable[[T], int]
    ) -> Iterator[tuple[int, R]]:
        """Each item's number and result, from the shortest to the longest."""
        device = next(self.network.eval().parameters()).device
        order = sorted(range(len(items)), key=lambda number: length(items[number]))
        for start in range(0, len(order), self.batch_size):
            numbers = order[start : start + self.batch_size]
            with torch.no_grad(), hardware.autocast(self.precision, device):
                results = list(read([items[number] for number in numbers]))
            yield from zip(numbers, results, strict=True)
