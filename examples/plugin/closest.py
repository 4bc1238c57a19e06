from dataclasses import dataclass

from mrctools import Fact, Prediction


class ClosestSentence:
    """Answers with the sentence that shares the most characters with the question."""

    @dataclass
    class Settings:
        stretch: float = 1.0

    def __init__(self, settings):
        self.settings = settings

    def fit(self, train, dev, run):
        self.length = max(len(record.answer.text) for record in train)

    def predict(self, records):
        return [self.answer(record) for record in records]

    def answer(self, record):
        places = [(text, Fact(p.title, n)) for p in record.passages for n, text in enumerate(p.sentences)]
        text, fact = max(places, key=lambda p: len(set(p[0]) & set(record.question)), default=("", None))
        return Prediction(record.id, text[: int(self.length * self.settings.stretch)], [fact] if fact else [])

    def save(self, folder):
        (folder / "length.txt").write_text(str(self.length))

    def load(self, folder):
        self.length = int((folder / "length.txt").read_text())
