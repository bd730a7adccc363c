// Playing an episode. A person sees the conversation that a model would, and the truth only once it is over.

const SPEAKERS = { system: "Instructions", user: "Shown", assistant: "You" };
const ANSWER_LABEL = "FINAL ANSWER:";
const DOUBLE_CLICK = 550; // milliseconds
const SAME_PLACE = 8; // pixels

// Makes a burst of clicks in one place count once, whatever has come under the pointer meanwhile.
function guardClicks(area, isBusy) {
  let last;
  area.addEventListener("click", (event) => {
    const { target, timeStamp, clientX: x, clientY: y, detail: byPointer } = event;
    const isThere = target === last?.target || (byPointer && Math.hypot(x - last?.x, y - last?.y) < SAME_PLACE);
    if (isBusy() || (isThere && timeStamp - last.timeStamp < DOUBLE_CLICK)) event.stopPropagation();
    last = { target, timeStamp, x, y };
  }, { capture: true });
  area.addEventListener("keydown", (event) => event.repeat && event.target.matches("button") && event.key === "Enter" && event.preventDefault());
}

function createPlayer(ask) {
  const loadImage = imageLoader(ask);
  const viewer = createViewer(ask);
  let state, grid, busy = false, digests = [];
  let choices = {}; // for each group that takes one choice, the text that its button last wrote

  const heading = html("div", { class: "sk-heading" });
  const fault = html("div", { class: "sk-fault", role: "status" });
  const transcript = html("div", { class: "sk-transcript sk-scroll", tabindex: 0 });
  const asked = html("div", { class: "sk-title" });
  const controls = html("div", { class: "sk-controls" });
  // Enter alone never sends, since a working note can be read as an answer.
  const reply = html("textarea", {
    "aria-label": "Your reply",
    oninput: changed,
    spellcheck: "false",
    onkeydown(event) {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      if (event.ctrlKey || event.metaKey) return event.repeat || send();
      reply.setRangeText("\n", reply.selectionStart, reply.selectionEnd, "end"); // Lab cancels a browser's own line break
      changed();
    },
  });
  const sendButton = html("button", { class: "sk-primary", onclick: () => send() }, "Send");
  const clear = html("button", { onclick: () => edit("") }, "Clear");
  const caution = html("div", { class: "sk-caution", role: "alert", hidden: true });
  const gridSlot = html("div", { style: { display: "contents" } });
  const desk = html("div", { class: "sk-desk" }, transcript,
    html("div", { class: "sk-hand" }, asked, gridSlot, controls, html("div", { class: "sk-reply" }, reply, sendButton, clear), caution));
  const stepButton = html("button", { class: "sk-primary", onclick: () => act("step", {}) }, "Play one turn");
  const table = html("div", {}, html("div", { class: "sk-bar" }, stepButton, heading), fault, desk);
  const node = html("div", { class: "sk-player" }, table, viewer.node);
  guardClicks(table, () => busy);

  // The kernel refuses the draft of a request that has been answered, which is no loss.
  function changed() {
    caution.hidden = true;
    ask("draft", { key: state.key, typed: reply.value, choices, grid: grid?.draft() }).catch(() => {});
  }

  function edit(text) {
    reply.value = text;
    if (!text) choices = {};
    changed();
  }

  async function act(what, details, onCaution) {
    if (busy) return;
    node.ariaBusy = busy = true;
    const settled = new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK));
    try {
      const reason = await ask(what, { key: state.key, ...details });
      fault.textContent = "";
      if (onCaution && reason) onCaution(reason);
    } catch (error) {
      fault.textContent = error.message;
    }
    await Promise.allSettled([refresh(), settled]);
    node.ariaBusy = busy = false;
  }

  // What is typed takes the place of the grid, unless the reply is to hold both.
  function composed() {
    const typed = reply.value;
    if (!grid || (typed.trim() && !state.grid.lead)) return { text: typed };
    const label = typed.includes(ANSWER_LABEL) ? "" : `${ANSWER_LABEL} `;
    return { text: state.grid.lead ? `${state.grid.lead} ${grid.text()}\n${label}${typed}` : grid.text(), aid: "grid" };
  }

  // `before` is what the box held before a button added to it and sent it.
  function send(before = reply.value) {
    const message = composed();
    if (!message.text.trim() && !grid) return;
    act("reply", message, (reason) => {
      caution.replaceChildren(reason,
        html("button", { onclick: () => act("reply", { ...message, confirmed: true }) }, "Send anyway"),
        html("button", { onclick: () => edit(before) }, "Go back"));
      caution.hidden = false;
      caution.scrollIntoView({ block: "nearest" });
    });
  }

  function added(typed, { text, final, whole, exclusive, group, within, joins }) {
    if (whole || exclusive) {
      const earlier = choices[group], at = earlier ? typed.lastIndexOf(earlier) : -1;
      if (!final) choices[group] = text;
      if (at >= 0) return typed.slice(0, at) + text + typed.slice(at + earlier.length);
    }
    const sofar = typed.replace(/[\s,]+$/, "");
    if (within) {
      const [opening, closing] = within;
      if (sofar.includes(opening) && sofar.endsWith(closing)) return `${sofar.slice(0, -closing.length)}, ${text}${closing}`;
      text = opening + text + closing;
    }
    if (!sofar) return text;
    if (whole || within) return `${typed.trimEnd()}\n${ANSWER_LABEL} ${text}`;
    return joins && /\d$/.test(typed) ? typed + text : `${sofar}, ${text}`;
  }

  async function pointIn(control) {
    const onpoint = (x, y) => edit(added(reply.value, { ...control, text: control.text.replace("{x}", x).replace("{y}", y) }));
    gridSlot.replaceChildren(createPointer(await loadImage(null, control.picture, 0), onpoint));
  }

  // A label leaves out the heading that it stands under.
  function button(control) {
    const { label, group, text, final, picture } = control;
    function onclick() {
      if (picture) return pointIn(control);
      const before = reply.value;
      edit(added(before, control));
      if (final) send(before);
      else reply.focus({ preventScroll: true });
    }
    const short = label.startsWith(`${group} `) ? label.slice(group.length + 1) : label;
    return html("button", { onclick, title: text, "aria-label": label, class: final && "sk-final" }, short);
  }

  function offer(next) {
    const groups = [...new Set(next.controls.map(({ group }) => group))];
    controls.replaceChildren(...groups.map((name) =>
      html("div", { class: "sk-buttons" }, name ? html("h4", {}, name) : null, ...next.controls.filter(({ group }) => group === name).map(button))));
    const draft = next.draft.grid ?? {};
    const picture = next.grid?.form === "picture" && [...transcript.querySelectorAll("img")].at(-1);
    grid = picture ? createPictureGrid(next.grid, picture, draft, changed) : next.grid && createGrid(next.grid, draft, changed);
    gridSlot.replaceChildren(...(grid ? [grid.node] : []));
    reply.value = next.draft.typed ?? "";
    choices = next.draft.choices ?? {};
    reply.placeholder = `${grid && !next.grid.lead ? "Or type the answer here." : "Type a reply, or use the buttons."} Ctrl+Enter sends it.`;
    caution.hidden = true;
  }

  async function message({ role, text, images }) {
    const pictures = html("div", { class: "sk-pictures" }, ...(await Promise.all(images.map((digest, place) => loadImage(null, digest, place)))));
    return html("section", { "data-speaker": role }, html("h4", {}, SPEAKERS[role]), pictures, html("div", { class: `sk-text ${text.includes("```") ? "sk-plan-text" : ""}` }, text));
  }

  // Only the messages that differ are replaced, since a probe branches off the end of a long history.
  async function converse(messages) {
    const differs = messages.findIndex(({ digest }, place) => digest !== digests[place]);
    const same = differs < 0 ? messages.length : differs;
    const fresh = await Promise.all(messages.slice(same).map(message));
    [...transcript.children].slice(same).forEach((child) => child.remove());
    transcript.append(...fresh);
    digests = messages.map(({ digest }) => digest);
    const unread = Math.max(same, messages.findLastIndex(({ role }) => role === "assistant") + 1);
    if (fresh.length) transcript.scrollTop = (transcript.children[unread] ?? transcript.lastChild).offsetTop;
  }

  let refreshing = Promise.resolve();
  const refresh = () => (refreshing = refreshing.catch(() => {}).then(show));

  async function show() {
    const next = await ask("state", {});
    desk.hidden = !next.messages.length;
    await converse(next.messages);
    viewer.node.hidden = !next.index;
    if (next.index) await viewer.list(next.index, next.key !== state?.key);
    if (next.key !== state?.key) offer(next);
    state = next;
    stepButton.hidden = state.person || !state.key;
    stepButton.disabled = state.thinking;
    stepButton.textContent = state.thinking ? "Waiting for the agent…" : "Play one turn";
    if (state.fault) fault.textContent = state.fault;
    asked.textContent = [state.asked, state.heading].filter(Boolean).join(": ");
    heading.replaceChildren(html("b", {}, state.title), html("span", { class: "sk-faint" }, state.note));
    node.dataset.key = state.key ?? "";
  }

  return { node, refresh };
}
