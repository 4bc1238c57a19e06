"""The settings of `baseline`."""

from mrctools.readers.neural.settings import NeuralSettings


class BaselineSettings(NeuralSettings, kw_only=True):
    # "+ Transformer": FETSF's sentence and token layers, with nothing passed between them.
    transformer: bool = False
