"""The rooms actions as native tools. The briefing has their rules."""

from spatialkit.core.messages import ToolDefinition
from spatialkit.suites.rooms.options import RoomsOptions

_NAME = {"name": {"type": "string", "description": "The name of an object or a door."}}
_DEGREES = {"degrees": {"type": "integer", "description": "A multiple of 90, from -270 to 270."}}
_CHANGES = {
    "changes": {"type": ["string", "null"], "description": "Your report of changes, or null if none is due."}
}
_MOVES = {
    "moves": {
        "type": ["string", "null"],
        "description": 'Jumps and rotations to make first, such as "JumpTo(name), Rotate(90)", or null.',
    }
}


def action_tools(options: RoomsOptions) -> list[ToolDefinition]:
    """The tools of a turn. With `moves`, a model that makes one call in a reply can give a whole turn."""
    if options.mode != "active":
        return []
    query = ToolDefinition(
        "Query", "Get where something that you have observed is. Ends the turn.", _NAME | _MOVES
    )
    return [
        ToolDefinition("JumpTo", "Move onto an object or a door that is in your view.", _NAME),
        ToolDefinition("Rotate", "Turn where you stand; positive is clockwise.", _DEGREES),
        ToolDefinition("Observe", "Look ahead. Ends the turn.", _MOVES),
        *([query] if options.allow_query else []),
        ToolDefinition(
            "Term", "Stop exploring. It is a turn by itself.", _CHANGES if options.revision else {}
        ),
    ]
