import copy

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from mrctools.readers.neural import onednn

pytestmark = pytest.mark.skipif(not onednn.is_available(torch.device("cpu")), reason="needs an x86 build")


def layers(inputs, outputs, bias=True):
    torch.manual_seed(0)
    plain = nn.Sequential(nn.Linear(inputs, outputs, bias))
    return plain, copy.deepcopy(plain)


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("transposed", [True, False])
def test_float32_has_the_outputs_gradients_and_names_of_torchs_layer(bias, transposed):
    plain, ours = layers(256, 192, bias)
    onednn.use_float32(ours)
    inputs = (torch.randn(4, 256, 50).mT if transposed else torch.randn(4, 50, 256)).requires_grad_()
    found = []
    for network in (plain, ours):
        output = network(inputs)
        found.append([output, *torch.autograd.grad(output.sin().sum(), [inputs, *network.parameters()])])
    assert "_LinearFunction" in found[1][0].grad_fn.name()
    torch.testing.assert_close(found[0], found[1], atol=1e-3, rtol=1e-4)
    assert plain.state_dict().keys() == ours.state_dict().keys()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 9), st.integers(8, 70), st.floats(1e-3, 1e3), st.floats(-2, 2), st.booleans())
@torch.no_grad()
def test_int8_is_close_and_the_rest_of_the_batch_changes_nothing(rows, width, scale, shift, bias):
    plain, ours = layers(width, 33, bias)
    onednn.use_int8(ours)
    inputs = (torch.randn(2, rows, width) + shift) * scale
    assert (ours(inputs) - plain(inputs)).abs().max() < 0.05 * scale
    inputs[1] *= 1000
    torch.testing.assert_close(ours(inputs)[0], ours(inputs[0]))


@torch.no_grad()
def test_int8_takes_a_constant_row():
    plain, ours = layers(16, 8)
    onednn.use_int8(ours)
    inputs = torch.tensor([[0.0], [3.0]]).expand(-1, 16)
    torch.testing.assert_close(ours(inputs), plain(inputs), atol=0.05, rtol=0)
