"""The device and the precision."""

import os

import torch

from mrctools.errors import InputError
from mrctools.readers.neural.settings import Precision


def default_device() -> torch.device:
    """The one that MRCTOOLS_DEVICE names, or else the accelerator if there is one."""
    found = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    names = ["cpu"]
    if found:
        names += [found.type, *(f"{found.type}:{n}" for n in range(torch.accelerator.device_count()))]
    name = os.environ.get("MRCTOOLS_DEVICE") or (found.type if found else "cpu")
    if name not in names:
        raise InputError(
            f"MRCTOOLS_DEVICE is {name!r}, and torch finds no such device. Choose from: {', '.join(names)}."
        )
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in it. Processors with AMX have the AVX-512 instructions too."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def precision_on(device: torch.device, asked: Precision) -> Precision:
    """Emulated, bfloat16 is tens of times slower than float32."""
    if asked != "auto":
        return asked
    return "bfloat16" if has_bfloat16(device) else "float32"


def autocast(precision: Precision, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision_on(device, precision) == "bfloat16")
