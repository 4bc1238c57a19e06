"""Linear layers through oneDNN on x86. In float32 torch uses MKL, which runs at half the speed on AMD.

The operators are those that torch.compile uses. The public way, `to_mkldnn`, copies every input and output.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

# Without VNNI, two products are added in 16 bits. Weights of 7 bits keep that exact on every processor.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT = 255
# In multiplications. Below it, oneDNN takes longer to set up for each new shape than it saves.
_SMALLEST_PRODUCT = 2**23


def is_available(device: torch.device) -> bool:
    """Only x86 builds have MKL."""
    both = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    return device.type == "cpu" and bool(both)


def use_float32(network: nn.Module) -> None:
    """Changes a network that runs on the CPU. It keeps its weights, under the same names."""
    _replace_linear(network, Float32Linear)


def use_int8(network: nn.Module) -> None:
    """The same, for weights that will not change again."""
    _replace_linear(network, Int8Linear)


def _replace_linear(network: nn.Module, make: Callable[[nn.Linear], nn.Module]) -> None:
    for name, module in list(network.named_modules()):
        if type(module) in (nn.Linear, Float32Linear):
            assert isinstance(module, nn.Linear)
            network.set_submodule(name, make(module))


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    output: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return output


class _LinearFunction(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        # Given gaps between the rows, oneDNN takes a kernel that is a hundred times slower.
        inputs = inputs.contiguous()
        context.save_for_backward(inputs, weight)
        return _linear(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = context.saved_tensors
        of_inputs, of_weight, of_bias = context.needs_input_grad
        rows = gradient.reshape(-1, gradient.shape[-1]).contiguous()
        return (
            _linear(rows, weight.T.contiguous()).view(inputs.shape) if of_inputs else None,
            _linear(rows.T.contiguous(), inputs.view(len(rows), -1).T) if of_weight else None,
            rows.sum(0) if of_bias else None,
        )


class Float32Linear(nn.Linear):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__(linear.in_features, linear.out_features, device="meta")
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.numel() * self.out_features < _SMALLEST_PRODUCT:
            return super().forward(inputs)
        output: Tensor = _LinearFunction.apply(inputs, self.weight, self.bias)
        return output


class Int8Linear(nn.Module):
    """Each token has a range of its own, so the rest of its batch changes nothing."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        weight = linear.weight.detach()
        self.scales = weight.abs().amax(1).clamp(min=1e-12) / _LARGEST_WEIGHT
        whole = (weight / self.scales[:, None]).round().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(whole, None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.sums = whole.sum(1) * self.scales
        self.offsets = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        low, high = rows.amin(1, keepdim=True), rows.amax(1, keepdim=True)
        step = (high - low).clamp(min=1e-6) / _LARGEST_INPUT
        # The cast rounds down, and the half makes that the nearest.
        whole = (rows - (low - step / 2)).div_(step).to(torch.uint8)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 0, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        torch.addcmul(self.offsets, product, step, out=product).addcmul_(low, self.sums)
        return product.view(*inputs.shape[:-1], -1)
