"""The three wire formats: a request written, and a reply read, as plain JSON."""

from spatialkit.agents.models.apis.base import WireFormat
from spatialkit.agents.models.apis.chat import ChatCompletions
from spatialkit.agents.models.apis.messages import Messages
from spatialkit.agents.models.apis.responses import Responses

APIS: dict[str, WireFormat] = {"chat": ChatCompletions(), "messages": Messages(), "responses": Responses()}
