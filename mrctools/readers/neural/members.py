"""Several networks on one frozen encoder. They start from different weights, and answer together."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from mrctools.readers.neural.batches import Batch
from mrctools.readers.neural.network import ExtractiveNetwork, Logits, Network


class Members(Network):
    def __init__(self, networks: Sequence[ExtractiveNetwork]) -> None:
        super().__init__()
        self.networks = list(networks)
        self.members = nn.ModuleList(networks)
        self.stages = networks[0].stages
        # Only the first holds the encoder's weights, or each would save a copy.
        for network in networks[1:]:
            network.encoder.pretrained = None

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return self.networks[0].pretrained_parameters()

    def forward(self, batch: Batch, stage: int, carried: Any) -> tuple[Tensor, Any]:
        """Each has a loss of its own. Trained through their mean, they would make up for each other."""
        given = carried or [None] * len(self.networks)
        losses, kept = zip(
            *(network(batch, stage, own) for network, own in zip(self.networks, given, strict=True)),
            strict=True,
        )
        return torch.stack(losses).mean(), kept

    def read(self, batch: Batch) -> Logits:
        readings = [network.read(batch) for network in self.networks]

        def mean(parts: list[Tensor]) -> Tensor:
            """The logarithm of the mean probability."""
            return torch.stack(parts).float().log_softmax(-1).logsumexp(0) - math.log(len(parts))

        def mean_logit(parts: list[Tensor]) -> Tensor:
            return torch.stack(parts).float().mean(0)

        return Logits(
            mean([each.kinds for each in readings]),
            mean([each.start for each in readings]),
            mean([each.end for each in readings]),
            mean_logit([each.evidence for each in readings]),
            mean_logit([each.evidence if each.aside is None else each.aside for each in readings]),
        )
