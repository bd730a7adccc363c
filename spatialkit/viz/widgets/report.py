"""`spatialkit report`: a run's diagnosis, summary and replays in one HTML file that opens offline."""

import base64
import gc
import gzip
import hashlib
import html
import io
from collections.abc import Collection, Hashable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import pandas as pd
import PIL.Image

from spatialkit.core.episode import Json
from spatialkit.core.errors import InputError, RecordError
from spatialkit.core.messages import Image
from spatialkit.core.notices import warn
from spatialkit.records.folder import write_whole
from spatialkit.records.format import encode
from spatialkit.results.run import Run
from spatialkit.viz.figures.labels import spelled
from spatialkit.viz.widgets import listing
from spatialkit.viz.widgets.assets import read_asset, script
from spatialkit.viz.widgets.replay import WORDS, Replay
from spatialkit.viz.widgets.report_diagnosis import diagnosis_html, diagnosis_tables

MOST_BYTES = 100_000_000  # of replays; a browser is slow to open more

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="color-scheme" content="light dark">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{seal}'">
<title>{title}</title>
<style>{style}</style>
<body class="sk sk-report">
<h1>{title}</h1>
{diagnosis}
<h2>Summary</h2>
<div class="sk-scroll">{summary}</div>
<p class="sk-faint">{key}</p>
<h2>Episodes</h2>
<p class="sk-fault">{note}</p>
<p class="sk-fault" id="stray" role="status"></p>
<noscript>The replays need JavaScript.</noscript>
<div id="viewer"></div>
{blocks}
<script type="module">{script}</script>
</html>
"""
_KEY = (
    "low and high bound the 95% interval of the score, over scenes. floor is what the best shallow "
    "strategy expects, and ceiling an ideal observer's score. A privileged agent reads hidden state. "
    "A limit is the value of an adapted option at which half of the score is lost."
)


def _block(name: str, content: str) -> str:
    """A block of data in the page. It holds only base64, so nothing that a model wrote can end it."""
    return f'<script type="text/plain" id="{name}">{content}</script>'


def _packed(name: str, data: Json) -> str:
    return _block(name, base64.b64encode(gzip.compress(encode(data).encode(), 6, mtime=0)).decode())


def _replay_data(replay: Replay, scoring: Json) -> Json:
    """A whole replay, in which what recurs (walls, and the messages of a prompt) is stored once."""
    shared: dict[Hashable, int] = {}

    def number(value: Hashable) -> int:
        return shared.setdefault(value, len(shared))

    frames = [replay.frame(turn) for turn in range(len(replay.frames))]
    for frame in frames:
        frame["words"] = {part: number(frame.pop(part)) for part in WORDS}
        if drawing := frame["drawing"]:
            drawing["paths"] = list(map(number, drawing["paths"]))
    outline = replay.outline(scoring)
    calls = {call["key"]: replay.calls.whole(call["key"]) for call in outline["calls"]}
    for call in calls.values():
        call["words"] = {part: number(call.pop(part)) for part in ("reply", "reasoning")}
        last = None
        for role, text, images in call["prompt"]:
            last = number((last, role, number(text), images))
        call["prompt"] = last
    return {"episode": outline, "frames": frames, "calls": calls, "shared": list(shared)}


def _smaller(image: Image) -> str:
    buffer = io.BytesIO()
    PIL.Image.fromarray(image.pixels()).save(buffer, "WEBP", quality=85, method=1)
    return f"data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _replays(run: Run, examples: Collection[str]) -> tuple[list[Json], list[str]]:
    """Pack the examples, and then scene by scene, so that a full file still lets agents be compared."""
    entries, scorings = listing.entries(run), listing.scorings(run, run.episodes["episode"])
    order = run.episodes.sort_values(["seed", "scene_id"], kind="stable").index
    blocks: dict[str, str] = {}
    size = 0
    for row in sorted(order, key=lambda row: entries[row]["id"] not in examples):
        if size > MOST_BYTES:
            break
        entry = entries[row]
        name, new = f"replay-{row}", {}
        entry["block"] = name
        try:
            replay = Replay(run[entry["id"]])
            new[name] = _packed(name, _replay_data(replay, scorings[entry["id"]]))
        except Exception as error:  # one bad record must not cost the report
            fault = f"{entry['id']} cannot be replayed: {type(error).__name__}: {error}"
            warn(fault)
            new[name] = _packed(name, {"fault": fault})
        else:
            for digest in sorted(replay.images.keys() - blocks.keys()):
                with suppress(RecordError):  # the page says that it is missing
                    new[digest] = _block(digest, _smaller(replay.images[digest]))
        blocks |= new
        size += sum(map(len, new.values()))
    return [entry for entry in entries if "block" in entry], list(blocks.values())


def _summary(run: Run) -> str:
    table = run.summary()
    for name in takewhile(lambda name: name not in ("score", "limit"), list(table)):  # the options
        table[name] = ["–" if pd.isna(value) else spelled(value) for value in table[name]]
    kinds = run.episodes.groupby("agent")["agent_kind"].unique().map(", ".join)
    place = list(table).index("agent") + 1  # a wide table scrolls, and these must not be missed
    table.insert(place, "privileged", table.pop("privileged"))
    table.insert(place, "kind", table["agent"].map(kinds))
    return str(table.to_html(index=False, float_format="{:.3f}".format, na_rep="–", border=0))


def write_report(run: Run, path: Path) -> Path:
    if not len(run):
        raise InputError(f"{run.folders[0]}: has no episodes yet")
    causes = diagnosis_tables(run)
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)  # searching the many short-lived shapes for cycles is a waste of time
    try:
        entries, blocks = _replays(run, {name for _, table in causes for name in table["example"]})
    finally:
        gc.set_threshold(*thresholds)
    note = ""
    if len(entries) < len(run):
        note = (
            f"The summary covers all {len(run):,} episodes. To keep the file small enough to open, "
            f"only {len(entries):,} have replays: the examples of causes, and then the lowest seeds."
        )
        warn(note)
    index = {"episodes": entries, "open": [entries[0]["id"]], "turn": 0, "live": False}
    code = script("report")
    page = _PAGE.format(
        seal=base64.b64encode(hashlib.sha256(code.encode()).digest()).decode(),
        title=html.escape(f"{', '.join(folder.name for folder in run.folders)}: spatialkit report"),
        style=read_asset("style.css"),
        diagnosis=diagnosis_html(causes, {entry["id"] for entry in entries}),
        summary=_summary(run),
        key=_KEY,
        note=note,
        blocks="\n".join([_packed("index", index), *blocks]),
        script=code,
    )
    write_whole(path.expanduser().resolve(), page.encode(errors="replace"))
    return path
