"""A loopback model server that speaks Chat Completions, Responses and Messages, streamed or not.

    with ModelServer(lambda messages: "FINAL ANSWER: Term()", fault_rate=0.2) as server:
        sk.run("rooms", agents=[server.agent("anthropic")], ...)
    server.answered  # how often each request got its reply

`reply`, `fault`, `fault_rate` and `delay` may be changed while it runs. Requests that only check the server
are kept apart, in `checks`, and answered by `check`.
"""

import contextlib
import hashlib
import json
import random
import socket
import threading
import time
from collections import Counter
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import wire

TRANSIENT = (
    "rate limit",
    "server error",
    "overloaded",
    "dropped",
    "error in 200",
    "html",
    "ends early",
    "breaks",
)
LASTING = (*wire.LASTING_ERRORS, *wire.ENDINGS)
_APIS = {"completions": "chat", "responses": "responses", "messages": "messages"}


@dataclass
class Raw:
    """Returned by a reply function, to be sent just as it is."""

    body: object
    status: int = 200
    headers: dict | None = None


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict


def _read_whole(api, messages):
    size = sum(len(each["content"]) // 4 + 256 * each["content"].count("<image>") for each in messages)
    return Raw(wire.document(api, "None.", None, size))


class ModelServer:
    """`reply` takes chat messages, with each image as `<image>` in the text, and returns text or `Raw`.

    `fault` is a name in `LASTING` or `TRANSIENT`, or a function from the messages to one or to None.
    Transient faults at `fault_rate` follow from the seed, the request and its attempt, in any order of calls.
    """

    def __init__(
        self, reply=lambda messages: "ok", *, fault=None, fault_rate=0.0, seed=0, delay=0.0, keep=False
    ):
        self.reply, self.fault, self.fault_rate, self.seed, self.delay = reply, fault, fault_rate, seed, delay
        self.calls = Counter()  # attempts, by a hash of the request's model and messages
        self.answered = Counter()  # those of them that were given a reply
        self.faults = Counter()
        self.checks, self.check = [], _read_whole
        self.seen = [] if keep else None
        self.most_in_flight = 0
        self._in_flight = 0
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def agent(self, prefix="compatible", model="test", **settings):
        """An agent that talks to this server, needs no key, and retries without waiting."""
        return {"name": f"{prefix}/{model}", "base_url": self.url, "backoff": 0, **settings}

    def respond(self, path, headers, body):
        """The `Raw` to send, and the fault that decides how much of it is sent."""
        api = _APIS[path.rpartition("/")[2]]
        messages = wire.plain_messages(api, body)
        if messages[0]["content"] == "This is a test.":
            self.checks.append(messages)
            return self.check(api, messages), None
        key = hashlib.sha256(json.dumps([body["model"], messages]).encode()).hexdigest()[:16]
        fault = self.fault(messages) if callable(self.fault) else self.fault
        with self._lock:
            self.calls[key] += 1
            chance = random.Random(f"{self.seed} {key} {self.calls[key]}")
            if fault is None and chance.random() < self.fault_rate:
                fault = chance.choice(TRANSIENT)
            if fault:
                self.faults[fault] += 1
            if fault is None or fault in wire.ENDINGS:
                self.answered[key] += 1
            if self.seen is not None:
                self.seen.append(Seen(path, {name.lower(): value for name, value in headers.items()}, body))
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            time.sleep(self.delay)
            return self._raw(api, body, messages, fault, headers), fault
        finally:
            with self._lock:
                self._in_flight -= 1

    def _raw(self, api, body, messages, fault, headers):
        if fault == "html":
            return Raw("<html><body>Gateway warming up</body></html>")
        if fault in wire.ERRORS:
            status, error = wire.error(api, fault, headers.get("x-api-key") or headers.get("authorization"))
            if status == 200 and body.get("stream"):
                begun = wire.stream(api, wire.document(api, "FINAL", None, 1))[:2]
                return Raw(wire.event_stream([*begun, error]))
            return Raw(error, status, {"retry-after-ms": "1"} if fault == "rate limit" else None)
        # A reply that is never delivered must not use up one of the reply function's.
        text = "FINAL ANSWER: a wrong draft" if fault in TRANSIENT else self.reply(messages)
        if isinstance(text, Raw):
            return text
        document = wire.document(
            api, text, fault, sum(len(message["content"]) for message in messages) // 4 + 1
        )
        if not body.get("stream"):
            return Raw(json.dumps(document)[:-20] if fault in ("ends early", "breaks") else document)
        events = wire.stream(api, document)
        if fault in ("ends early", "breaks"):
            return Raw(wire.event_stream(events[:-2]))
        return Raw(wire.event_stream(events) + ("data: [DONE]\n\n" if api == "chat" else ""))


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # tests kill clients
            super().handle()

    def do_POST(self):
        length = int(self.headers["content-length"])
        sent = self.rfile.read(length)
        if len(sent) < length:
            raise ConnectionError
        raw, fault = self.server.model.respond(self.path, self.headers, json.loads(sent))
        if fault == "dropped":
            self.connection.shutdown(socket.SHUT_RDWR)
            raise ConnectionError
        text = raw.body if isinstance(raw.body, str) else json.dumps(raw.body)
        content = text.encode()
        self.send_response(raw.status)
        streamed = text.startswith(("event:", "data:"))
        self.send_header("content-type", "text/event-stream" if streamed else "application/json")
        self.send_header("content-length", str(len(content) + 100 * (fault == "breaks")))
        for name, value in (raw.headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
        self.close_connection = fault == "breaks"

    def log_message(self, *_):
        pass
