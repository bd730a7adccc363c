"""Write the pages of docs/generated that collect the docstrings of the modules that measure and decide."""

from importlib import import_module

from docs.scripts.pages import document, prose, save
from spatialkit.viz.figures.catalogue import drawers

MEASURES = {
    "Floors": "core.floors",
    "Rooms turns": "suites.rooms.scoring.turns",
    "Rooms maps": "suites.rooms.scoring.maps",
    "Rooms beliefs": "suites.rooms.scoring.beliefs",
    "Rooms answers": "suites.rooms.scoring.answers",
    "The ideal observer": "suites.rooms.observer",
    "Rooms revision": "suites.rooms.scoring.revision",
    "Rooms causes": "suites.rooms.scoring.causes",
    "Kinds of wrong belief": "suites.rooms.scoring.belief_errors",
    "Kinds of wrong answer": "suites.rooms.scoring.slips",
    "Board columns": "suites.board.scoring",
    "Board causes": "suites.board.causes",
    "Tabletop columns": "suites.tabletop.scoring",
    "Tabletop failures": "suites.tabletop.failures",
    "Tabletop aids": "suites.tabletop.aid_figure",
}
RULES = {
    "Reading a reply": "core.reading.answer",
    "History and caching": "agents.history",
    "Tool calls": "agents.tool_calls",
    "Service errors": "agents.models.faults",
    "Servers that drop input": "agents.models.input_checks",
    "The forecast": "sweep.forecast",
    "The cost cap": "sweep.budget",
    "Batches": "sweep.batches",
    "Changed code": "core.fingerprint",
    "Solved examples": "agents.methods.examples",
    "The sandbox": "agents.methods.sandbox",
    "Rooms scene files": "suites.rooms.world.scene_input",
    "Names that can be drawn": "suites.rooms.vision.appearance",
    "The authors' logs": "suites.rooms.tos_logs",
    "The authors' images": "suites.rooms.vision.tos_images",
    "ThreeDWorld": "suites.rooms.vision.tdw",
    "Board problem files": "suites.board.problem",
    "The tabletop servo": "suites.tabletop.physics.servo",
}


def sections(modules: dict[str, str]) -> list[str]:
    return [f"## {title}\n\n{prose(import_module(f'spatialkit.{name}'))}" for title, name in modules.items()]


def pages() -> dict[str, str]:
    figures = [f"### `{name}`\n\n{prose(drawer)}" for name, drawer in sorted(drawers().items())]
    return {
        "measures.md": document("Columns and causes", __file__, sections(MEASURES)),
        "rules.md": document("Detailed rules and formats", __file__, sections(RULES)),
        "figures.md": document("List of figures", __file__, figures),
    }


if __name__ == "__main__":
    for name, text in pages().items():
        save(name, text)
