"""A task's tools as native ones, with the words that its briefing has."""

from spatialkit.core.messages import ToolDefinition
from spatialkit.suites.tabletop.env import TabletopEnv
from spatialkit.suites.tabletop.tools import choices, described, parameters, tool_name


def action_tools(env: TabletopEnv) -> list[ToolDefinition]:
    words = choices(env.world)
    return [
        ToolDefinition(
            tool_name(tool),
            described(tool, env.world.scene.rings),
            {
                name: {"type": "string", "enum": list(words[name])} if name in words else {"type": "number"}
                for name in parameters(tool)
            },
        )
        for tool in env.tools
    ]
