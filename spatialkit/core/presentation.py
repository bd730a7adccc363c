"""A suite's requests as one agent gets them: with its own system prompt, and perhaps with tools."""

from dataclasses import asdict, replace
from typing import Any

from spatialkit.core.episode import Fact, Journal
from spatialkit.core.messages import Conversation, Message, Request, ToolDefinition
from spatialkit.core.suite import Suite

TOOLS_NOTICE = (
    "Your actions are given to you as tools. Wherever you are told to write actions after a label, call the "
    "tools instead, with all the calls of one turn in one reply and in order. Answer any other "
    "question in text."
)


class Presentation:
    """Rewrites an episode's requests before they are recorded, so that the record has them as sent."""

    def __init__(self, suite: Suite[Any], journal: Journal) -> None:
        header = journal.episode.header
        settings = header.agent_settings if header.agent_kind in ("model", "callable") else {}
        self._system: str | None = settings.get("system")
        self._tools: tuple[ToolDefinition, ...] = ()
        if settings.get("actions") == "tools" and (tools := suite.tools):
            fact = journal.keep("tools", lambda: Fact({"tools": list(map(asdict, tools(header)))}))
            self._tools = tuple(ToolDefinition(**tool) for tool in fact.data["tools"])
        self._rewritten: dict[str, Conversation | None] = {}

    def of(self, request: Request) -> Request:
        if self._system is None and not self._tools:
            return request
        conversation = self._conversation(request.conversation) or request.conversation
        return replace(request, conversation=conversation, tools=self._tools)

    def _conversation(self, conversation: Conversation) -> Conversation | None:
        new, rewritten = [], None
        for link in conversation.links():
            if link.digest in self._rewritten:
                rewritten = self._rewritten[link.digest]
                break
            new.append(link)
        for link in reversed(new):
            is_system = link.before is None and link.last.role == "system"
            if link.before is None:
                rewritten = self._opening(link.last.text if is_system else "")
            if not is_system:
                rewritten = Conversation(link.last, rewritten)
            self._rewritten[link.digest] = rewritten
        return rewritten

    def _opening(self, suites_own: str) -> Conversation | None:
        parts = [suites_own if self._system is None else self._system, TOOLS_NOTICE if self._tools else ""]
        text = "\n\n".join(part for part in parts if part.strip())
        return Conversation(Message("system", text)) if text else None
