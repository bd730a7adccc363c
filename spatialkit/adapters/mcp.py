"""`spatialkit serve`: an MCP server on standard input and output, through which an assistant plays."""

import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import spatialkit as sk
from spatialkit.adapters import needs
from spatialkit.extend import Json, Planned, Rollout, recorded_rollout

with needs("mcp"):
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ImageContent, TextContent

Shown = list[TextContent | ImageContent]
INSTRUCTIONS = (
    "This is a test of spatial reasoning. Call `show`, and then answer each request with `reply` until you "
    "are told that the test is over. Work from what you are shown alone: use no other tool, file or code."
)


class Sitting:
    """An assistant's way through a list of episodes. It is never told a seed or a score."""

    def __init__(self, planned: list[Planned], out: Path, label: str) -> None:
        self.finished, self._planned, self._out, self._label = 0, planned, out, label
        self._episode: Rollout | None = None
        self._turn = threading.Lock()  # a client may make several calls at once

    def show(self) -> Shown:
        """Show the present episode so far, and the request that awaits a reply. Call this first."""
        with self._alone():
            return self._shown(whole=True)

    def reply(self, request: str, text: str) -> Shown:
        """Answer a request, given its id, and get the next. `text` is the whole reply, in the form asked."""
        with self._alone():
            episode = self._current()
            if episode is None:
                raise ToolError("The test is over, so this reply was not recorded.")
            if request.strip() != (awaited := self._id(episode)):
                raise ToolError(
                    f"Request {awaited} awaits a reply, and not {request!r:.20}, so nothing was recorded. "
                    "Call `show` to see the request."
                )
            episode.reply(text)
            return self._shown(whole=episode.done)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self._turn:
            try:
                yield
            except sk.SpatialkitError as error:
                print(f"Error: {error}", file=sys.stderr)
                self._close()  # the next call goes on from the record
                raise ToolError(re.sub(r"(seed ?)\d+", r"\1…", f"Tell the user: {error}")) from None

    def _current(self) -> Rollout | None:
        """The first episode that is unfinished."""
        while self.finished < len(self._planned):
            self._episode = self._episode or recorded_rollout(
                self._planned[self.finished],
                self._out,
                f"{self._label} (MCP harness, one context)",
                {"name": self._label, "harness": "mcp"},
                linear=True,
            )
            if not self._episode.done:
                break
            self._close()
            self.finished += 1
        return self._episode

    def _close(self) -> None:
        if self._episode:
            self._episode.close()
        self._episode = None

    def _id(self, episode: Rollout) -> str:
        replies = sum(message["role"] == "assistant" for message in episode.messages)
        return f"{self.finished + 1}-{replies + 1}"

    def _shown(self, whole: bool) -> Shown:
        episode = self._current()
        if episode is None:
            return [TextContent(text="The test is over, and every reply is saved.")]
        shown: Shown = []
        if whole:
            place = f"Episode {self.finished + 1} of {len(self._planned)}"
            shown.append(TextContent(text=f"{place}. Its scene has nothing to do with any earlier one."))
        for message in episode.messages if whole else episode.messages[-1:]:
            content = message["content"]
            if message["role"] == "assistant":
                content = f"You replied: {content}"
            parts: list[Json] = [{"text": content}] if isinstance(content, str) else content
            for part in parts:
                if "text" in part:
                    shown.append(TextContent(text=part["text"]))
                else:
                    png = part["image_url"]["url"].partition(",")[2]
                    shown.append(ImageContent(data=png, mime_type="image/png"))
        return [*shown, TextContent(text=f"Answer with `reply`. This request's id is {self._id(episode)}.")]


def serve(planned: list[Planned], out: Path, label: str) -> None:
    """Serve these episodes until the client disconnects."""
    server = MCPServer("spatialkit", instructions=INSTRUCTIONS, log_level="WARNING")
    sitting = Sitting(planned, out, label)
    for tool in (sitting.show, sitting.reply):
        server.add_tool(tool, structured_output=False)
    try:
        server.run()
    finally:
        news = "The test is over." if sitting.finished == len(planned) else "Serve again to go on."
        print(f"The client has disconnected. Every reply is saved in {out}. {news}", file=sys.stderr)
