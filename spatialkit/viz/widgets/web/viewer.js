// The viewer. `ask(what, details)` reaches the kernel in a notebook, and the file's own data in a report.

const BLANK = {
  title: "Nothing recorded yet", said: "", reasoning: "", shown: "", believed: "", remark: "",
  images: [], went_wrong: [], readings: [], notes: {},
};

function createLegend(shared) {
  const node = html("div", { class: "sk-legend", hidden: true });
  const entries = {};
  for (const [role, look] of Object.entries(LOOKS).filter(([, { listed }]) => listed)) {
    const box = html("input", {
      type: "checkbox",
      checked: !shared.hidden.has(role),
      onchange() {
        shared.hidden[box.checked ? "delete" : "add"](role);
        shared.repaint();
      },
    });
    entries[role] = html("label", { hidden: true, title: "Show or hide" }, box, legendKey(role), look.name);
    node.append(entries[role]);
  }
  return {
    node,
    clear: () => [node, ...Object.values(entries)].forEach((entry) => (entry.hidden = true)),
    add: (roles) => roles.forEach((role) => [node, entries[role]].forEach((entry) => entry?.removeAttribute("hidden"))),
  };
}

// Where one agent stands beside itself, each `name` takes from its `label` what tells the two apart.
function withNames(opened) {
  const partsOf = ({ label }) => label.split(" · ");
  const named = opened.map(({ entry, episode }) => {
    const twins = opened.map((other) => other.entry).filter(({ agent }) => agent === entry.agent);
    const isCommon = (part) => twins.every((twin) => partsOf(twin).includes(part));
    const name = [entry.agent, ...partsOf(entry).filter((part) => !isCommon(part))].join(", ");
    return { entry, episode, name, label: partsOf(entry).filter(isCommon).join(" · ") };
  });
  return named.map((one) => (named.some((other) => other !== one && other.name === one.name) ? { ...one, name: one.entry.id } : one));
}

