"""Linear layers through oneDNN. In float32 torch uses MKL, which runs at half the speed on AMD."""

import torch


class OneDnnLinear(torch.nn.Module):
    """For inference only."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        # The operator that torch.compile uses. The public way, `to_mkldnn`, copies every input and output.
        output: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs, self.weight, self.bias, "none", [], ""
        )
        return output


def use_onednn(network: torch.nn.Module) -> None:
    """Changes a network that runs on the CPU, if torch has both libraries."""
    if not (torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()):  # type: ignore[no-untyped-call]
        return
    for name, module in list(network.named_modules()):
        if type(module) is torch.nn.Linear:
            network.set_submodule(name, OneDnnLinear(module))
