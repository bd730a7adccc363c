"""A loopback stand-in for the batch APIs of OpenAI and Anthropic, beside their live ones.

Results come unordered. Only items that succeed are billed. An Anthropic batch shows nothing of its requests
until it has ended. `on_step(name, when)` is called before and after each step, and may block or raise.
A `KeyError` before a step gives a 404.
"""

import email
import json
import random
import re
import threading
from collections import Counter
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

from tests.support import wire
from tests.support.server import ModelServer, _Handler

_APIS = {"/v1/responses": "responses", "/v1/chat/completions": "chat", "/v1/messages": "messages"}


class BatchServer(ModelServer):
    """`item_fault(messages)` gives None, "expired", or a name in `wire.ERRORS`."""

    def __init__(self, *arguments, **more):
        super().__init__(*arguments, **more)
        self._http.RequestHandlerClass = _BatchHandler
        self.batches, self.files = [], {}
        self.billed = Counter()  # items that succeeded, by their body
        self.on_step = lambda name, when: None
        self.item_fault = lambda messages: None
        self.running = False  # while true, no batch ends
        self.longest_queue = 50_000  # OpenAI fails a larger batch after creating it
        self._batch_lock = threading.Lock()

    def add(self, items, url="/v1/messages", metadata=None):
        """`items` are pairs of a `custom_id` and a body."""
        names = [name for name, _ in items]
        assert len(set(names)) == len(names) and all(re.fullmatch(r"[\w-]{1,64}", name) for name in names)
        assert not any({"stream", "stream_options"} & body.keys() for _, body in items)
        number = len(self.batches)
        batch = {"id": f"batch_{number}", "at": 1_700_000_000 + number // 2, "items": items, "url": url}
        self.batches.append(batch | {"metadata": metadata, "results": None})
        return self.batches[-1]

    def _end(self, batch):
        if batch["results"] is None and not self.running:
            items = batch["items"] if len(batch["items"]) <= self.longest_queue else []
            batch["results"] = [(name, *self._result(_APIS[batch["url"]], body)) for name, body in items]
            random.Random(0).shuffle(batch["results"])

    def _result(self, api, body):
        messages = wire.plain_messages(api, body)
        if fault := self.item_fault(messages):
            return (None, None) if fault == "expired" else wire.error(api, fault, "key")
        self.billed[json.dumps(body)] += 1
        prompt = sum(len(message["content"]) for message in messages) // 4 + 1
        return 200, wire.document(api, self.reply(messages), None, prompt)

    def _as_openai(self, batch):
        shown = {
            "id": batch["id"],
            "object": "batch",
            "created_at": batch["at"],
            "metadata": batch["metadata"],
        }
        if batch["results"] is None:
            return shown | {"status": "in_progress"}
        if not batch["results"]:
            error = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}
            return shown | {"status": "failed", "errors": {"data": [error]}}
        for field, is_good in (("output_file_id", True), ("error_file_id", False)):
            lines = [
                {"custom_id": name, "response": {"status_code": status, "body": body}, "error": None}
                if status
                else {"custom_id": name, "response": None, "error": {"code": "batch_expired"}}
                for name, status, body in batch["results"]
                if (status == 200) == is_good
            ]
            shown[field] = f"{batch['id']}-{field}" if lines else None
            self.files[shown[field]] = "".join(json.dumps(line) + "\n" for line in lines)
        has_expired = any(status is None for _, status, _ in batch["results"])
        return shown | {"status": "expired" if has_expired else "completed"}

    def _as_anthropic(self, batch):
        counts = Counter(_outcome(*result)["result"]["type"] for result in batch["results"] or ())
        return {
            "id": batch["id"],
            "created_at": datetime.fromtimestamp(batch["at"], UTC).isoformat().replace("+00:00", "Z"),
            "processing_status": "ended" if counts else "in_progress",
            "request_counts": {"processing": 0 if counts else len(batch["items"]), **counts},
        }

    def step(self, method, path, query, content, kind):
        """The step's name, and a function that takes it and gives the reply."""
        is_anthropic = "/messages/" in path
        shown = self._as_anthropic if is_anthropic else self._as_openai
        parts = path.removeprefix("/v1/").removeprefix("messages/").split("/")
        by_id = {batch["id"]: batch for batch in self.batches}

        def upload():
            form = email.message_from_bytes(f"content-type: {kind}\r\n\r\n".encode() + content)
            fields = {
                part.get_param("name", header="content-disposition"): part.get_payload(decode=True).decode()
                for part in form.get_payload()
            }
            assert fields["purpose"] == "batch"
            self.files[name := f"file-{len(self.files)}"] = fields["file"]
            return {"id": name}

        def create():
            body = json.loads(content)
            if is_anthropic:
                return shown(self.add([(item["custom_id"], item["params"]) for item in body["requests"]]))
            lines = [json.loads(line) for line in self.files[body["input_file_id"]].splitlines()]
            assert {(line["method"], line["url"]) for line in lines} == {("POST", body["endpoint"])}
            assert body["completion_window"] == "24h"
            items = [(line["custom_id"], line["body"]) for line in lines]
            return shown(self.add(items, body["endpoint"], body["metadata"]))

        def page():  # short, so that paging is needed
            names = list(by_id)[::-1]
            after = query.get("after_id" if is_anthropic else "after")
            rest = names[names.index(after[0]) + 1 :] if after else names
            size = min(2, int(query["limit"][0]))
            return {"data": [shown(by_id[name]) for name in rest[:size]], "has_more": len(rest) > size}

        def retrieve():
            self._end(by_id[parts[1]])
            return shown(by_id[parts[1]])

        def download():
            if not is_anthropic:
                return self.files[parts[1]]
            return "".join(json.dumps(_outcome(*result)) + "\n" for result in by_id[parts[1]]["results"])

        if method == "POST":
            return ("upload", upload) if parts == ["files"] else ("create", create)
        return [("list", page), ("retrieve", retrieve), ("download", download)][len(parts) - 1]


def _outcome(name, status, body):
    if status is None:
        return {"custom_id": name, "result": {"type": "expired"}}
    result = {"type": "succeeded", "message": body} if status == 200 else {"type": "errored", "error": body}
    return {"custom_id": name, "result": result}


class _BatchHandler(_Handler):
    def do_POST(self):
        if self.path in _APIS:
            super().do_POST()
        else:
            self.do_GET()

    def do_GET(self):
        server, url = self.server.model, urlsplit(self.path)
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        name, take = server.step(
            self.command, url.path, parse_qs(url.query), content, self.headers["content-type"]
        )
        try:
            server.on_step(name, "before")
            with server._batch_lock:
                status, reply = 200, take()
        except KeyError:
            status, reply = 404, {"error": {"type": "not_found_error", "message": "No such batch"}}
        server.on_step(name, "after")
        body = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
