"""The gallery in the docs follows the task cards."""

import re
import runpy
from pathlib import Path

from spatialkit.suites.tabletop.tasks import task_names

DOCS = Path(__file__).resolve().parents[3] / "docs"


def test_the_gallery_is_up_to_date():
    script = DOCS / "scripts" / "tabletop_gallery.py"
    written = (DOCS / "generated" / "tabletop-gallery.md").read_text(encoding="utf-8")
    assert written == runpy.run_path(str(script))["page"](), f"Run {script}"
    pictures = {path.name for path in (DOCS / "generated" / "images" / "tabletop").glob("*.webp")}
    assert pictures == set(re.findall(r"images/tabletop/(.*)\)", written))
    assert len(pictures) == 3 * len(task_names())
