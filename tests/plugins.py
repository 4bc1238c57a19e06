"""Readers as other people write them, for the fixture `install`."""

from dataclasses import dataclass

import numpy as np

from mrctools import Fact, Prediction


class Yes:
    """Always says yes."""

    @dataclass
    class Settings:
        size: int = 1
        name: str = ""
        strict: bool = False

    def __init__(self, settings):
        self.settings = settings

    def fit(self, train, dev, run):
        pass

    def predict(self, records):
        self.seen = records
        return [Prediction(record.id, "yes") for record in records]

    def save(self, folder):
        pass

    def load(self, folder):
        pass


class Numeric(Yes):
    def fit(self, train, dev, run):
        run.log({"loss": np.float32(0.5)})

    def predict(self, records):
        return [Prediction(record.id, "yes", [Fact("案情", np.int64(1))]) for record in records]


class Untrained:
    """Answers with its setting."""

    @dataclass
    class Settings:
        answer: str = "yes"

    def __init__(self, settings):
        self.settings = settings

    def predict(self, records):
        return [Prediction(record.id, self.settings.answer) for record in records]


class AllAtOnce(Untrained):
    def predict_all(self, records, run):
        run.warnings.append(f"{len(records)} for {run.output}")
        return self.predict(records)


class Majority(Untrained):
    """Keeps what it learns in its settings."""

    def fit(self, train, dev, run):
        self.settings.answer = "no"


class Raising(Yes):
    """Raises in the method that the setting `name` names."""

    def __getattribute__(self, name):
        if name in ("fit", "predict", "save", "load") and name == self.settings.name:
            return lambda *_: {}["absent"]
        return super().__getattribute__(name)


class Keyed(Yes):
    @dataclass
    class Settings:
        api_key: str = ""
        server: str = ""
        pad_token: str = "[PAD]"
