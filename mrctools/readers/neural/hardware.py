"""The device, the processes and the precision."""

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs

from mrctools.readers.neural.settings import LoopSettings


def accelerator() -> Accelerator:
    return Accelerator(
        # CPU processes are joined only if Accelerate is told that they are on the CPU.
        cpu=not torch.accelerator.is_available(),
        # Left to `autocast`, because Accelerate fixes its precision once for the whole process.
        mixed_precision="no",
        # A stage may leave parts of the network out.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in it. Processors with AMX have the AVX-512 instructions too."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def precision(settings: LoopSettings, device: torch.device) -> str:
    """Emulated, bfloat16 is tens of times slower than float32."""
    if settings.precision != "auto":
        return settings.precision
    return "bfloat16" if has_bfloat16(device) else "float32"


def autocast(settings: LoopSettings, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision(settings, device) == "bfloat16")


def describe(settings: LoopSettings) -> str:
    """Where and how a run computes, such as `on cpu in 2 processes, in float32`."""
    place = accelerator()
    processes = f" in {place.num_processes} processes" * (place.num_processes > 1)
    return f"on {place.device.type}{processes}, in {precision(settings, place.device)}"
