"""A tokenizer, a network and a decoder, which learn, predict and are saved together."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import torch
from msgspec.structs import replace
from safetensors.torch import save_model

from mrctools.errors import InputError, counted
from mrctools.readers.blending import blend
from mrctools.readers.contract import Metrics, Run
from mrctools.readers.decoding import SPAN, Decoder, Reading, kind_of, tune
from mrctools.readers.lexical import LexicalReader, LexicalSettings
from mrctools.readers.neural import hardware
from mrctools.readers.neural.batches import Batch, collate
from mrctools.readers.neural.encoder import Encoder, load_pretrained, save_pretrained
from mrctools.readers.neural.frozen import FrozenStates, cache_folder
from mrctools.readers.neural.loop import Loop
from mrctools.readers.neural.network import ExtractiveNetwork
from mrctools.readers.neural.readings import WindowReading, merge
from mrctools.readers.neural.settings import NeuralSettings
from mrctools.readers.neural.sharing import shared_out
from mrctools.readers.neural.skimming import skim
from mrctools.readers.neural.tokens import Tokenizer
from mrctools.readers.neural.weights import WEIGHTS, load_weights
from mrctools.readers.neural.windows import IGNORE, Window, Windower
from mrctools.readers.selecting import evidence_to_learn, select_passages
from mrctools.readers.storing import read_json, write_json
from mrctools.schema import Prediction, Record

Build = Callable[[Encoder], ExtractiveNetwork]

_ENCODER, _DECODER, _LEXICAL = "encoder", "decoder.json", "lexical"


class Model:
    def __init__(self, source: str, settings: NeuralSettings, build: Build, *, seed: int | None) -> None:
        """With a seed, the pretrained encoder under new heads. With none, a shell for saved weights."""
        self.settings = settings
        self.accelerator = hardware.accelerator()
        if seed is not None:
            torch.manual_seed(seed)
        pretrained, tokenizer = load_pretrained(source, settings, weights=seed is not None)
        self.tokenizer = Tokenizer(tokenizer, mark_words=settings.matcher_width > 0)
        self.windower = Windower(self.tokenizer, settings)
        self.network = build(Encoder(pretrained, settings)).to(self.accelerator.device)
        self.frozen = FrozenStates(pretrained, self.tokenizer, settings) if settings.frozen else None
        lexical = LexicalReader(LexicalSettings(max_passages=settings.max_passages))
        self.lexical = lexical if settings.lexical_weight else None
        self.decoder = Decoder(consistent=settings.decoding == "consistent")

    def fit(self, train: list[Record], dev: list[Record], run: Run) -> None:
        settings = self.settings
        run.watcher.say(f"Encoder {settings.encoder}, {hardware.describe(settings)}.")
        datasets = {record.dataset for record in dev}
        windows, like_dev = self.training_windows(train, datasets, run)
        questions = select_passages([record.unlabelled() for record in dev], settings.max_passages)
        untuned = replace(self.decoder, gives_evidence=any(any(window.evidence or ()) for window in windows))
        self.freeze(
            [*windows, *(window for record in questions for window in self.windower.cut(record))], run
        )

        if self.lexical:
            self.lexical.learn([record for record in train if record.dataset in datasets] or train, run)
        opinions = self.lexical.read(questions) if self.lexical else None
        tuned: list[Decoder] = []

        def evaluate() -> Metrics:
            readings = shared_out(self.read, questions)
            decoder, metrics = tune(untuned, questions, self._blended(readings, opinions), run)
            tuned.append(decoder)
            return metrics

        loop = Loop(self.network, settings, run)
        loop.fit(*self._course(windows, like_dev), evaluate)
        # The thresholds must be those of the checkpoint that was kept.
        if not (tuned and loop.position.best_step == loop.position.step):
            evaluate()
        self.decoder = tuned[-1]
        if self.frozen:
            self.frozen.folder = cache_folder()

    def _course(
        self, windows: list[Window], like_dev: list[int]
    ) -> tuple[list[Sequence[int]], list[int], Callable[[list[int]], Batch]]:
        """Each epoch's examples, their lengths, and how to batch them."""
        settings = self.settings
        # Example n is window n, and example n + count is the same window skimmed.
        count = len(windows)
        lengths = [len(window.tokens) for window in windows]
        lengths += [min(length, settings.skim) for length in lengths]
        everything = range(count, 2 * count) if settings.skim else range(count)
        # The first epoch always sees every file, however few epochs there are.
        mixed = max(settings.epochs - settings.focus_epochs, 1)
        epochs: list[Sequence[int]] = [
            everything if n < mixed else like_dev or range(count) for n in range(settings.epochs)
        ]

        def batch_of(examples: list[int]) -> Batch:
            return self.collate(
                [windows[n] if n < count else skim(windows[n - count], settings.skim) for n in examples]
            )

        return epochs, lengths, batch_of

    def freeze(self, windows: list[Window], run: Run) -> None:
        """Have a frozen encoder read every text now, with the processes sharing the work."""
        if self.frozen is None:
            return
        self.frozen.folder = cache_folder() or run.shared
        started, told = time.monotonic(), False

        def advance(done: int, total: int) -> None:
            nonlocal told
            run.watcher.advance(done, total)
            if not told and done < total:
                minutes, told = math.ceil((time.monotonic() - started) * (total - done) / done / 60), True
                run.watcher.say(
                    f"The frozen encoder reads {total:,} tokens once: about {counted(minutes, 'minute')}."
                )

        self.accelerator.wait_for_everyone()
        with self.accelerator.split_between_processes(windows) as own:
            self.frozen.prepare((ids for window in own for ids in window.texts), advance)
        self.accelerator.wait_for_everyone()

    def training_windows(
        self, train: list[Record], datasets: set[str], run: Run
    ) -> tuple[list[Window], list[int]]:
        """The windows, and the numbers of those that come from `datasets`."""
        windows: list[Window] = []
        chosen: list[int] = []
        spanless = 0
        selected = select_passages(train, self.settings.max_passages)
        for record, trusted in zip(selected, evidence_to_learn(train), strict=True):
            own = self.windower.labelled(record, trusted)
            if record.dataset in datasets:
                chosen += range(len(windows), len(windows) + len(own))
            if record.answer and kind_of(record.answer) == SPAN:
                spanless += all(window.first == IGNORE for window in own)
            windows += own
        lost = f" No span is learned from {spanless:,}: it is cut off, in pieces or not in the text."
        run.watcher.say(
            f"{counted(len(train), 'question')} in {counted(len(windows), 'window')}.{lost * bool(spanless)}"
        )
        return windows, chosen

    def predict(self, records: list[Record]) -> list[Prediction]:
        selected = select_passages(records, self.settings.max_passages)
        opinions = self.lexical.read(selected) if self.lexical else None
        return self.decoder.decode_all(selected, self._blended(self.read(selected), opinions))

    def _blended(self, readings: list[Reading], opinions: list[Reading] | None) -> list[Reading]:
        if opinions is None:
            return readings
        return [blend(*pair, self.settings.lexical_weight) for pair in zip(readings, opinions, strict=True)]

    @torch.no_grad()
    def read(self, records: list[Record]) -> list[Reading]:
        self.network.eval()
        windows = [
            (number, window) for number, record in enumerate(records) for window in self.windower.cut(record)
        ]
        if self.frozen:
            self.frozen.prepare(ids for _, window in windows for ids in window.texts)
        windows.sort(key=lambda item: len(item[1].tokens))
        parts: list[list[WindowReading]] = [[] for _ in records]
        for start in range(0, len(windows), self.settings.batch_size):
            group = windows[start : start + self.settings.batch_size]
            with hardware.autocast(self.settings, self.accelerator.device):
                logits = self.network.read(self.collate([window for _, window in group]))
            aside = logits.evidence if logits.aside is None else logits.aside
            kinds, first, last, *evidence = (each.cpu().double() for each in (*logits[:4], aside))
            columns = (
                kinds.softmax(-1),
                first.log_softmax(-1),
                last.log_softmax(-1),
                *map(torch.sigmoid, evidence),
            )
            for row, (number, window) in enumerate(group):
                parts[number].append(WindowReading(window, *(column[row].numpy() for column in columns)))
        return [
            merge(record, own, self.settings.max_answer) for record, own in zip(records, parts, strict=True)
        ]

    def collate(self, windows: list[Window]) -> Batch:
        batch = collate(windows, self.tokenizer.pad_id, self.accelerator.device)
        return batch if self.frozen is None else batch._replace(frozen=self.frozen.of(windows))

    def save(self, folder: Path) -> None:
        save_pretrained(self.network.encoder.pretrained, self.tokenizer.pretrained, folder / _ENCODER)
        save_model(self.network, str(folder / WEIGHTS))
        write_json(folder / _DECODER, self.decoder)
        if self.lexical:
            (folder / _LEXICAL).mkdir(exist_ok=True)
            self.lexical.save(folder / _LEXICAL)

    @classmethod
    def load(cls, folder: Path, settings: NeuralSettings, build: Build) -> Self:
        if not (folder / _ENCODER).is_dir():
            raise InputError(f"{folder}: has no {_ENCODER} folder. Copy the whole model again.")
        model = cls(str(folder / _ENCODER), settings, build, seed=None)
        load_weights(model.network, folder / WEIGHTS)
        model.decoder = read_json(folder / _DECODER, Decoder)
        if model.lexical:
            if not (folder / _LEXICAL).is_dir():
                raise InputError(
                    f"{folder}: has no {_LEXICAL} part. Add --set lexical_weight=0, or train with one."
                )
            model.lexical.load(folder / _LEXICAL)
        return model
