"""A network's saved weights."""

from pathlib import Path

import safetensors
from safetensors.torch import load_model
from torch import nn

from mrctools.errors import InputError

WEIGHTS = "weights.safetensors"


def load_weights(network: nn.Module, path: Path) -> None:
    try:
        load_model(network, path)
    except (OSError, RuntimeError, safetensors.SafetensorError):
        raise InputError(
            f"{path}: is missing, damaged or another model's. Copy the whole model again."
        ) from None
