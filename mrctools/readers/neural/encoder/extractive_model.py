"""The model of `baseline`, of `fetsf` and of most plugins: it reads every window, and merges them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import torch

from mrctools.errors import InputError, counted
from mrctools.readers.base import Metrics, TrainingRun
from mrctools.readers.decoding import SPAN, Decoder, Reading, kind_of, tune
from mrctools.readers.ensemble import combine
from mrctools.readers.lexical.reader import LexicalReader
from mrctools.readers.lexical.settings import LexicalSettings
from mrctools.readers.neural.batches import IGNORE, Batch
from mrctools.readers.neural.distributed import map_distributed
from mrctools.readers.neural.encoder import Encoder
from mrctools.readers.neural.encoder.merging import WindowReading, merge
from mrctools.readers.neural.encoder.model import SpanModel
from mrctools.readers.neural.encoder.window_cropping import crop
from mrctools.readers.neural.encoder.windows import Window
from mrctools.readers.neural.members import Members
from mrctools.readers.neural.network import ExtractiveNetwork
from mrctools.readers.neural.settings import NeuralSettings
from mrctools.readers.selection import evidence_to_learn, select_passages
from mrctools.schema import Prediction, Record

_LEXICAL = "lexical"


class ExtractiveModel(SpanModel):
    settings: NeuralSettings
    network: ExtractiveNetwork | Members
    few_shapes = True

    def new_network(self, new_encoder: Callable[[], Encoder]) -> ExtractiveNetwork | Members:
        if self.settings.members > 1 and not self.settings.frozen:
            raise InputError("Several members need a frozen encoder. Add --set members=1.")
        networks: list[ExtractiveNetwork] = [self.build(new_encoder()) for _ in range(self.settings.members)]
        return networks[0] if len(networks) == 1 else Members(networks)

    @cached_property
    def lexical(self) -> LexicalReader | None:
        """The other member of the ensemble, if there is one."""
        reader = LexicalReader(LexicalSettings(max_passages=self.settings.max_passages))
        return reader if self.settings.lexical_weight else None

    def fit(self, train: list[Record], dev: list[Record], run: TrainingRun) -> None:
        self.begin(train, run)
        datasets = {record.dataset for record in dev}
        windows, like_dev = self._training_windows(train, datasets, run)
        questions = select_passages([record.unlabelled() for record in dev], self.settings.max_passages)
        untuned = self.untuned_decoder(windows)
        cut = [(question, self.windower.cut(question)) for question in questions]
        with self.states_kept([*windows, *chain.from_iterable(group for _, group in cut)], run):
            if self.lexical:
                self.lexical.learn([record for record in train if record.dataset in datasets] or train, run)
            lexical = self.lexical.read(questions) if self.lexical else None

            def tune_on_dev() -> tuple[Decoder, Metrics]:
                readings = self._combined(map_distributed(self._read_cut, cut), lexical)
                return tune(untuned, questions, readings, run)

            self.fit_and_tune(run, *self._curriculum(windows, like_dev), tune_on_dev)

    def _training_windows(
        self, train: list[Record], datasets: set[str], run: TrainingRun
    ) -> tuple[list[Window], list[int]]:
        """The windows, and the numbers of those that come from `datasets`."""
        windows: list[Window] = []
        chosen: list[int] = []
        spanless = 0
        selected = select_passages(train, self.settings.max_passages)
        for record, trusted in zip(selected, evidence_to_learn(train), strict=True):
            own = self.labelled(record, trusted)
            if record.dataset in datasets:
                chosen += range(len(windows), len(windows) + len(own))
            if record.answer and kind_of(record.answer) == SPAN:
                spanless += all(window.first == IGNORE for window in own)
            windows += own
        lost = f" No span is learned from {spanless:,}: it is cut off, or is not in the text."
        run.watcher.say(
            f"{counted(len(train), 'question')} in {counted(len(windows), 'window')}.{lost * bool(spanless)}"
        )
        return windows, chosen

    def _curriculum(
        self, windows: list[Window], like_dev: list[int]
    ) -> tuple[list[Sequence[int]], list[int], Callable[[list[int]], Batch]]:
        """Each epoch's examples, their lengths, and how to batch them."""
        settings = self.settings
        # Example n is window n, and example n + count is the same window cropped.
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
                [windows[n] if n < count else crop(windows[n - count], settings.skim) for n in examples]
            )

        return epochs, lengths, batch_of

    def predict(self, records: list[Record]) -> list[Prediction]:
        selected = select_passages(records, self.settings.max_passages)
        lexical = self.lexical.read(selected) if self.lexical else None
        return self.decoder.decode_all(selected, self._combined(self.read(selected), lexical))

    def _combined(self, readings: list[Reading], lexical: list[Reading] | None) -> list[Reading]:
        if lexical is None:
            return readings
        return [combine(*pair, self.settings.lexical_weight) for pair in zip(readings, lexical, strict=True)]

    def read(self, records: list[Record]) -> list[Reading]:
        return self._read_cut([(record, self.windower.cut(record)) for record in records])

    def _read_cut(self, cut: list[tuple[Record, list[Window]]]) -> list[Reading]:
        windows = [window for _, group in cut for window in group]
        self.prepare(windows)
        parts = iter(self.inference().results(self._read_windows, windows, Window.size))
        return [
            merge(record, list(islice(parts, len(group))), self.settings.max_answer) for record, group in cut
        ]

    def _read_windows(self, windows: list[Window]) -> Iterator[WindowReading]:
        logits = self.network.read(self.collate(windows))
        aside = logits.evidence if logits.aside is None else logits.aside
        kinds, first, last, *evidence = (each.cpu().double() for each in (*logits[:4], aside))
        columns = (
            kinds.softmax(-1),
            first.log_softmax(-1),
            last.log_softmax(-1),
            *map(torch.sigmoid, evidence),
        )
        for row, window in enumerate(windows):
            yield WindowReading(window, *(column[row].numpy() for column in columns))

    def save(self, folder: Path) -> None:
        super().save(folder)
        if self.lexical:
            (folder / _LEXICAL).mkdir(exist_ok=True)
            self.lexical.save(folder / _LEXICAL)

    def load(self, folder: Path) -> None:
        super().load(folder)
        if self.lexical:
            if not (folder / _LEXICAL).is_dir():
                raise InputError(
                    f"{folder}: has no {_LEXICAL} part. Add --set lexical_weight=0, or train with one."
                )
            self.lexical.load(folder / _LEXICAL)
