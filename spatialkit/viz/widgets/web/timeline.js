// The slider, its buttons and its keys.

const PACES = { "0.5×": 1200, "1×": 600, "2×": 300, "5×": 120 }; // milliseconds a turn

// `seek` goes to a turn, and resolves once that turn shows.
function createTimeline(seek) {
  let turn = 0, last = 0, mistakes = [], playing = null;
  const byHand = (to) => {
    pause();
    seek(to);
  };
  const slider = html("input", { type: "range", min: 0, "aria-label": "Turn", oninput: () => byHand(+slider.value) });
  const ticks = svg("svg", { preserveAspectRatio: "none" });
  const counter = html("span", { class: "sk-counter" });
  const back = iconButton("previous", "Previous turn (←)", () => byHand(turn - 1));
  const forward = iconButton("next", "Next turn (→)", () => byHand(turn + 1));
  const toggle = iconButton("play", "Play (space)", () => (playing ? pause() : play()));
  const pace = html("select", { "aria-label": "Speed" }, ...Object.keys(PACES).map((name) => html("option", { selected: name === "1×" }, name)));
  const jump = html("button", {
    title: "The next turn at which a belief goes wrong (n)",
    onclick: () => byHand(mistakes.find((at) => at > turn) ?? mistakes[0]),
  }, "Next mistake");
  const node = html("div", { class: "sk-bar sk-timeline" },
    back, toggle, forward, html("div", { class: "sk-slider" }, ticks, slider), counter, pace, jump);

  function pause() {
    if (playing) setIcon(toggle, "play", "Play (space)");
    playing = null;
  }

  async function play() {
    const mine = (playing = Symbol());
    setIcon(toggle, "pause", "Pause (space)");
    for (let to = turn < last ? turn + 1 : 0; playing === mine; to = turn + 1) {
      await Promise.all([seek(to), new Promise((resolve) => setTimeout(resolve, PACES[pace.value]))]);
      if (playing === mine && turn >= last) pause();
    }
  }

  function point(at) {
    slider.value = turn = at;
    counter.textContent = `${turn} / ${last}`;
    // Not `disabled`, which would drop the keyboard's focus at either end.
    [back.ariaDisabled, forward.ariaDisabled] = [turn <= 0, turn >= last];
  }

  return {
    node,
    point,
    pause,
    show(lastTurn, wrongTurns) {
      [last, mistakes] = [lastTurn, [...new Set(wrongTurns)].sort((a, b) => a - b)];
      slider.max = last;
      counter.style.minWidth = `${2 * String(last).length + 2}ch`;
      ticks.setAttribute("viewBox", `0 0 ${last || 1} 1`);
      ticks.replaceChildren(svg("path", { d: mistakes.map((at) => `M${at} 0v1`).join("") }));
      jump.disabled = !mistakes.length;
    },
    // A list keeps ↑, ↓ and Space, and a box of text keeps the keys that scroll it.
    press(event) {
      const { target } = event;
      const scrolls = target.closest(".sk-scroll");
      const action = {
        ArrowLeft: () => back.click(),
        ArrowRight: () => forward.click(),
        Home: !scrolls && (() => byHand(0)),
        End: !scrolls && (() => byHand(last)),
        n: () => jump.click(),
        " ": !scrolls && !target.matches("button, select, summary, [type=checkbox]") && (() => toggle.click()),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey || target.closest("dialog, [type=search]")) return;
      event.preventDefault();
      action();
    },
  };
}
