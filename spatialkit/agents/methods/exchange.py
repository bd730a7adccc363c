"""Running a method on one request. Its calls are made, or read back from the record."""

import asyncio
import inspect
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from spatialkit.agents.callables import as_service_error
from spatialkit.agents.history import InnerRequest, encodable
from spatialkit.agents.methods.chat import Chat, Replies, reusable
from spatialkit.agents.methods.context import ChatMessages, MethodContext
from spatialkit.agents.methods.examples import examples
from spatialkit.agents.spec import Method
from spatialkit.core.agent import Agent, ServiceError, Stopped
from spatialkit.core.episode import Fact, InnerCall, Journal, Json
from spatialkit.core.errors import RecordError, SpatialkitError
from spatialkit.core.messages import Conversation, Message, Reply, Request
from spatialkit.core.seeding import content_hash

MAX_ASKS = 100  # for one request
Recorder = Callable[[Reply], object]


class Caller:
    """Makes one episode's calls to an agent. Any number may be in flight, under different keys."""

    is_rehearsal = False  # as in a forecast, where nothing that could cost money may run

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.is_halted = False  # once set, no further call is sent

    async def call(self, request: Request, record: Recorder) -> Reply:
        """Ask, and hand the reply to `record` at once. Raises `ServiceError`, or `Stopped` once halted."""
        if self.is_halted:
            raise Stopped
        reply = await self._agent.reply(request)
        record(reply)
        return reply


