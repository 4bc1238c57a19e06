import math

import pytest
import torch
from torch.nn import functional

from mrctools.readers.fetsf.settings import FetsfSettings
from mrctools.readers.neural.batches import IGNORE
from mrctools.readers.neural.layers import BiLSTM, TransformerLayer, max_pool, pool_sentences
from mrctools.readers.neural.network import evidence_loss

REAL = torch.tensor([[True] * 5, [True] * 3 + [False] * 2])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def layer():
    return TransformerLayer(16, 2, FetsfSettings(dropout=0)).double()


def test_weights_multiply_attention_on_the_key_axis_and_are_divided_out(layer):
    states, logits = torch.randn(2, 5, 16).double(), torch.randn(2, 5).double().requires_grad_()
    query, key, value = layer._split(states)
    products = (query @ key.mT / math.sqrt(8)).softmax(-1) * (logits.sigmoid() * REAL)[:, None, None]
    obvious = layer._finish(states, products / products.sum(-1, keepdim=True) @ value)
    fast = layer(states, REAL, functional.logsigmoid(logits))
    assert torch.allclose(fast, obvious)
    assert not torch.allclose(fast, layer(states, REAL))
    gradients = [torch.autograd.grad(each[..., 0].sum(), logits)[0] for each in (fast, obvious)]
    assert torch.allclose(*gradients)


def test_the_layer_gives_the_same_when_predicting(layer):
    given = (torch.randn(2, 5, 16).double(), REAL, -torch.rand(2, 5).double())
    in_training = layer(*given)
    with torch.no_grad():
        assert torch.allclose(layer.eval()(*given), in_training)


def test_attention_is_taken_before_dropout_and_with_its_gradient():
    _, attention = TransformerLayer(16, 2, FetsfSettings(dropout=0.5)).with_attention(
        torch.randn(2, 5, 16), REAL
    )
    assert torch.allclose(attention.sum(-1), torch.ones(2, 2, 5))
    assert attention.requires_grad


def test_pooling_keeps_negative_features():
    states = -torch.arange(1.0, 5).view(1, 4, 1)
    assert max_pool(states, torch.tensor([[False, True, True, False]])).item() == -2
    assert pool_sentences(states, torch.tensor([[-1, 0, 0, 1]]), 3).flatten().tolist() == [-2, -4, 0]


def test_the_evidence_loss_is_a_mean_over_known_sentences():
    loss = evidence_loss(torch.tensor([[0.0, 0, 50]]), torch.tensor([[1, 0, IGNORE]]))
    assert loss.item() == pytest.approx(math.log(2))


def test_the_lstm_is_not_disturbed_by_padding():
    lstm, states = BiLSTM(4, 6, 0), torch.randn(2, 5, 4)
    assert torch.allclose(lstm(states, REAL)[1, :3], lstm(states[1:, :3], REAL[1:, :3])[0], atol=1e-6)
