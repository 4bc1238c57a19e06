"""Which examples each optimiser step sees, and at what learning rate. The seed alone decides."""

import math
from collections.abc import Sequence

import numpy as np

from mrctools.readers.neural.settings import LoopSettings

# Sorting this many batches' examples together saves nearly all padding and keeps the order mostly random.
_SORTED_TOGETHER = 32

# The batches of one step, as example numbers.
Step = list[list[int]]


def plan_epoch(
    examples: Sequence[int],
    lengths: Sequence[int],
    settings: LoopSettings,
    seed: Sequence[int],
    processes: int,
) -> list[Step]:
    """Every example once. A step has as many batches for each process, so the last may repeat a few."""
    random = np.random.default_rng(seed)
    order: list[int] = random.permutation(examples).tolist()
    if settings.sort_batches:
        pools = _chunks(order, settings.batch_size * _SORTED_TOGETHER)
        order = [example for pool in pools for example in sorted(pool, key=lengths.__getitem__)]
    batches = _chunks(order, settings.batch_size)
    shuffled: list[int] = random.permutation(len(batches)).tolist()
    shuffled = np.resize(shuffled, math.ceil(len(batches) / processes) * processes).tolist()
    return [[batches[i] for i in step] for step in _chunks(shuffled, settings.accumulate * processes)]


def rate_factor(step: int, total: int, warmup: float) -> float:
    """Linear warm-up and linear decay. `step` counts from 0, and no step is wasted at a rate of 0."""
    rising = int(total * warmup)
    return (step + 1) / (rising + 1) if step < rising else (total - step) / (total - rising)


def _chunks(items: list[int], size: int) -> list[list[int]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
