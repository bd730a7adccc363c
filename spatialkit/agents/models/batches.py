"""The batch APIs of OpenAI and Anthropic: submitting, finding and reading one batch."""

import json
from abc import abstractmethod
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, ClassVar, NamedTuple
from urllib.parse import quote

import httpx2

from spatialkit.agents.models.agent import NO_SUMMARIES, ModelAgent
from spatialkit.agents.models.faults import Fault, service_fault
from spatialkit.agents.models.spec import ModelSpec
from spatialkit.agents.prices import BATCH_SHARE
from spatialkit.core.episode import Json
from spatialkit.core.messages import Reply, Request

Results = dict[str, Json | Fault]  # by `custom_id`; an item that expired may be missing


class Rejected(Fault):
    """A batch was refused as a whole after it had been created, and nothing in it was billed."""


class Search(NamedTuple):
    """The outcome of looking for a batch whose id was lost."""

    id: str | None
    is_final: bool = True  # if not, a batch that is still running may be the one


class BatchService(ModelAgent):
    """A model that is asked in batches. Each method makes one attempt, and raises `Fault`."""

    path: ClassVar[str]
    cursor: ClassVar[str]  # the parameter that asks for the next page of a list

    @abstractmethod
    def item(self, custom_id: str, request: Request) -> bytes:
        """One request as a batch holds it."""

    @abstractmethod
    async def prepare(self, items: list[bytes]) -> Json:
        """Upload what `create` needs, which costs nothing, and give the body of its request."""

    @abstractmethod
    async def create(self, prepared: Json, token: str) -> str:
        """Buy the batch, and give its id. After a fault it may exist all the same."""

    @abstractmethod
    async def find(self, token: str, custom_ids: Collection[str], since: float) -> Search:
        """Look among the batches that were created no earlier than `since`."""

    @abstractmethod
    async def results(self, batch_id: str) -> Results | None:
        """The results of a batch, or None while it is running."""

    async def latest_creation(self) -> float:
        """When the account's newest batch was created, by the service's own clock."""
        newest = (await self._document(self.path, limit=1))["data"][:1]
        return _created(newest[0]) if newest else 0.0

    def reply_in(self, result: Json | Fault | None, request: Request) -> Reply | Fault:
        """An item's reply at the batch price, or why it has none."""
        if result is None:
            return Fault("attempt", "the batch ended without it")
        if isinstance(result, Fault):
            if NO_SUMMARIES not in result.detail:
                return result
            self._asks_for_summaries = False
            return Fault("attempt", result.cause, result.detail)
        try:
            reply = self.read(result, request)
        except Fault as fault:
            return fault
        return replace(reply, cost_usd=reply.cost_usd and reply.cost_usd * BATCH_SHARE)

    async def _listed(self, since: float) -> AsyncIterator[Json]:
        after: Json = {}
        while True:
            page = await self._document(self.path, limit=100, **after)
            for batch in page["data"]:
                if _created(batch) < since:
                    return
                yield batch
            if not (page.get("has_more") and page["data"]):
                return
            after = {self.cursor: page["data"][-1]["id"]}

    async def _get(self, path: str, **params: Any) -> bytes:
        response = await self._transport.use(
            lambda client, headers: client.get(
                path, cast_to=httpx2.Response, options={"headers": headers, "params": params}
            )
        )
        return bytes(response.content)

    async def _document(self, path: str, **params: Any) -> Json:
        return _parsed(await self._get(path, **params), "data" if params else "id")

    async def _create(self, body: bytes) -> str:
        response = await self._transport.use(
            lambda client, headers: client.post(
                self.path, cast_to=httpx2.Response, content=body, options={"headers": headers}
            )
        )
        return str(_parsed(response.content, "id")["id"])

    async def _lines(self, path: str) -> Iterator[Json]:
        lines = (await self._get(path)).splitlines()
        return iter([_parsed(line, "custom_id") for line in lines if line.strip()])


def _parsed(content: bytes, field: str) -> Json:
    """The JSON object with this field. A proxy may send a page instead, and a download may break off."""
    with suppress(ValueError):
        if isinstance(document := json.loads(content), dict) and field in document:
            return document
    raise Fault("attempt", "the reply has an unknown shape", content[:200].decode(errors="replace"))


def _created(batch: Json) -> float:
    moment = batch["created_at"]
    return datetime.fromisoformat(moment).timestamp() if isinstance(moment, str) else float(moment)


def _encoded(data: Json) -> bytes:
    return json.dumps(data, separators=(",", ":")).encode()


