"""A model is a network with all that turns records into its inputs, and its outputs into predictions."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mrctools.readers.base import Metrics, TrainingRun
from mrctools.readers.decoding import Decoder
from mrctools.readers.neural import distributed, hardware
from mrctools.readers.neural.checkpoint import load_weights, save_weights
from mrctools.readers.neural.inference import Inference
from mrctools.readers.neural.loop import Loop
from mrctools.readers.neural.network import Network
from mrctools.readers.neural.settings import LoopSettings
from mrctools.schema import Prediction, Record

_WEIGHTS = "weights.safetensors"


class Model:
    """It has no network until `fit` or `load` has made one with `build`."""

    network: Network

    def __init__(self, settings: LoopSettings, build: Callable[[Any], Any]) -> None:
        self.settings = settings
        self.build = build
        self.device = hardware.default_device()

    def join_processes(self) -> None:
        """Before training, which a launcher may spread over several devices."""
        self.device = distributed.device()

    def fit(self, train: list[Record], dev: list[Record], run: TrainingRun) -> None:
        raise NotImplementedError

    def predict(self, records: list[Record]) -> list[Prediction]:
        raise NotImplementedError

    def inference(self, batch_size: int | None = None) -> Inference:
        return Inference(self.network, batch_size or self.settings.batch_size, self.settings.precision)

    def save(self, folder: Path) -> None:
        save_weights(self.network, folder / _WEIGHTS)

    def load(self, folder: Path) -> None:
        """A subclass makes the network first."""
        load_weights(self.network, folder / _WEIGHTS)


class TunedModel(Model):
    """A model whose probabilities go through a decoder, with thresholds that dev chooses."""

    decoder = Decoder()

    def fit_and_tune(
        self,
        run: TrainingRun,
        epochs: Sequence[Sequence[int]],
        lengths: Sequence[int],
        collate: Callable[[list[int]], Any],
        tune_on_dev: Callable[[], tuple[Decoder, Metrics]],
    ) -> None:
        """`Loop.fit`, with each epoch judged at its own best thresholds."""
        loop = Loop(self.network, self.settings, run)
        tuned_at = None

        def evaluate() -> Metrics:
            nonlocal tuned_at
            (self.decoder, metrics), tuned_at = tune_on_dev(), loop.position.step
            return metrics

        loop.fit(epochs, lengths, collate, evaluate)
        # The thresholds must be those of the checkpoint that was kept.
        if tuned_at != loop.position.best_step:
            evaluate()

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.decoder.save(folder)

    def load(self, folder: Path) -> None:
        super().load(folder)
        self.decoder = Decoder.load(folder)
