"""A pretrained encoder as a layer. The modules beside this one load it, and prepare what it reads."""

import inspect
import math
from typing import Any

from torch import Tensor, nn

from mrctools.readers.neural.batches import Batch
from mrctools.readers.neural.encoder.matcher import Matcher
from mrctools.readers.neural.settings import EncoderSettings

_HEAD_SIZE = 64


def inputs_for(pretrained: Any, batch: Batch) -> dict[str, Tensor]:
    """The tokens, and what else this model tells the question from the context by."""
    taken = inspect.signature(pretrained.forward).parameters
    inputs = {"input_ids": batch.ids}
    if "token_type_ids" in taken and getattr(pretrained.config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = batch.types
    if "global_attention_mask" in taken:
        # A Longformer's tokens see only their neighbours and the global ones: the first, and the question's.
        inputs["global_attention_mask"] = batch.question.long()
        inputs["global_attention_mask"][:, 0] = 1
    return inputs


class Encoder(nn.Module):
    """A batch to H [B,L,width]."""

    def __init__(
        self, pretrained: Any, settings: EncoderSettings, answer_head: nn.Module | None = None
    ) -> None:
        super().__init__()
        self.pretrained = pretrained
        # A question-answering checkpoint's own head, and its logits [B,L,2] for the batch last read.
        self.answer_head = answer_head
        self.answer_logits: Tensor | None = None
        self.width: int = settings.matcher_width or pretrained.config.hidden_size
        self.heads: int = (
            self.width // math.gcd(self.width, _HEAD_SIZE)
            if settings.matcher_width
            else pretrained.config.num_attention_heads
        )
        given = pretrained.requires_grad_(not settings.frozen).config.hidden_size
        self.dropout = nn.Dropout1d(settings.dropout)
        self.narrow = nn.Linear(given, self.width) if settings.matcher_width else nn.Identity()
        self.matcher = Matcher(settings) if settings.matcher_width else None

    def forward(self, batch: Batch) -> Tensor:
        states = batch.frozen
        if states is None:
            states = self.pretrained(**inputs_for(self.pretrained, batch), attention_mask=batch.real)[0]
        if self.answer_head is not None:
            self.answer_logits = self.answer_head(states)
        if batch.frozen is not None:
            states = self.dropout(states.mT).mT
        encoded: Tensor = states if self.matcher is None else self.matcher(self.narrow(states), batch)
        return encoded
