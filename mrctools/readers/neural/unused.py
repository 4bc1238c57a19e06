"""Shared settings that a reader has no use for. Changing one must not pass in silence."""

from mrctools.readers.neural.settings import NeuralSettings


def refuse_changes(settings: NeuralSettings, *names: str) -> None:
    usual = NeuralSettings()
    for name in names:
        if getattr(settings, name) != getattr(usual, name):
            raise ValueError(f"this reader has no use for {name}. Leave it out.")
