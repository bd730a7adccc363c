// Playing an episode. A person sees the conversation that a model would, and the truth only once it is over.

const SPEAKERS = { system: "Instructions", user: "Shown", assistant: "You" };
const ASKED = { act: "Your move", probe: "A probe of what you believe", question: "A question" };

function createPlayer(ask) {
  const loadImage = imageLoader(ask);
  const viewer = createViewer(ask);
  let state, busy = false, digests = [];

  const heading = html("div", { class: "sk-heading" });
  const fault = html("div", { class: "sk-fault", role: "status" });
  const transcript = html("div", { class: "sk-transcript sk-scroll", tabindex: 0 });
  const asked = html("div", { class: "sk-title" });
  const controls = html("div", { class: "sk-controls sk-scroll" });
  const reply = html("textarea", {
    "aria-label": "Your reply",
    placeholder: "Type a reply, or use the buttons. Enter sends it; Shift+Enter starts a line.",
    spellcheck: "false",
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      send();
    },
  });
  const sendButton = html("button", { class: "sk-primary", onclick: send }, "Send");
  const clear = html("button", { onclick: () => (reply.value = "") }, "Clear");
  const desk = html("div", { class: "sk-desk" }, transcript,
    html("div", { class: "sk-hand" }, asked, controls, reply, html("div", { class: "sk-bar" }, sendButton, clear)));
  const stepButton = html("button", { class: "sk-primary", onclick: () => act("step", {}) }, "Play one turn");
  const node = html("div", { class: "sk-player" }, html("div", { class: "sk-bar" }, stepButton, heading), fault, desk, viewer.node);

  async function act(what, details) {
    if (busy) return;
    node.ariaBusy = busy = true;
    try {
      await ask(what, { key: state.key, ...details });
      reply.value = fault.textContent = "";
    } catch (error) {
      fault.textContent = error.message;
    }
    await refresh().finally(() => (node.ariaBusy = busy = false));
  }

  function send() {
    if (reply.value.trim()) act("reply", { text: reply.value });
  }

  function control({ label, text, final }) {
    const onclick = () => {
      if (busy) return;
      reply.value += text;
      if (final) send();
      else reply.focus({ preventScroll: true });
    };
    return html("button", { onclick, title: text, class: final && "sk-final" }, label);
  }

  async function message({ role, text, images }) {
    const pictures = html("div", { class: "sk-pictures" }, ...(await Promise.all(images.map((digest, place) => loadImage(null, digest, place)))));
    return html("section", { "data-speaker": role }, html("h4", {}, SPEAKERS[role]), pictures, html("div", { class: "sk-text" }, text));
  }

  // Only the messages that differ are replaced, since a probe branches off the end of a long history.
  async function converse(messages) {
    const differs = messages.findIndex(({ digest }, place) => digest !== digests[place]);
    const same = differs < 0 ? messages.length : differs;
    const added = await Promise.all(messages.slice(same).map(message));
    [...transcript.children].slice(same).forEach((child) => child.remove());
    transcript.append(...added);
    digests = messages.map(({ digest }) => digest);
    const unread = Math.max(same, messages.findLastIndex(({ role }) => role === "assistant") + 1);
    if (added.length) transcript.scrollTop = (transcript.children[unread] ?? transcript.lastChild).offsetTop;
  }

  let refreshing = Promise.resolve();
  const refresh = () => (refreshing = refreshing.catch(() => {}).then(show));

  async function show() {
    const next = await ask("state", {});
    desk.hidden = !next.messages.length;
    await converse(next.messages);
    viewer.node.hidden = !next.index;
    if (next.index) await viewer.list(next.index, next.key !== state?.key);
    if (next.key !== state?.key) controls.replaceChildren(...next.controls.map(control));
    state = next;
    stepButton.hidden = state.person || !state.key;
    asked.textContent = ASKED[state.kind] ?? "";
    heading.replaceChildren(html("b", {}, state.title), html("span", { class: "sk-faint" }, state.note));
    node.dataset.key = state.key ?? "";
  }

  return { node, refresh };
}
