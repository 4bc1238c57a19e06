"""The two small attentions that several papers' models are built from."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mrctools.readers.neural.layers import masked


def weighted_mean(scores: Tensor, states: Tensor, keep: Tensor) -> Tensor:
    """Σ_t softmax_t(scores) states_t, over the places to keep: [B,T] or [B,M,T], with [B,T,d]."""
    weights = masked(scores.float(), keep).softmax(-1) * keep
    return weights @ states if weights.ndim == states.ndim else (weights[:, None] @ states)[:, 0]


class AttentionPool(nn.Module):
    """pool(X) = Σ_t softmax_t(w·X_t) X_t. With `hidden`, the score is v·tanh(W X_t)."""

    def __init__(self, width: int, hidden: int | None = None) -> None:
        super().__init__()
        inner = [nn.Linear(width, hidden), nn.Tanh()] if hidden else []
        self.score = nn.Sequential(*inner, nn.Linear(hidden or width, 1, bias=False))

    def forward(self, states: Tensor, keep: Tensor) -> Tensor:
        """[B,T,d] to [B,d]; or to [B,M,d], if `keep` is [B,M,T]. Nothing to keep gives 0."""
        scores = self.score(states)[..., 0]
        return weighted_mean(scores[:, None] if keep.ndim == 3 else scores, states, keep)


class Attention(nn.Module):
    """Scaled dot-product attention with learned projections."""

    def __init__(self, width: int, heads: int = 1) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))

    def forward(self, asking: Tensor, states: Tensor, keep: Tensor | None = None) -> Tensor:
        """[B,M,d] attends to the places to `keep` [B,T] of `states` [B,T,d]."""
        query, key, value = (
            each.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for each in (self.query(asking), self.key(states), self.value(states))
        )
        mask = None if keep is None else keep[:, None, None]
        mixed = functional.scaled_dot_product_attention(query, key, value, attn_mask=mask)
        attended: Tensor = self.output(mixed.transpose(1, 2).flatten(2))
        return attended


def pool_segments(scores: Tensor, states: Tensor, segment: Tensor, count: int) -> Tensor:
    """[T,d] to [count,d]: each segment's mean, weighted by a softmax over its own places; 0 if it has none.

    `scores` is [T,g]. Each of the g columns is a distribution of its own, for d/g of the features.
    """
    scores = scores.float()
    slots = segment[:, None].expand_as(scores)
    zeros = scores.new_zeros(count, scores.shape[1])
    peaks = zeros.scatter_reduce(0, slots, scores.detach(), "amax", include_self=False)
    weights = (scores - peaks[segment]).exp()
    weights = weights / zeros.index_add(0, segment, weights).index_select(0, segment)
    weighted = (weights[..., None] * torch.unflatten(states, 1, (scores.shape[1], -1))).flatten(1)
    return weighted.new_zeros(count, states.shape[1]).index_add(0, segment, weighted)
