// Choosing an episode, and others on the same scene to put beside it.

const MOST_LISTED = 1000;
const MOST_PANES = 4;

function createPicker(choose, leave) {
  let entries = [], chosen = [];
  const describe = ({ agent, label, status, score }) =>
    [agent, label, status === "done" ? score != null && `score ${twoPlaces(score)}` : status].filter(Boolean).join(" · ");
  const option = (entry) => html("option", { value: entry.id }, describe(entry));
  const find = (id) => entries.find((entry) => entry.id === id);

  const filter = html("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter the episodes",
    oninput() {
      const matches = matching();
      if (matches.length === 1 && matches[0].id !== chosen[0]) open(matches[0]);
      else list();
    },
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey) return;
      const matches = matching();
      if (matches.length && !matches.includes(find(chosen[0]))) open(matches[0]);
      leave();
    },
  });
  const select = html("select", { "aria-label": "Episode", onchange: () => open(find(select.value)) });
  const compare = html("select", { "aria-label": "Compare with", onchange: () => choose([...chosen, compare.value]) });
  const back = iconButton("previous", "Previous episode", () => open(neighbour(-1)));
  const forward = iconButton("next", "Next episode", () => open(neighbour(1)));
  const live = html("span", { class: "sk-live", hidden: true }, "running");
  const node = html("div", { class: "sk-bar sk-picker" }, back, select, forward, filter, compare, live);

  // A number matches only itself, and binds to "seed" before it: "seed 1" leaves out seed 12.
  function matching() {
    const terms = filter.value.toLowerCase().match(/seed \d+|\S+/g) ?? [];
    const wanted = terms.map((term) => (/^(seed )?\d+$/.test(term) ? ` ${term} ` : term));
    return entries.filter((entry) => {
      const text = ` ${describe(entry)} ${entry.id} `.toLowerCase();
      return wanted.every((term) => text.includes(term));
    });
  }

  // In a comparison, the arrows keep the first agent and go from scene to scene.
  function neighbour(step) {
    const first = find(chosen[0]);
    const among = matching().filter((entry) => chosen.length < 2 || entry.variant === first?.variant);
    return among[among.indexOf(first) + step];
  }

  // Those being compared come along to the new scene.
  function open(entry) {
    const peers = chosen.slice(1).map((id) =>
      entries.find((other) => other.scene === entry.scene && other.variant === find(id)?.variant));
    choose([...new Set([entry, ...peers].filter(Boolean).map(({ id }) => id))]);
  }

  function list() {
    const first = find(chosen[0]);
    const matches = matching();
    const start = Math.max(0, matches.indexOf(first) - MOST_LISTED / 2);
    const options = matches.slice(start, start + MOST_LISTED).map(option);
    const remark = (text) => html("option", { value: "", disabled: true }, text);
    if (matches.length > options.length) options.push(remark(`Filter to reach the other ${matches.length - options.length}`));
    if (!matches.includes(first)) options.unshift(remark(`${matches.length} of ${entries.length} episodes match`));
    setChildren(select, options);
    select.value = matches.includes(first) ? first.id : "";
    const peers = entries.filter((entry) => entry.scene === first?.scene && !chosen.includes(entry.id));
    setChildren(compare, [remark("Compare with…"), ...peers.map(option)]);
    compare.value = "";
    compare.hidden = !peers.length;
    compare.disabled = chosen.length >= MOST_PANES;
    [back.disabled, forward.disabled] = [!neighbour(-1), !neighbour(1)];
    filter.hidden = entries.length < 8;
    node.hidden = entries.length < 2 && live.hidden;
  }

  return {
    node,
    show(index, ids) {
      [entries, chosen, live.hidden] = [index.episodes, ids, !index.live];
      list();
    },
  };
}