class OpenAIBatches(BatchService):
    """OpenAI's Batch API. A batch carries our token, by which it is found again."""

    path, cursor = "/batches", "after"

    def item(self, custom_id: str, request: Request) -> bytes:
        url = f"/v1{self._api.path}"
        return _encoded({"custom_id": custom_id, "method": "POST", "url": url, "body": self.body(request)})

    async def prepare(self, items: list[bytes]) -> Json:
        file = ("spatialkit.jsonl", b"\n".join([*items, b""]))
        uploaded = await self._transport.use(
            lambda client, headers: client.files.with_raw_response.create(
                file=file, purpose="batch", extra_headers=headers
            )
        )
        file_id = _parsed(uploaded.http_response.content, "id")["id"]
        return {"input_file_id": file_id, "endpoint": f"/v1{self._api.path}", "completion_window": "24h"}

    async def create(self, prepared: Json, token: str) -> str:
        return await self._create(_encoded(prepared | {"metadata": {"spatialkit": token}}))

    async def find(self, token: str, custom_ids: Collection[str], since: float) -> Search:
        ours = [
            batch["id"]
            async for batch in self._listed(since)
            if (batch.get("metadata") or {}).get("spatialkit") == token
        ]
        return Search(next(iter(ours), None))

    async def results(self, batch_id: str) -> Results | None:
        batch = await self._document(f"{self.path}/{quote(batch_id, safe='')}")
        if batch.get("status") not in ("completed", "failed", "expired", "cancelled"):
            return None
        files = [batch[name] for name in ("output_file_id", "error_file_id") if batch.get(name)]
        if batch["status"] == "failed" and not files:
            errors = (batch.get("errors") or {}).get("data") or [{}]
            is_queue_full = str(errors[0].get("code")).endswith("limit_exceeded")
            detail = str(errors[0].get("message") or "")
            raise Rejected("attempt" if is_queue_full else "sweep", "the batch was rejected", detail)
        results: Results = {}
        for file_id in files:
            for line in await self._lines(f"/files/{quote(file_id, safe='')}/content"):
                response = line.get("response") or {}
                if response.get("status_code") == 200:
                    results[line["custom_id"]] = response.get("body") or {}
                elif response:
                    results[line["custom_id"]] = service_fault(response["status_code"], response.get("body"))
        return results


class AnthropicBatches(BatchService):
    """Anthropic's Message Batches API. A batch has no metadata, so only its results show whose it is."""

    path, cursor = "/v1/messages/batches", "after_id"
    _STATUS: ClassVar = {
        "invalid_request_error": 400,
        "authentication_error": 401,
        "billing_error": 402,
        "permission_error": 403,
        "not_found_error": 404,
    }

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._first_ids: dict[str, str | None] = {}  # one `custom_id` of each batch that was looked into

    def item(self, custom_id: str, request: Request) -> bytes:
        return _encoded({"custom_id": custom_id, "params": self.body(request)})

    async def prepare(self, items: list[bytes]) -> Json:
        return {"requests": items}

    async def create(self, prepared: Json, token: str) -> str:
        return await self._create(b'{"requests":[%b]}' % b",".join(prepared["requests"]))

    async def find(self, token: str, custom_ids: Collection[str], since: float) -> Search:
        alike = [
            batch["id"]
            async for batch in self._listed(since)
            if sum(batch["request_counts"].values()) == len(custom_ids)
        ]
        for batch_id in alike:
            if batch_id not in self._first_ids and (results := await self.results(batch_id)) is not None:
                self._first_ids[batch_id] = next(iter(results), None)
            if self._first_ids.get(batch_id) in custom_ids:
                return Search(batch_id)
        return Search(None, all(batch_id in self._first_ids for batch_id in alike))

    async def results(self, batch_id: str) -> Results | None:
        path = f"{self.path}/{quote(batch_id, safe='')}"
        if (await self._document(path)).get("processing_status") != "ended":
            return None
        # By its path and not by `results_url`, so that the key goes to no other address.
        return {
            line["custom_id"]: self._outcome(line["result"]) for line in await self._lines(f"{path}/results")
        }

    def _outcome(self, result: Json) -> Json | Fault:
        if result["type"] == "succeeded":
            return dict(result["message"])
        if result["type"] != "errored":
            return Fault("attempt", f"the request was {result['type']}")
        error = result["error"].get("error") or result["error"]
        return service_fault(self._STATUS.get(error.get("type"), 500), error)


def open_batches(spec: ModelSpec) -> BatchService:
    return AnthropicBatches(spec) if spec.api == "messages" else OpenAIBatches(spec)