// `onMove` is told the open episodes, the turn, and any cause that is marked there, each time that they show.
function createViewer(ask, onMove) {
  let index = { episodes: [] }, chosen = [], opened = [], last = 0, wanted = 0;
  let arranged = null, shown = null, working = null;
  let cause = null; // the one that the reader has asked to see, with its episode's id
  const panes = [];
  const shared = {
    hidden: new Set(HIDDEN_AT_FIRST),
    zoom: 1,
    pan: [0, 0],
    pointed: null,
    repaint: () => panes.forEach((pane) => pane.plan.paint()),
    point(name) {
      shared.pointed = name;
      panes.forEach((pane) => pane.plan.singleOut());
    },
  };
  // A stamp changes as a record grows, and so keeps stale answers out.
  const loadEpisode = remembered(16, (id, _stamp) => ask("episode", { id }));
  const loadFrame = remembered(200, (id, _stamp, turn) => ask("frame", { id, turn }));
  const loadGoal = remembered(16, (id, turn) => ask("goal", { id, turn }));
  const loadImage = imageLoader(ask);

  const takeKeys = () => node.focus({ preventScroll: true });
  const picker = createPicker(pick, takeKeys);
  const reader = createReader(ask, loadImage);
  const timeline = createTimeline(seek);
  const legend = createLegend(shared);
  const questions = createQuestions();
  const goal = html("input", { type: "checkbox", onchange: () => update() });
  const goalLabel = html("label", { class: "sk-goal", hidden: true, title: "Render the pictures again, with the goal marked" }, goal, "Show the goal");
  timeline.node.append(goalLabel);
  const row = html("div", { class: "sk-panes" });
  const status = html("div", { class: "sk-fault", role: "status" });
  const node = html("div", { class: "sk-viewer", tabindex: 0, onkeydown: timeline.press, onclick: follow },
    picker.node, timeline.node, status, row, legend.node, questions.node, reader.node);

  // Buttons that are drawn anew say in their data where they lead.
  function follow({ target }) {
    const { episode, call, tab, cause: name } = target.closest("button")?.dataset ?? {};
    if (call || name) timeline.pause();
    if (call) reader.open(opened.find(({ entry }) => entry.id === episode), call, tab);
    else if (name) showCause(episode, name);
  }

  // The evidence for a cause is at its turn if marks show it there, and otherwise in the answers that it cost.
  async function showCause(id, asked) {
    const { causes, length } = opened.find(({ entry }) => entry.id === id)?.episode ?? {};
    const found = causes?.find((each) => each.cause === asked) ?? causes?.find(({ fits }) => fits.includes(asked));
    if (!found) return seek(Infinity);
    cause = { ...found, id, asked, turn: found.turn ?? length - 1 };
    await seek(cause.turn);
    const answer = questions.reveal();
    (answer && !cause.marks.length ? answer : row).scrollIntoView({ block: "nearest" });
  }

  async function loadTurn({ entry, episode }, turn) {
    const at = Math.min(turn, episode.length - 1);
    const frame = episode.length ? await loadFrame(entry.id, entry.stamp, at) : BLANK;
    const images = goal.checked && episode.goal
      ? (await loadGoal(entry.id, at)).map((address, place) => loadImage(entry.id, null, place, address))
      : frame.images.map((digest, place) => loadImage(entry.id, digest, place, frame.addresses?.[digest]));
    return { frame, images: await Promise.all(images) };
  }

  function arrange(episodes) {
    const names = (list) => list.map(({ entry }) => entry.id).join();
    if (names(episodes) !== names(opened)) legend.clear();
    if (episodes[0].entry.scene !== opened[0]?.entry.scene) Object.assign(shared, { zoom: 1, pan: [0, 0] });
    opened = withNames(episodes);
    while (panes.length < opened.length) {
      const place = panes.length;
      panes.push(createPane(shared, seek, () => pick(chosen.toSpliced(place, 1))));
      row.append(panes[place].node);
    }
    panes.splice(opened.length).forEach((pane) => pane.node.remove());
    row.dataset.count = opened.length;
    opened.forEach((one, place) => panes[place].open(one, last));
    legend.add(opened.flatMap(({ episode }) => episode.roles));
    timeline.show(last, opened.flatMap(({ episode }) => episode.wrong));
    questions.show(opened, cause);
    goalLabel.hidden = !opened.some(({ episode }) => episode.goal);
  }

  // Everything is fetched before anything changes, so a step never shows half done.
  async function step(entries, turn) {
    const episodes = await Promise.all(entries.map(async (entry) => ({ entry, episode: await loadEpisode(entry.id, entry.stamp) })));
    const end = Math.max(0, ...episodes.map(({ episode }) => episode.length - 1));
    const at = Math.min(turn, end);
    const turns = await Promise.all(episodes.map((one) => loadTurn(one, at)));
    const focused = node.contains(document.activeElement) && document.activeElement;
    last = end;
    if (arranged !== JSON.stringify([entries, cause])) arrange(episodes);
    arranged = JSON.stringify([entries, cause]);
    const marked = entries.map(({ id }) => (id === cause?.id && at === cause.turn ? cause : null));
    turns.forEach(({ frame, images }, place) => panes[place].show(frame, images, at, marked[place]));
    if (focused && (!focused.isConnected || focused.closest("[hidden]"))) takeKeys();
    legend.add(turns.flatMap(({ frame }) => frame.drawing?.roles ?? []));
    timeline.point(Math.min(wanted, last));
    const ahead = at < node.dataset.turn && at > 0 ? at - 1 : at + 1;
    node.dataset.turn = at;
    onMove?.(entries.map(({ id }) => id), at, marked[0]?.asked);
    // Fetched once this turn has been painted. A failure shows when that turn does.
    requestAnimationFrame(() => setTimeout(() => episodes.forEach((one) => loadTurn(one, ahead).catch(() => {}))));
  }

  // Turns that a drag passes while one is loading are skipped.
  async function catchUp() {
    for (;;) {
      const entries = chosen.map((id) => index.episodes.find((entry) => entry.id === id));
      const next = JSON.stringify([entries, String(wanted), goal.checked, cause]);
      if (next === shown || !entries.length) return;
      shown = next;
      try {
        await step(entries, wanted);
        status.textContent = "";
      } catch (error) {
        timeline.pause();
        status.textContent = error.message;
      }
    }
  }

  const update = () => (working ??= catchUp().finally(() => (working = null)));

  // The last turn is held as Infinity, so that it stays the last as an episode grows or another is picked.
  function seek(turn) {
    wanted = turn >= last && last > 0 ? Infinity : Math.max(turn, 0);
    timeline.point(Math.min(wanted, last));
    return update();
  }

  function choose(ids) {
    chosen = ids;
    picker.show(index, chosen);
    return update();
  }

  // The control that was used may now be disabled or hidden, and the keys must go on working.
  function pick(ids) {
    const used = document.activeElement;
    choose(ids);
    if (used.disabled || used.hidden) takeKeys();
  }

  function isBeingRead() {
    const selection = getSelection();
    const isScrolled = [...row.querySelectorAll(".sk-scroll")].some((box) => box.scrollTop !== 0);
    const hasDialog = node.closest(".sk")?.querySelector("dialog[open]");
    return isScrolled || hasDialog || (!selection.isCollapsed && node.contains(selection.anchorNode));
  }

  return {
    node,
    showCause,
    // A turn of -1 is the last.
    open(ids, turn) {
      timeline.pause();
      wanted = turn < 0 ? Infinity : turn;
      return choose(ids);
    },
    // Takes a new list of episodes, and keeps the reader's place in it unless told to move.
    list(next, move = !chosen.length) {
      index = next;
      const kept = chosen.filter((id) => index.episodes.some((entry) => entry.id === id));
      if (move) wanted = index.turn < 0 ? Infinity : index.turn;
      else if (isBeingRead()) wanted = Math.min(wanted, last); // a new turn must not take the text away
      timeline.node.hidden = !index.episodes.length;
      if (!index.episodes.length) status.textContent = "No episode has begun yet.";
      return choose(kept.length ? kept : index.open);
    },
  };
}
