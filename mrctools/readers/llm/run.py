"""One run of `llm`: which requests are still to send, what it tells the user, and the predictions."""

import time
from collections import defaultdict
from collections.abc import Sequence

from mrctools.errors import InputError, counted
from mrctools.formats.runs.layout import Failure
from mrctools.readers.base import PredictionRun
from mrctools.readers.llm.endpoint import Endpoint
from mrctools.readers.llm.outcomes import (
    FAILURES,
    RequestOutcome,
    is_final,
    prediction_of,
    read_outcome,
)
from mrctools.readers.llm.reply_log import ReplyLog, log_path, request_hash
from mrctools.readers.llm.requests import Body
from mrctools.readers.llm.settings import LlmSettings
from mrctools.schema import Prediction, Record
lazy from mrctools.readers.llm.server import ChatServer

_SECONDS_BETWEEN_COUNTS = 30


class LlmRun:
    def __init__(
        self,
        settings: LlmSettings,
        endpoint: Endpoint,
        records: Sequence[Record],
        bodies: Sequence[Body],
        run: PredictionRun,
    ) -> None:
        self._settings, self._endpoint, self._run = settings, endpoint, run
        self._records, self._bodies = records, bodies
        # With `auto`, a reply may have come without the schema that its body names.
        sent_as = (endpoint.url, settings.json_schema)
        self._hashes = [request_hash(*sent_as, r.id, body) for r, body in zip(records, bodies, strict=True)]
        self._log = ReplyLog(log_path(run.output))
        kept = self._log.read(set(self._hashes))
        # By position.
        self._outcomes = {
            number: outcome
            for number, name in enumerate(self._hashes)
            if (outcome := kept.get(name)) and is_final(bodies[number], outcome)
        }
        self._tokens = {"prompt": 0, "completion": 0}
        self._next_count = time.monotonic() + _SECONDS_BETWEEN_COUNTS

    def predictions(self) -> list[Prediction]:
        if self._outcomes:
            self._run.progress.say(f"{self._log.path} has the replies to {self._share_done()}.")
        if waiting := [number for number in range(len(self._records)) if number not in self._outcomes]:
            self._send(waiting)
        predictions = []
        failed: dict[Failure, list[str]] = defaultdict(list)
        for number, record in enumerate(self._records):
            reply = read_outcome(record, self._bodies[number], self._outcomes[number])
            if isinstance(reply, str):
                failed[reply].append(record.id)
            predictions.append(
                Prediction(record.id, None) if isinstance(reply, str) else prediction_of(record, reply)
            )
        self._run.warnings.extend(
            f"{counted(len(ids), 'question')} failed (the first is {ids[0]}): {FAILURES[cause]}."
            for cause, ids in failed.items()
        )
        if uncited := sum(each.answer is not None and each.evidence is None for each in predictions):
            self._run.warnings.append(
                f"The reply to {counted(uncited, 'question')} has no evidence in a form that can be read."
            )
        return predictions

    def _send(self, waiting: list[int]) -> None:
        settings, progress = self._settings, self._run.progress
        examples = f", with examples from {settings.shots_from}," if settings.shots else ""
        with self._log.writing():
            progress.say(
                f"Sending the text of {counted(len(waiting), 'question')}{examples} "
                f"to {settings.model} at {self._endpoint.description}."
            )
            progress.advance(len(self._outcomes), len(self._records))
            try:
                ChatServer(self._endpoint, settings, progress).send_all(
                    [self._bodies[number] for number in waiting],
                    lambda position, outcome: self._receive(waiting[position], outcome),
                )
            except InputError as error:
                raise InputError(f"{error} {self._how_to_resume()}".strip()) from None
            except KeyboardInterrupt:
                if note := self._how_to_resume():
                    progress.say(note)
                raise
        self._say_tokens()
        if self._log.path:
            progress.say(f"The replies are in {self._log.path}.")

    def _receive(self, number: int, outcome: RequestOutcome) -> None:
        self._log.add(self._records[number].id, self._hashes[number], outcome)
        self._outcomes[number] = outcome
        for kind in self._tokens:
            self._tokens[kind] += outcome.tokens(kind)
        self._run.progress.advance(len(self._outcomes), len(self._records))
        if time.monotonic() > self._next_count and len(self._outcomes) < len(self._records):
            self._next_count = time.monotonic() + _SECONDS_BETWEEN_COUNTS
            self._say_tokens()

    def _say_tokens(self) -> None:
        used = "{prompt:,} tokens in and {completion:,} out".format_map(self._tokens)
        cost = f"This run used {used}" if any(self._tokens.values()) else "The server counted no tokens"
        self._run.progress.say(f"Done: {self._share_done()}. {cost}.")

    def _share_done(self) -> str:
        return f"{len(self._outcomes):,} of {counted(len(self._records), 'question')}"

    def _how_to_resume(self) -> str:
        if self._log.path and any(outcome.is_reply for outcome in self._outcomes.values()):
            return f"The replies so far are in {self._log.path}, and the same command asks only for the rest."
        return ""
