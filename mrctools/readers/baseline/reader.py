"""The reader `baseline`. It imports torch only when it is used."""

from typing import TYPE_CHECKING

from mrctools.readers.baseline.settings import BaselineSettings
from mrctools.readers.neural.reader import NeuralReader

if TYPE_CHECKING:
    from mrctools.readers.neural.encoder import Encoder
    from mrctools.readers.neural.network import Network


class BaselineReader(NeuralReader):
    """The official CAIL2020 baseline: type, span and evidence heads on an encoder."""

    Settings = BaselineSettings

    def build(self, encoder: "Encoder") -> "Network":
        from mrctools.readers.baseline.network import BaselineNetwork

        return BaselineNetwork(encoder, self.settings)