class Exchange:
    """A method at work on one request. With no caller, it replays a request that is answered already.

    A failed call ends the method where it stands, so that no fault of a service can become an answer.
    """

    def __init__(
        self, method: Method, request: Request, journal: Journal, replies: Replies, caller: Caller | None
    ) -> None:
        self._method, self._journal, self._replies, self._caller = method, journal, replies, caller
        self._request = replace(request, context=None)
        recorded = journal.episode.inner_calls.get(request.key, {})
        # By content and not by order, since calls that are in flight together come back in any order.
        self._recorded = {(call.conversation.digest, call.sample): call for call in recorded.values()}
        self._keys = (key for number in count(1) if (key := f"{request.key}#{number}") not in recorded)
        self._samples: Counter[str] = Counter()
        self._heard: dict[tuple[int, str], Reply] = {}
        self._calls: list[asyncio.Task[Reply | None]] = []
        self._waiting: list[asyncio.Future[Any]] = []
        self._failure: Exception | None = None
        self._has_ended = asyncio.Event()

    async def run(self, messages: list[Message], state: Json, has_branches: bool) -> tuple[Reply, Json]:
        """The method's reply and its state. It returns or raises only once the calls begun are recorded.

        `has_branches` says whether side requests begin with this request's history.
        """
        self._given, self._has_branches = messages, has_branches
        self._chat = Chat(messages, self._replies)
        header, request = self._journal.episode.header, self._request
        notes: dict[str, str] = {}
        episode = content_hash(header.episode)  # the id has the seed, from which the scene follows
        services = self._ask, self._keep, partial(examples, header, request)
        context = MethodContext(header.suite, episode, request.kind, request.key, state, *services, notes)
        task = asyncio.create_task(self._work(context))
        try:
            await self._has_ended.wait()
            task.cancel()
            await asyncio.gather(*self._calls)
        finally:
            for each in (task, *self._calls, *self._waiting):
                each.cancel()
        if self._failure:
            raise self._failure
        return replace(self._reply(task.result()), notes=notes or None), context.state

    async def _work(self, context: MethodContext) -> object:
        try:
            result = self._method.function(self._chat.shown(), context, **self._method.settings)
            return await result if inspect.isawaitable(result) else result
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            self._fail(as_service_error(f"The method {self._method.name}", error))
            return None
        finally:
            self._has_ended.set()

    def _fail(self, error: Exception) -> None:
        self._failure = self._failure or error
        if self._caller:
            self._caller.is_halted = True
        self._has_ended.set()

    async def _ask(self, messages: ChatMessages | str, text_only: bool, settings: Json) -> str:
        conversation = self._chat.conversation(messages)
        if self._samples.total() >= MAX_ASKS:
            self._fail(self._error(f"asked more than {MAX_ASKS} times for {self._request.key}"))
        digest, sample = conversation.digest, self._samples[conversation.digest]
        self._samples[digest] += 1
        recorded = self._recorded.pop((digest, sample), None)
        if recorded and recorded.settings == settings:
            reply: Reply | None = recorded.reply
        elif self._has_ended.is_set():
            reply = None
        else:
            inner = replace(self._inner(conversation), text_only=text_only, sample=sample, settings=settings)
            self._calls.append(asyncio.create_task(self._call(inner)))
            reply = await asyncio.shield(self._calls[-1])  # a call that the method drops is still paid for
        if reply is None:
            return await self._until_cancelled()
        self._heard[sample, digest] = reply
        return reply.readable

    def _inner(self, conversation: Conversation) -> InnerRequest:
        # Calls in flight together cannot read each other, so only the first writes for the side requests.
        is_shared = self._has_branches and all(call.done() for call in self._calls)
        continues = self._replies.is_continued_by(conversation)
        size = reusable(conversation.messages(), self._given, self._request.kind, continues, is_shared)
        own: dict[str, Any] = {"key": next(self._keys), "conversation": conversation, "reusable": size}
        return InnerRequest(**vars(self._request) | own)

    async def _until_cancelled(self) -> str:
        self._waiting.append(asyncio.get_running_loop().create_future())
        return str(await self._waiting[-1])

    async def _call(self, inner: InnerRequest) -> Reply | None:
        def record(reply: Reply) -> None:
            key = self._request.key
            call = InnerCall(inner.kind, inner.conversation, reply, None, key, inner.sample, inner.settings)
            self._journal.add_call(inner.key, call)
            self._replies.add(call)

        try:
            if self._caller is None:
                raise self.differs()
            return await self._caller.call(inner, record)
        except Exception as error:
            if isinstance(self._failure, Stopped):  # that was only the result of this error
                self._failure = None
            self._fail(error)
            return None

    async def _keep(self, name: str, make: Callable[[], Any]) -> Any:
        key = f"{self._request.key}#{name}"
        if key not in self._journal.episode.facts:
            if self._caller is None:
                self._fail(self.differs())
                return await self._until_cancelled()
            value = "" if self._caller.is_rehearsal else make()
            text = json.dumps(await value if inspect.isawaitable(value) else value)
            if self._has_ended.is_set():
                await self._until_cancelled()
            try:
                self._journal.keep(key, lambda: Fact({"value": json.loads(text)}))
            except SpatialkitError as error:  # a full disk
                self._fail(error)
                await self._until_cancelled()
        return json.loads(json.dumps(self._journal.episode.facts[key].data["value"]))

    def _reply(self, result: object) -> Reply:
        """The method's result as a reply. If it passes on one of the model's, that keeps how it ended."""
        if not isinstance(result, str):
            raise self._error(f"returned {type(result).__name__}, and not text")
        for _, reply in sorted(self._heard.items()):
            if reply.readable.strip() == result.strip():
                text = result if reply.finish == "stop" else reply.text
                return Reply(text, reply.finish, reply.reasoning, cost_usd=0.0)
        if not result.strip():
            raise self._error("returned no text")
        return Reply(encodable(result), cost_usd=0.0)

    def _error(self, problem: str) -> ServiceError:
        return ServiceError(f"The method {self._method.name} {problem} ({self._method.where}).")

    def differs(self, cause: str = "") -> RecordError:
        return RecordError(
            f"{self._journal.episode.header.episode}: the method {self._method.name} does not ask for "
            f"{self._request.key} what it asked when that was recorded{cause}. If its code has changed, put "
            "the old code back, or give the agent a new label or a new folder. If it uses chance, the clock "
            "or a file, get those values through ctx.keep."
        )
