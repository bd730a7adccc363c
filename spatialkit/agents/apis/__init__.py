"""The three wire formats: a request written, and a reply read, as plain JSON."""

from spatialkit.agents.apis.base import WireFormat
from spatialkit.agents.apis.chat import ChatCompletions
from spatialkit.agents.apis.messages import Messages
from spatialkit.agents.apis.responses import Responses

APIS: dict[str, WireFormat] = {"chat": ChatCompletions(), "messages": Messages(), "responses": Responses()}
