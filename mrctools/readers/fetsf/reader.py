"""The reader `fetsf`. It imports torch only when it is used."""

from typing import Any, ClassVar

from mrctools.readers.fetsf.settings import FetsfSettings
from mrctools.readers.neural.reader import NeuralReader
from mrctools.readers.neural.settings import PRESETS
lazy from mrctools.readers.fetsf.network import FetsfNetwork
lazy from mrctools.readers.neural.encoder import Encoder
lazy from mrctools.readers.neural.network import Network


class FetsfReader(NeuralReader):
    """FETSF-MRC: scans for evidence, reads it in detail, and feeds the answer back."""

    Settings = FetsfSettings
    presets: ClassVar[dict[str, dict[str, Any]]] = PRESETS | {
        "cpu": PRESETS["cpu"] | {"review": False, "members": 5, "lexical_weight": 0.2},
        "paper": PRESETS["paper"]
        | {"review": False, "log_attention": False, "temperature": 5.0, "feedback_weight": 5.0},
    }

    def build(self, encoder: Encoder) -> Network:
        return FetsfNetwork(encoder, self.settings)
