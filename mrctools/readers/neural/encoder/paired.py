"""The states of a frozen encoder that was fine-tuned on pairs of texts, and so reads each window whole."""

from typing import Any

import numpy as np

from mrctools.readers.decoding import Array
from mrctools.readers.neural.encoder import inputs_for
from mrctools.readers.neural.encoder.frozen import FrozenStates
from mrctools.readers.neural.encoder.windows import Window, Windower, token_rows
from mrctools.readers.neural.settings import EncoderSettings


class PairedStates(FrozenStates):
    """Here a text is all the tokens of one window."""

    def __init__(self, pretrained: Any, windower: Windower, settings: EncoderSettings) -> None:
        super().__init__(pretrained, windower.tokenizer, settings)
        self.windower = windower
        self.piece = settings.max_length
        labels = {str(label).lower() for label in (pretrained.config.id2label or {}).values()}
        self.premise_first = "entailment" in labels

    @property
    def _layout(self) -> str:
        return super()._layout + " premise first" * self.premise_first

    def _read_pieces(self, pieces: list[Array]) -> list[Array]:
        orders = [self._order(tokens) for tokens in pieces]
        windows = [self._window(tokens[order]) for tokens, order in zip(pieces, orders, strict=True)]
        batch = self.windower.collate(windows, self.pretrained.device)
        table = self._encode(**inputs_for(self.pretrained, batch), attention_mask=batch.real)
        return [row[np.argsort(order)] for row, order in zip(table, orders, strict=True)]

    def _window(self, tokens: Array) -> Window:
        rows = token_rows(tokens["id"])
        rows["type"], rows["question"] = tokens["type"], tokens["question"]
        if self.premise_first:
            second = len(rows) - rows["question"].sum() - len(self.tokenizer.after)
            rows["type"] = self.tokenizer.context_type * (np.arange(len(rows)) >= second)
        return Window(rows, [], [])

    def _order(self, tokens: Array) -> Array:
        """An entailment model learned to read the context first, as its premise."""
        places = np.arange(len(tokens))
        if not self.premise_first:
            return places
        tokenizer = self.tokenizer
        sizes = [len(tokenizer.before), tokens["question"].sum(), len(tokenizer.between)]
        cuts = [*np.cumsum(sizes), len(tokens) - len(tokenizer.after)]
        before, question, between, context, after = np.split(places, cuts)
        return np.concatenate([before, context, between, question, after])
