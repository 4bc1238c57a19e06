"""Requests to the server, many at once. It tells a fault of one question from a fault of the run."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from urllib.request import getproxies

import anyio
import httpx2
import msgspec
import openai
from anyio.from_thread import start_blocking_portal

from mrctools.errors import InputError
from mrctools.formats.runs.paths import value_at
from mrctools.progress import Progress
from mrctools.readers.llm.endpoint import KEY_VARIABLE, Endpoint
from mrctools.readers.llm.outcomes import RequestOutcome, cause_of
from mrctools.readers.llm.requests import Body, has_our_schema, without_schema
from mrctools.readers.llm.settings import LlmSettings

_SENT_HEADERS = ("accept", "accept-encoding", "content-length", "content-type", "user-agent")
_CONNECT_SECONDS = 10
_LONGEST_ERROR = 2000
_TEST_MESSAGES = [{"role": "user", "content": 'Reply with this JSON: {"answer": "yes", "evidence": []}'}]
_SCHEMA_WORDS = re.compile(r"response_format|schema", re.IGNORECASE)


class ChatServer:
    """For one call of `send_all`."""

    def __init__(self, endpoint: Endpoint, settings: LlmSettings, progress: Progress) -> None:
        self._endpoint, self._settings, self._progress = endpoint, settings, progress
        self._was_reached = False
        self._said: set[str] = set()
        # Not known until the server has answered, with the schema or only without it.
        self._takes_schema = None if settings.json_schema == "auto" else True
        self._fault: Exception | None = None

    def send_all(self, bodies: Sequence[Body], receive: Callable[[int, RequestOutcome], None]) -> None:
        """Calls `receive` with each body's position and outcome, one call at a time, as they arrive."""
        # The loop has a thread of its own, as a notebook's thread already runs one. Ctrl-C cancels it.
        with start_blocking_portal() as portal:
            portal.call(self._send_all, bodies, receive)
        if self._fault:
            raise self._fault

    async def _send_all(self, bodies: Sequence[Body], receive: Callable[[int, RequestOutcome], None]) -> None:
        waiting = enumerate(bodies)

        async def work() -> None:
            try:
                for position, body in waiting:
                    receive(position, await self._ask(body))
            except Exception as fault:
                self._stop(fault)

        async with self._new_client() as self._client, anyio.create_task_group() as self._workers:
            for _ in range(min(self._settings.concurrency, len(bodies))):
                self._workers.start_soon(work)

    def _stop(self, fault: Exception) -> None:
        self._fault = self._fault or fault
        self._workers.cancel_scope.cancel()

    def _new_client(self) -> openai.AsyncOpenAI:
        settings = self._settings
        try:
            # By default it would follow a redirect, or a proxy in the environment, to another machine.
            http_client = httpx2.AsyncClient(
                follow_redirects=False,
                trust_env=self._endpoint.uses_proxy,
                verify=httpx2.create_ssl_context(),
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=settings.concurrency),
                event_hooks={"request": [self._set_headers], "response": [self._note_response]},
            )
        except ImportError, ValueError, httpx2.InvalidURL:
            # Not the error's words, since a proxy's address may hold a password.
            raise InputError(
                "The proxy in the environment cannot be used. "
                'For a SOCKS one, run: pip install "httpx2[socks]"'
            ) from None
        except OSError as error:
            raise InputError(f"The certificates cannot be read ({error}). Check SSL_CERT_FILE.") from None
        return openai.AsyncOpenAI(
            base_url=self._endpoint.url,
            api_key="set with the headers",
            http_client=http_client,
            timeout=httpx2.Timeout(settings.timeout, connect=min(settings.timeout, _CONNECT_SECONDS)),
            max_retries=settings.retries,
            on_retry=self._note_retry,
        )

    async def _set_headers(self, request: httpx2.Request) -> None:
        """The openai package adds an organisation, a project and any headers that the environment holds."""
        headers = {name: request.headers[name] for name in _SENT_HEADERS if name in request.headers}
        if self._endpoint.key:
            headers["authorization"] = f"Bearer {self._endpoint.key}"
        request.headers = httpx2.Headers({"host": request.url.netloc.decode(), **headers})

    async def _note_response(self, response: httpx2.Response) -> None:
        self._was_reached = True

    def _note_retry(self, event: openai.RetryEvent) -> None:
        if event.reason == "connection" and not self._was_reached and event.attempt > 2:
            self._stop(self._unreachable("no connection"))
        elif event.status_code == 429:
            self._say_once("The server limits the rate of requests. Waiting, and trying again.")
        else:
            cause = f"HTTP {event.status_code}" if event.reason == "http" else event.reason
            self._say_once(f"A request failed ({cause}). Trying again.")

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._progress.say(message)

    async def _ask(self, body: Body) -> RequestOutcome:
        """Raises InputError if the other questions would fail too."""
        if self._takes_schema is False:
            body = without_schema(body)
        outcome = await self._post(body)
        if outcome.is_reply and self._takes_schema is None:
            self._takes_schema = True
        elif has_our_schema(body) and not self._takes_schema and _may_be_the_schema(outcome):
            body = without_schema(body)
            outcome = await self._post(body)
            if outcome.is_reply and not self._takes_schema:
                self._takes_schema = False
                self._say_once("The server takes no JSON schema, so only the prompt asks for JSON.")
        if not outcome.is_reply and cause_of(outcome) == "error":
            # If a trivial prompt fails with the same settings, the question is not to blame.
            test = await self._post(body | {"messages": _TEST_MESSAGES}, is_test=True)
            if not test.is_reply:
                raise self._fault_of(test)
        return outcome

    async def _post(self, body: Body, is_test: bool = False) -> RequestOutcome:
        try:
            response = await self._client.post(
                "/chat/completions",
                cast_to=httpx2.Response,
                content=msgspec.json.encode(body),
                options={"max_retries": 0} if is_test else {},
            )
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            cause = "timed out" if isinstance(error, openai.APITimeoutError) else str(error.__cause__)
            return RequestOutcome(None, self._endpoint.without_key(cause or "no connection", is_error=True))
        with suppress(msgspec.DecodeError):
            text = self._endpoint.without_key(response.text, is_error=False)
            if (outcome := RequestOutcome(response.status_code, msgspec.json.decode(text))).is_reply:
                return outcome
        text = self._endpoint.without_key(response.text, is_error=True)
        outcome = RequestOutcome(response.status_code, text[:_LONGEST_ERROR])
        # Some services use 403 for a text that their filter refuses.
        is_forbidden = outcome.status == 403 and cause_of(outcome) != "refused"
        if is_forbidden or outcome.status in (401, 402, 404, 405, 429) or 300 <= response.status_code < 400:
            raise self._fault_of(outcome)
        return outcome

    def _fault_of(self, outcome: RequestOutcome) -> InputError:
        status, said = outcome.status, _message_in(outcome.body)
        if status is None:
            return self._unreachable(said)
        if status == 401:
            # Not the server's words, which tend to hold a part of the key.
            cause = f"refused the key in {KEY_VARIABLE}" if self._endpoint.key else "needs a key"
            problem = f"{cause} (HTTP 401). Set {KEY_VARIABLE} to this server's key."
        elif 300 <= status < 400:
            problem = "redirects to another address, and your text is not sent on. Give that one as base_url."
        else:
            problem = f"answered HTTP {status} ({said}). {self._remedy(status)}"
        return InputError(f"{self._endpoint.url}: {problem}")

    def _remedy(self, status: int) -> str:
        if status in (402, 403):
            return f"Check the key in {KEY_VARIABLE}, and what its account may use."
        if status == 429:
            return "Lower concurrency, or check the account's quota."
        if status >= 500:
            return f"Check that the server is well, and that it has the model {self._settings.model}."
        if status in (400, 422):
            return f"Check the model's name, {self._settings.model}, and the other settings."
        return f"Check the model's name, {self._settings.model}, and base_url, which usually ends in /v1."

    def _unreachable(self, cause: str) -> InputError:
        remedy = "Check base_url, and that the server is running."
        if not (self._endpoint.uses_proxy or self._endpoint.is_loopback) and getproxies():
            remedy += " Your proxy is used only with --set use_proxy=true."
        return InputError(f"{self._endpoint.url}: does not answer ({cause}). {remedy}")


def _may_be_the_schema(outcome: RequestOutcome) -> bool:
    if outcome.is_reply or cause_of(outcome) != "error":
        return False
    return outcome.status in (400, 422) or bool(_SCHEMA_WORDS.search(outcome.body))


def _message_in(error: str) -> str:
    """One short line of it."""
    with suppress(msgspec.DecodeError):
        fields = msgspec.json.decode(error)
        found = (value_at(fields, path) for path in ("error.message", "message", "detail", "error"))
        error = next((each for each in found if isinstance(each, str)), error)
    return "".join(filter(str.isprintable, " ".join(error.split())))[:200]
