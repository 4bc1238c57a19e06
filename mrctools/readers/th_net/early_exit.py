"""An encoder run in two parts. `output_hidden_states` would run every layer, and save nothing."""

from torch import Tensor

from mrctools.errors import InputError
from mrctools.readers.neural.batches import Batch
from mrctools.readers.neural.encoder import Encoder, inputs_for

# Architectures that are their embeddings and then their layers, with nothing else between or after.
STACKS = {
    "bert": "encoder.layer",
    "distilbert": "transformer.layer",
    "roberta": "encoder.layer",
    "xlm-roberta": "encoder.layer",
}


class EarlyExit:
    def __init__(self, encoder: Encoder, exit_after: int) -> None:
        self.encoder = encoder
        config = encoder.pretrained.config
        if config.model_type not in STACKS:
            raise InputError(
                f"{config.name_or_path}: th-net cannot stop a {config.model_type} encoder half-way. "
                f"Choose one of the kinds {', '.join(STACKS)}."
            )
        layers = list(encoder.pretrained.get_submodule(STACKS[config.model_type]))
        if exit_after >= len(layers):
            raise InputError(
                f"selector_layers={exit_after} leaves none of the encoder's {len(layers)} layers to skip. "
                "Lower it."
            )
        self._lower, self._upper = layers[:exit_after], layers[exit_after:]

    def lower(self, batch: Batch) -> Tensor:
        pretrained = self.encoder.pretrained
        states: Tensor = pretrained.embeddings(**inputs_for(pretrained, batch))
        for layer in self._lower:
            states = layer(states, batch.real[:, None, None])
        return states

    def upper(self, states: Tensor, real: Tensor) -> Tensor:
        for layer in self._upper:
            states = layer(states, real[:, None, None])
        return states
