"""Layers and poolings that ignore padding."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from mrctools.readers.neural.hardware import has_bfloat16
from mrctools.readers.neural.settings import NeuralSettings

# Stands for minus infinity: it vanishes in a softmax, yet a row of nothing else gives no NaN.
MASKED = -1e9


def masked(scores: Tensor, keep: Tensor) -> Tensor:
    return scores.masked_fill(~keep, MASKED)


def max_pool(states: Tensor, keep: Tensor) -> Tensor:
    """[B,L,d] to [B,d], over the tokens to keep; 0 where there are none."""
    return masked(states, keep[..., None]).max(1).values * keep.any(1, keepdim=True)


def pool_sentences(states: Tensor, sentence: Tensor, count: int, how: str = "amax") -> Tensor:
    """[B,L,d] to [B,count,d], over each sentence's tokens; 0 for a padded sentence."""
    slots = (sentence + 1)[..., None].expand_as(states)
    pooled = states.new_zeros(len(states), count + 1, states.shape[-1])
    return pooled.scatter_reduce(1, slots, states, how, include_self=False)[:, 1:]


def spread(values: Tensor, sentence: Tensor) -> Tensor:
    """[B,n,d] to [B,L,d]: each token gets its sentence's values, or 0 if it has no sentence."""
    slots = (sentence + 1)[..., None].expand(-1, -1, values.shape[-1])
    return functional.pad(values, (0, 0, 1, 0)).gather(1, slots)


class BiLSTM(nn.Module):
    """Reads each row backwards from its own end, so padding changes nothing. Packing is slow on a CPU."""

    def __init__(self, inputs: int, outputs: int, dropout: float) -> None:
        super().__init__()
        # Dropout1d drops whole features, the same ones at every position.
        self.dropout = nn.Dropout1d(dropout)
        self.rightward = nn.LSTM(inputs, outputs // 2, batch_first=True)
        self.leftward = nn.LSTM(inputs, outputs // 2, batch_first=True)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        rows, length = real.shape
        mirror = (real.sum(1, keepdim=True) - 1 - torch.arange(length, device=real.device)) % length
        mirror = (mirror + torch.arange(rows, device=real.device)[:, None] * length).flatten()

        def reverse(tensor: Tensor) -> Tensor:
            return tensor.flatten(0, 1).index_select(0, mirror).view(rows, length, -1)

        # oneDNN has no bfloat16 LSTM on processors that only emulate the type, and cuDNN's gives float16.
        device = states.device
        native = device.type == "cpu" and has_bfloat16(device)
        with torch.autocast(device.type, enabled=torch.is_autocast_enabled(device.type) and native):
            states = self.dropout(states.float().transpose(1, 2)).transpose(1, 2)
            return torch.cat([self.rightward(states)[0], reverse(self.leftward(reverse(states))[0])], -1)


class TransformerLayer(nn.Module):
    """A post-norm layer. torch's own hides its attention, and its fast path makes NaN of a soft mask."""

    def __init__(self, width: int, heads: int, settings: NeuralSettings) -> None:
        super().__init__()
        self.heads = heads
        self.attention_dropout = settings.dropout if settings.attention_dropout else 0.0
        inner = settings.feed_forward * width
        self.project = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(nn.Linear(width, inner), nn.GELU(), nn.Linear(inner, width))
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, states: Tensor, real: Tensor, log_weights: Tensor | None = None) -> Tensor:
        """With `log_weights` [B,L], attention to key t is multiplied by w_t and renormalised.

        That equals softmax(QKᵀ/√d + log w).
        """
        query, key, value = self._split(states)
        size = query.shape[-1]
        if log_weights is not None:
            # log w rides in an extra feature of the keys, against a 1 in the queries: as a mask that needs
            # a gradient, it would rule out the fused kernels. They want sizes that are multiples of 8.
            bias = (log_weights * math.sqrt(size)).to(key.dtype)[:, None, :, None]
            key = torch.cat([key, functional.pad(bias, (0, 7)).expand(-1, self.heads, -1, -1)], -1)
            query, value = functional.pad(query, (0, 8), value=1.0), functional.pad(value, (0, 8))
        mixed = functional.scaled_dot_product_attention(
            query,
            key,
            value,
            attn_mask=real[:, None, None],
            dropout_p=self.attention_dropout * self.training,
            scale=size**-0.5,
        )
        return self._finish(states, mixed[..., :size])

    def with_attention(self, states: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """The new states, and the attention [B,heads,L,L] as it was before dropout."""
        query, key, value = self._split(states)
        attention = masked(query @ key.mT / math.sqrt(query.shape[-1]), real[:, None, None]).softmax(-1)
        mixed = functional.dropout(attention, self.attention_dropout, self.training) @ value
        return self._finish(states, mixed), attention

    def _split(self, states: Tensor) -> tuple[Tensor, ...]:
        parts: Tensor = self.project(states).unflatten(-1, (3, self.heads, -1))
        return parts.permute(2, 0, 3, 1, 4).unbind()  # each [B,heads,L,d/heads]

    def _finish(self, states: Tensor, mixed: Tensor) -> Tensor:
        states = self.norms[0](states + self.dropout(self.output(mixed.transpose(1, 2).flatten(2))))
        finished: Tensor = self.norms[1](states + self.dropout(self.feed_forward(states)))
        return finished


def transformer(count: int, width: int, heads: int, settings: NeuralSettings) -> nn.ModuleList:
    return nn.ModuleList(TransformerLayer(width, heads, settings) for _ in range(count))


class SentenceTransformer(nn.Module):
    """Transformer layers over sentence vectors, with learned positions."""

    def __init__(self, width: int, heads: int, settings: NeuralSettings) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.randn(settings.max_length, width) * 0.02)
        self.layers = transformer(settings.sentence_layers, width, heads, settings)

    def forward(self, sentences: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """S′ [B,n,d], and the last layer's attention [B,heads,n,n]."""
        sentences = sentences + self.positions[: sentences.shape[1]]
        for layer in self.layers:
            assert isinstance(layer, TransformerLayer)
            sentences, attention = layer.with_attention(sentences, real)
        return sentences, attention
