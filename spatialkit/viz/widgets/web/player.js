// Playing an episode. A person sees the conversation that a model would, and the truth only once it is over.

const SPEAKERS = { system: "Instructions", user: "Shown", assistant: "You" };
const ANSWER_LABEL = "FINAL ANSWER:";
const DOUBLE_CLICK = 600; // milliseconds after a send in which a click may be meant for the screen before

function createPlayer(ask) {
  const loadImage = imageLoader(ask);
  const viewer = createViewer(ask);
  let state, grid, busy = false, digests = [];

  const heading = html("div", { class: "sk-heading" });
  const fault = html("div", { class: "sk-fault", role: "status" });
  const transcript = html("div", { class: "sk-transcript sk-scroll", tabindex: 0 });
  const asked = html("div", { class: "sk-title" });
  const controls = html("div", { class: "sk-controls sk-scroll" });
  const reply = html("textarea", {
    "aria-label": "Your reply",
    oninput: () => (caution.hidden = true),
    spellcheck: "false",
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      send();
    },
  });
  const sendButton = html("button", { class: "sk-primary", onclick: () => send() }, "Send");
  const clear = html("button", { onclick: () => edit("") }, "Clear");
  const caution = html("div", { class: "sk-caution", role: "alert", hidden: true });
  const gridSlot = html("div", { style: { display: "contents" } });
  const desk = html("div", { class: "sk-desk" }, transcript,
    html("div", { class: "sk-hand" }, asked, gridSlot, controls, reply, html("div", { class: "sk-bar" }, sendButton, clear), caution));
  const stepButton = html("button", { class: "sk-primary", onclick: () => act("step", {}) }, "Play one turn");
  const node = html("div", { class: "sk-player" }, html("div", { class: "sk-bar" }, stepButton, heading), fault, desk, viewer.node);

  function edit(text) {
    reply.value = text;
    caution.hidden = true;
  }

  async function act(what, details, onCaution) {
    if (busy) return;
    node.ariaBusy = busy = true;
    const settled = new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK));
    try {
      const reason = await ask(what, { key: state.key, ...details });
      fault.textContent = "";
      if (onCaution && reason) onCaution(reason);
      else edit("");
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
        html("button", { onclick: () => busy || edit(before) }, "Go back"));
      caution.hidden = false;
    });
  }

  function added(typed, { text, whole, within, joins }) {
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

  function button(control) {
    const onclick = () => {
      if (busy) return;
      const before = reply.value;
      edit(added(before, control));
      if (control.final) send(before);
      else reply.focus({ preventScroll: true });
    };
    return html("button", { onclick, title: control.text, class: control.final && "sk-final" }, control.label);
  }

  function offer(next) {
    const groups = [...new Set(next.controls.map(({ group }) => group))];
    controls.replaceChildren(...groups.flatMap((name) => [
      html("h4", {}, name),
      html("div", { class: "sk-buttons" }, ...next.controls.filter(({ group }) => group === name).map(button)),
    ]));
    grid = next.grid && createGrid(next.grid, () => (caution.hidden = true));
    gridSlot.replaceChildren(...(grid ? [grid.node] : []));
    reply.placeholder = grid && !next.grid.lead ? "Or type the answer here instead." : "Type a reply, or use the buttons. Enter sends it; Shift+Enter starts a line.";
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
    asked.textContent = state.asked ?? "";
    heading.replaceChildren(html("b", {}, state.title), html("span", { class: "sk-faint" }, state.note));
    node.dataset.key = state.key ?? "";
  }

  return { node, refresh };
}
