"""An `hf/` model as an agent. Its calls wait in a queue, which one thread answers in batches."""

import asyncio
import copy
import time
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar
from weakref import WeakValueDictionary

from spatialkit.agents.history import InnerRequest
from spatialkit.agents.local.calls import LocalCall, next_batch
from spatialkit.agents.local.model import LocalModel
from spatialkit.agents.local.spec import LocalSpec
from spatialkit.core.agent import Agent, OnLoss, Stopped
from spatialkit.core.episode import Header
from spatialkit.core.messages import Reply, Request
from spatialkit.core.seeding import content_hash

_THREAD = ThreadPoolExecutor(1, "spatialkit-hf")  # models share the machine, so they take turns
_PATIENCE = 4  # a batch writes for this many times as long as breaking it up would waste


class _Queue:
    """The calls that wait for one set of weights. Agents with the same weights share it."""

    in_use: ClassVar[WeakValueDictionary[object, "_Queue"]] = WeakValueDictionary()
    latest: ClassVar["_Queue | None"] = None  # stays loaded for the next sweep, or the next step of `sk.play`

    def __init__(self, spec: LocalSpec) -> None:
        self._model = LocalModel(spec.checkpoint, spec.settings.dtype)
        self._waiting: list[LocalCall] = []

    def add(self, call: LocalCall) -> None:
        self._waiting.append(call)
        _THREAD.submit(self._answer_a_batch)

    def _answer_a_batch(self) -> None:
        if not self._waiting:
            return
        _Queue.latest = self
        calls, batch = self._waiting[:], []
        try:
            if ready := [call for call in calls if self._is_ready(call)]:
                batch = next_batch(ready)
                self._generate(batch)
        except Exception as error:
            for call in calls:
                call.fail(f"{type(error).__name__}: {' '.join(str(error).split()):.600}")
        for call in calls:
            if call.result.done() or call in batch:
                self._waiting.remove(call)
                if not call.result.done():
                    self.add(call)

    def _is_ready(self, call: LocalCall) -> bool:
        if not (call.prompt or call.result.done()):
            self._model.encode(call)
        return not call.result.done()

    def _generate(self, batch: list[LocalCall]) -> None:
        """Write until all replies have ended, or until a few long ones have held up the rest for long enough.

        Those then go on in a later batch, which has to read their prompts again.
        """
        self._model.load()
        began, writing_since = time.monotonic(), 0.0

        def should_break_up() -> bool:
            nonlocal writing_since
            writing_since = writing_since or time.monotonic()
            running = sum(not call.result.done() for call in batch)
            unfinished = sum(not call.result.done() for call in self._waiting)
            could_run = min(batch[0].settings.batch_size, unfinished)
            reading_again = (writing_since - began) * running / len(batch)
            has_paid_off = time.monotonic() - writing_since > _PATIENCE * reading_again
            return 2 * running <= max(could_run, len(batch)) and has_paid_off and not batch[0].has_images

        self._model.generate(batch, should_break_up)


class LocalAgent(Agent):
    """A model in this process. Its samples follow from the episode's seed and repeat, and the request."""

    def __init__(self, spec: LocalSpec) -> None:
        self._spec = spec
        self._queue = _Queue.in_use.setdefault((spec.checkpoint, spec.settings.dtype), _Queue(spec))
        self._calls: set[LocalCall] = set()
        self._episode = (0, 0)

    def in_episode(self, header: Header) -> Agent:
        agent = copy.copy(self)
        agent._episode = header.seed, header.repeat
        return agent

    async def reply(self, request: Request, lost: OnLoss | None = None) -> Reply:
        spec, conversation = self._spec.for_request(request), request.conversation
        sample = request.sample if isinstance(request, InnerRequest) else 0
        seed = content_hash([self._episode, request.key.partition("#")[0], conversation.digest, sample])
        call = LocalCall(spec, spec.sent(conversation), int(seed[:15], 16))
        self._calls.add(call)
        try:
            self._queue.add(call)
            return await asyncio.wrap_future(call.result)
        finally:
            self._calls.discard(call)

    def stop_retrying(self) -> None:
        """Drop the replies that are half written, which cost nothing to begin again."""
        for call in self._calls:
            call.end(Stopped())
