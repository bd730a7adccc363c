"""Stepping through episodes in JupyterLab. It needs Chromium."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

import spatialkit as sk
from benchmarks.measure import cpu_seconds, report
from spatialkit.viz.widgets.report import write_report
from tests.viz.browser.conftest import find_chromium, new_page
from tests.viz.browser.lab import Lab, serving

TARGET_MS = 100
CASES = {
    "rooms": ("rooms", 0, {}),
    "rooms, with images": ("rooms", 0, {"world": "both"}),
    "rooms, 16 rooms of 8 objects": ("rooms", 35, {"preset": "grid"}),
    "board, 200 actions": ("board", 44, {"probe_every": 1}),
    "tabletop": ("tabletop", 0, {"task": "four_pin_insertion", "max_steps": 30}),
}
# Wall time from moving the slider until the new turn has been painted. The viewer fetches one turn ahead,
# so a stride of 1 is stepping, and a stride of 2 is a jump that has to go to the kernel.
STEP_BACK = """async (viewer, stride) => {
  const slider = viewer.querySelector("[type=range]"), times = [];
  for (let turn = slider.max - stride; turn > 0 && times.length < 20; turn -= stride) {
    await new Promise((resolve) => setTimeout(resolve, 300));
    const start = performance.now();
    await new Promise((resolve) => {
      new MutationObserver(resolve).observe(viewer, { attributeFilter: ["data-turn"] });
      slider.value = turn;
      slider.dispatchEvent(new Event("input"));
    });
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - start);
  }
  return times;
}"""


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch)) as address,
        sync_playwright() as driver,
    ):
        lab = Lab(new_page(driver.chromium.launch(executable_path=find_chromium())), address, Path(scratch))
        for number, (name, (suite, seed, options)) in enumerate(CASES.items()):
            agent, folder = "random" if suite == "tabletop" else "forgetful", lab.folder / str(number)
            run = sk.run(suite, [agent], [seed], out=folder, progress=False, **options)
            for move, stride in {"step": 1, "jump": 2}.items():
                page = lab.run(f"sk.view({str(folder)!r}, turn=-1)")
                times = page.wait_for_selector(".sk-viewer[data-turn]").evaluate(STEP_BACK, stride)
                verdict = "met" if median(times) < TARGET_MS else "MISSED"
                print(
                    f"{f'viewer: a {move} in {name}':<58} {median(times):>10.0f} ms  wall, median of "
                    f"{len(times)}; slowest {max(times):.0f} ms  target {TARGET_MS} ms  {verdict}",
                    flush=True,
                )
            report(
                f"viewer: the report of {name}", cpu_seconds(partial(write_report, run, folder / "r.html"))
            )


if __name__ == "__main__":
    main()
