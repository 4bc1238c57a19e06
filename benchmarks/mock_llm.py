"""A chat server on the loopback whose replies are scripted, for the tests and for llm_rate.py."""

import json
import re
import threading
import time
from collections import defaultdict, deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", prompt_tokens=100, **message):
    choice = {"finish_reason": finish_reason, "message": {"role": "assistant", "content": content, **message}}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 7}
    return Response(200, {"object": "chat.completion", "choices": [choice], "usage": usage})


def error(status, message, **headers):
    return Response(status, {"error": {"message": message}}, headers)


def prompt_of(body):
    return body["messages"][-1]["content"]


class GoldModel:
    """Answers from the gold. It sees only the prompt, and reads the sentences' numbers from there.

    Where two questions have the same prompt and different labels, it gives their answers in turn.
    """

    def __init__(self, records):
        self._records = defaultdict(deque)
        for record in records:
            texts = [sentence for passage in record.passages for sentence in passage.sentences]
            self._records[self._key(record.question, texts)].append(record)

    @staticmethod
    def _key(question, sentences):
        return "".join(question.split()), "".join("".join(sentences).split())

    def __call__(self, body):
        text, question = re.split(r"\n\n(?:Question: |问题：)", prompt_of(body))
        lines = re.findall(r"^\[(\d+)\] (.*)", text, re.MULTILINE)
        alike = self._records[self._key(question, [sentence for _, sentence in lines])]
        record = alike[0]
        alike.rotate(-1)
        shown = [
            (passage.title, index)
            for passage in record.passages
            for index, sentence in enumerate(passage.sentences)
            if sentence.strip()
        ]
        facts = {(fact.title, fact.sentence) for fact in record.evidence or ()}
        cited = [int(number) for (number, _), fact in zip(lines, shown, strict=True) if fact in facts]
        answer = "" if record.answer.type == "unanswerable" else record.answer.text
        return completion(json.dumps({"answer": answer, "evidence": cited}, ensure_ascii=False))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server, arrived = self.server, time.monotonic()
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.bodies.append(body)
        server.headers.append({name.lower(): value for name, value in self.headers.items()})
        server.arrivals.append(arrived)
        response = server.reply(body) if self.path == "/v1/chat/completions" else error(404, "Not found")
        if response is None:
            self.close_connection = True
            return
        content = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        time.sleep(max(0, arrived + server.delay - time.monotonic()))
        self.send_response(response.status)
        for name, value in {"Content-Type": "application/json", **response.headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)
        server.last_reply = time.monotonic()

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def serving(reply, delay=0.0):
    """`reply` turns a request's body into a Response, or into None to hang up."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.reply, server.delay = reply, delay
        server.bodies, server.headers, server.arrivals = [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
