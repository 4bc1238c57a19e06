"""The reader `baseline`. It imports torch only when it is used."""

from mrctools.readers.baseline.settings import BaselineSettings
from mrctools.readers.neural.reader import NeuralReader
lazy from mrctools.readers.baseline.network import BaselineNetwork
lazy from mrctools.readers.neural.encoder import Encoder
lazy from mrctools.readers.neural.network import Network


class BaselineReader(NeuralReader):
    """The official CAIL2020 baseline: type, span and evidence heads on an encoder."""

    Settings = BaselineSettings

    def build(self, encoder: Encoder) -> Network:
        return BaselineNetwork(encoder, self.settings)
