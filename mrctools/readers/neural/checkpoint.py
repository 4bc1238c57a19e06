"""Weights, and a run's state between steps, as safetensors files: torch's own format is a pickle."""

import os
from collections import defaultdict
from pathlib import Path

import msgspec
import safetensors
import torch
from msgspec import Struct
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from mrctools.errors import InputError

Weights = dict[str, Tensor]


class Position(Struct):
    step: int = 0
    processes: int = 1
    best_dev_score: float | None = None
    best_step: int = 0
    # The losses of the steps since the last line of the log.
    losses: list[float] = []


def save_weights(network: nn.Module, path: Path) -> None:
    # Copies, since safetensors refuses tensors that share memory, as an LSTM's do under cuDNN.
    save_file(
        {name: each.to("cpu", copy=True).contiguous() for name, each in network.state_dict().items()}, path
    )


def load_weights(network: nn.Module, path: Path) -> None:
    try:
        network.load_state_dict(load_file(path))
    except OSError, RuntimeError, safetensors.SafetensorError:
        raise InputError(
            f"{path}: is missing, damaged or another model's. Copy the whole model again."
        ) from None


def learned_weights(network: nn.Module) -> Weights:
    """A copy of what training changes."""
    return {
        name: parameter.detach().to("cpu", copy=True)
        for name, parameter in network.named_parameters()
        if parameter.requires_grad
    }


def save_checkpoint(
    path: Path, position: Position, network: nn.Module, optimizer: torch.optim.Optimizer, best: Weights
) -> None:
    parts = {"now": learned_weights(network), "best": best}
    parts |= {str(number): state for number, state in optimizer.state_dict()["state"].items()}
    tensors = {f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()}
    partial = path.with_suffix(".part")
    try:
        save_file(tensors, partial, {"position": msgspec.json.encode(position).decode()})
    except safetensors.SafetensorError as error:
        raise InputError(f"{path}: cannot write it ({error}). Make room, then add --resume.") from None
    os.replace(partial, path)


def load_checkpoint(
    path: Path, network: nn.Module, optimizer: torch.optim.Optimizer
) -> tuple[Position, Weights]:
    """Restores the network and the optimiser, and returns the position and the best weights so far."""
    parts: dict[str, Weights] = defaultdict(dict)
    try:
        with safetensors.safe_open(path, "pt") as file:
            position = msgspec.json.decode(file.metadata()["position"], type=Position)
            for key in file.keys():  # noqa: SIM118
                part, name = key.split("/")
                parts[part][name] = file.get_tensor(key).clone()
        network.load_state_dict(parts.pop("now"), strict=False)
    except safetensors.SafetensorError, KeyError, ValueError, RuntimeError:
        raise InputError(f"{path}: is damaged or is another model's. Start again with --overwrite.") from None
    best = parts.pop("best", {})
    optimizer.load_state_dict(
        optimizer.state_dict() | {"state": {int(n): state for n, state in parts.items()}}
    )
    return position, best
