"""The reader `llm`. It imports the openai package only when it has something to send."""

from mrctools.readers.base import PredictionRun
from mrctools.readers.llm.endpoint import Endpoint
from mrctools.readers.llm.requests import RequestWriter
from mrctools.readers.llm.run import LlmRun
from mrctools.readers.llm.settings import LlmSettings
from mrctools.schema import Prediction, Record


class LlmReader:
    """Asks a language model on an OpenAI-compatible server that you name, with no training."""

    Settings = LlmSettings
    requires, extra = ("openai",), "mrctools[llm]"

    def __init__(self, settings: LlmSettings) -> None:
        self.settings = settings
        self._endpoint = Endpoint(settings)
        self._writer = RequestWriter(settings)

    def predict(self, records: list[Record]) -> list[Prediction]:
        return self.predict_all(records, PredictionRun())

    def predict_all(self, records: list[Record], run: PredictionRun) -> list[Prediction]:
        if run.output:
            self._writer.refuse_overwrite(run.output)
        run.warnings.extend(self._writer.warnings)
        bodies = list(self._writer.bodies(records))
        return LlmRun(self.settings, self._endpoint, records, bodies, run).predictions()
