"""The one training loop. It knows nothing of what an example, a batch or a loss is made of."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from statistics import fmean
from typing import Any

import numpy as np
import torch

from mrctools.errors import InputError, counted
from mrctools.readers.base import Metrics, TrainingRun
from mrctools.readers.neural import distributed, hardware
from mrctools.readers.neural.checkpoint import (
    Position,
    Weights,
    learned_weights,
    load_checkpoint,
    save_checkpoint,
)
from mrctools.readers.neural.network import Network
from mrctools.readers.neural.schedule import Step, plan_epoch, rate_factor
from mrctools.readers.neural.settings import LoopSettings

_LOG_EVERY = 50
_STEPS_TO_TIME = 20


class Loop:
    def __init__(
        self, network: Network, settings: LoopSettings, run: TrainingRun, name: str = "checkpoint"
    ) -> None:
        """A run that fits several times gives each loop a `name` of its own, so that each resumes."""
        self.settings = settings
        self.run = run
        self.processes, self.device = distributed.processes(), distributed.device()
        self.network = network.to(self.device)
        self.optimizer = _optimizer(network, settings)
        self.wrapped = distributed.synchronised(network)
        self.position = Position(processes=self.processes.num_processes)
        self.best: Weights = {}
        self.checkpoint = run.scratch / f"{name}.safetensors"

    def fit(
        self,
        epochs: Sequence[Sequence[int]],
        lengths: Sequence[int],
        collate: Callable[[list[int]], Any],
        evaluate: Callable[[], Metrics],
    ) -> None:
        """Train on each epoch's examples, and leave the network with the weights that did best on dev.

        An example is a number, and its cost is `lengths[number]`. What `collate` draws from torch is seeded.
        """
        processes = self.processes.num_processes
        plans = [
            plan_epoch(examples, lengths, self.settings, (self.run.seed, number), processes)
            for number, examples in enumerate(epochs)
        ]
        steps: list[Step] = [step for plan in plans for step in plan]
        epoch_ends = np.cumsum([len(plan) for plan in plans]).tolist()
        work = [sum(lengths[example] for batch in step for example in batch) for step in steps]
        self._resume()
        position, first = self.position, self.position.step
        started = saved = time.monotonic()
        while position.step < len(steps):
            own = steps[position.step][self.processes.process_index :: processes]
            factor = rate_factor(position.step, len(steps), self.settings.warmup)
            self._seed()
            position.losses.append(self.step([collate(batch) for batch in own], factor))
            position.step += 1
            self.run.watcher.advance(position.step, len(steps), position.losses[-1])
            if position.step == first + _STEPS_TO_TIME:
                share = sum(work[position.step :]) / max(sum(work[first : position.step]), 1)
                self._forecast((time.monotonic() - started) * share, len(steps))
            ends_epoch = position.step in epoch_ends
            if ends_epoch or position.step % _LOG_EVERY == 0:
                self.run.log({"step": position.step, "loss": fmean(position.losses)})
                position.losses.clear()
            if position.step in epoch_ends[-(self.settings.scored_epochs or len(plans)) :]:
                self._keep_if_best(evaluate(), epoch_ends.index(position.step) + 1, len(plans))
            if ends_epoch or time.monotonic() - saved > 60 * self.settings.checkpoint_minutes:
                if self.processes.is_main_process:
                    save_checkpoint(self.checkpoint, position, self.network, self.optimizer, self.best)
                saved = time.monotonic()
        self.network.load_state_dict(self.best, strict=False)

    def step(self, batches: list[Any], factor: float) -> float:
        """One optimiser step for each of the network's stages, on the same batches and at the same rate."""
        self.network.train()
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * factor
        carried: list[Any] = [None] * len(batches)
        losses = [self.take_stage(stage, batches, carried) for stage in range(self.network.stages)]
        if not math.isfinite(sum(losses)):
            raise InputError(
                f"The loss is not finite at step {self.position.step + 1}. "
                "Lower the learning rates, and add --overwrite."
            )
        return losses[0]

    def take_stage(self, stage: int, batches: list[Any], carried: list[Any]) -> float:
        total = 0.0
        for number, batch in enumerate(batches):
            # The processes exchange gradients only after a step's last batch.
            with (
                getattr(self.wrapped, "no_sync", nullcontext)()
                if number < len(batches) - 1
                else nullcontext()
            ):
                with hardware.autocast(self.settings.precision, self.device):
                    loss, carried[number] = self.wrapped(batch, stage, carried[number])
                (loss / len(batches)).backward()
            total += loss.item() / len(batches)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.settings.clip)
        self.optimizer.step()
        # To None and not to zero, or momentum would move what the next stage leaves out.
        self.optimizer.zero_grad(set_to_none=True)
        return total

    def _seed(self) -> None:
        """Afresh for each step, so that a resumed run draws the same numbers with no state saved."""
        seeds = np.random.SeedSequence([self.run.seed, self.position.step, self.processes.process_index])
        torch.manual_seed(int(seeds.generate_state(1)[0]))

    def _resume(self) -> None:
        self.processes.wait_for_everyone()
        if self.checkpoint.exists():
            self.position, self.best = load_checkpoint(self.checkpoint, self.network, self.optimizer)
            if self.position.processes != self.processes.num_processes:
                raise InputError(
                    f"The run was begun on {self.position.processes} process(es). Resume it on as many."
                )
            self.run.log({"step": self.position.step, "resumed": True})
            self.run.watcher.say(f"Resuming after step {self.position.step:,}.")

    def _forecast(self, seconds: float, total: int) -> None:
        minutes = math.ceil(seconds / 60)
        self.run.watcher.say(
            f"{counted(total, 'step')}: about {counted(minutes, 'minute')} to go, plus dev scoring."
        )

    def _keep_if_best(self, metrics: Metrics, epoch: int, epochs: int) -> None:
        dev_score = metrics[self.run.objective] or 0.0
        improved = self.position.best_dev_score is None or dev_score >= self.position.best_dev_score
        if improved:
            self.position.best_dev_score, self.best = dev_score, learned_weights(self.network)
            self.position.best_step = self.position.step
        self.run.log({"step": self.position.step, "epoch": epoch, "dev": metrics})
        remark = ", the best so far" if improved else ""
        self.run.watcher.say(f"Epoch {epoch} of {epochs}: dev {self.run.objective} {dev_score:.2f}{remark}.")


def _optimizer(network: Network, settings: LoopSettings) -> torch.optim.Optimizer:
    """AdamW, with no decay of biases and norms."""
    pretrained = set(network.pretrained_parameters())
    groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    for parameter in network.parameters():
        if parameter.requires_grad:
            rate = settings.learning_rate if parameter in pretrained else settings.head_learning_rate
            groups.setdefault((rate, settings.weight_decay * (parameter.ndim > 1)), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": group, "peak": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
        fused=True,
    )
