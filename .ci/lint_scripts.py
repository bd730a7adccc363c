"""Lints the JavaScript as browsers get it. The files share one scope, so they are joined first."""

import subprocess
import sys
from pathlib import Path

from spatialkit.viz.widgets.assets import script
from spatialkit.viz.widgets.widget import WIDGET_SCRIPT

LINTER = "oxlint@1.97.0"
JOINED = Path("build/scripts")

scripts = {"widget": WIDGET_SCRIPT, "report": script("report")}
JOINED.mkdir(parents=True, exist_ok=True)
for name, code in scripts.items():
    (JOINED / f"{name}.mjs").write_text(code, encoding="utf-8")
options = ["--config", ".ci/oxlint.json", "--deny-warnings", "--no-ignore"]
sys.exit(subprocess.call(["npx", "--yes", LINTER, *options, *(JOINED / f"{name}.mjs" for name in scripts)]))
