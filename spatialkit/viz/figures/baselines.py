"""The scripted runs that are drawn when a user brings none."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from spatialkit.core.errors import SpatialkitError
from spatialkit.core.gl import require_gl
from spatialkit.runs.api import run

_EXPLORERS = ["blind", "random", "scout", "strategist", "forgetful"]
SWEEPS: dict[str, dict[str, Any]] = {
    "example": {"suite": "rooms", "agents": ["forgetful"], "seeds": 1},
    "active": {"suite": "rooms", "agents": _EXPLORERS, "seeds": "0-19", "revision": True},
    "passive": {"suite": "rooms", "agents": _EXPLORERS, "seeds": "0-19", "mode": "passive", "probes": []},
    "sizes": {
        "suite": "rooms",
        "agents": ["random", "scout", "forgetful"],
        "seeds": "0-7",
        "probes": [],
        "vary": {"rooms": [2, 3, 4]},
    },
    "board": {"suite": "board", "agents": ["blind", "random", "forgetful", "oracle"], "seeds": "0-329"},
    "tabletop": {"suite": "tabletop", "agents": ["blind", "oracle"], "seeds": "0-1"},
}


def run_baselines(folder: Path) -> dict[str, Path]:
    """Play what is not yet recorded, and give each sweep's folder.

    Each release has folders of its own, since its scripted agents may play otherwise.
    """
    folders = {}
    for name, sweep in SWEEPS.items():
        print(f"Scripted baselines: {name}", flush=True)
        out = folder / version("spatialkit") / name
        if name == "tabletop":
            try:
                require_gl()
            except SpatialkitError as error:
                print(f"These are played without images, so there will be no filmstrips. {error}")
                sweep, out = sweep | {"images": False}, out.with_name(f"{name}-without-images")
        run(**sweep, out=out)
        folders[name] = out
    return folders
