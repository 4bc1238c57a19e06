"""The baseline reader's settings. The model is in baseline_network.py."""

from typing import TYPE_CHECKING

from mrctools.readers.neural.reader import NeuralReader
from mrctools.readers.neural.settings import NeuralSettings

if TYPE_CHECKING:
    from mrctools.readers.neural.encoder import Encoder
    from mrctools.readers.neural.network import ExtractiveNetwork


class BaselineSettings(NeuralSettings, kw_only=True):
    # "+ Transformer": FETSF's sentence and token layers, with nothing passed between them.
    transformer: bool = False


class BaselineReader(NeuralReader):
    """The official CAIL2020 baseline: type, span and evidence heads on an encoder."""

    Settings = BaselineSettings
    settings: BaselineSettings

    def build(self, encoder: "Encoder") -> "ExtractiveNetwork":
        from mrctools.readers.neural.baseline_network import BaselineNetwork

        return BaselineNetwork(encoder, self.settings)
