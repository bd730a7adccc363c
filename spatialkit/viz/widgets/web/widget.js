// The widgets' way into a notebook.

const PATIENCE = 2500; // milliseconds before the kernel's silence is remarked on
const POLL = 1500;

function connect(model, onSilence) {
  const waiting = new Map();
  const prefix = Math.random(); // one widget may show in several cells
  let count = 0;
  function receive({ id, json, error }) {
    const { resolve, reject, timer } = waiting.get(id) ?? {};
    if (!waiting.delete(id)) return;
    clearTimeout(timer);
    onSilence(false);
    if (error == null) resolve(JSON.parse(json));
    else reject(new Error(error));
  }
  const ask = (what, details) =>
    new Promise((resolve, reject) => {
      const id = `${prefix}/${count++}`;
      waiting.set(id, { resolve, reject, timer: setTimeout(() => onSilence(true), PATIENCE) });
      model.send({ id, what, json: JSON.stringify(details) });
    });
  model.on("msg:custom", receive);
  return ask;
}

// Polls while the run is going. A run that is over may be extended, so it looks again when the reader returns.
function follow(viewer, ask, root) {
  let version = null, timer, looking = false, live = false;
  async function look() {
    if (looking) return;
    looking = true;
    clearTimeout(timer);
    try {
      const index = await ask("index", { known: version });
      if (index) {
        ({ version, live } = index);
        await viewer.list(index);
      }
    } finally {
      looking = false;
      if (live) timer = setTimeout(() => root.isConnected && look(), POLL);
    }
  }
  root.addEventListener("pointerenter", look);
  new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && look()).observe(root);
  return look;
}

// Lab's shortcuts would take the arrows and letters, and x would cut the cell, so only those that save and run get
// through. Lab matches the focused element before any around it, so that one is marked, before Lab looks.
function shareKeys(root, signal) {
  addEventListener("keydown", ({ key, target, ctrlKey, metaKey, shiftKey }) => {
    if (!root.contains(target)) return;
    const command = ctrlKey || metaKey;
    const runs = key === "Enter" && (command || shiftKey) && !target.matches("textarea");
    target.toggleAttribute("data-lm-suppress-shortcuts", !runs && !(command && /^s$/i.test(key)));
  }, { capture: true, signal });
}

function render({ model, el }) {
  const notice = html("div", { class: "sk-notice", role: "status" });
  // Lab's own menu would take the right click.
  const root = html("div", { class: "sk", "data-jp-suppress-context-menu": true }, notice);
  const still = model.get("_still") && html("img", { class: "sk-still", src: model.get("_still"), alt: "A still picture in place of the widget" });
  const removed = new AbortController();
  shareKeys(root, removed.signal);
  let begun = false;
  const ask = connect(model, (silent) => {
    notice.textContent = silent ? "Waiting for the kernel. If it has been restarted, run this cell again." : "";
    if (silent && !begun && still) root.append(still);
  });
  const page = { viewer: createViewer, player: createPlayer, explorer: createExplorer }[model.get("_page")](ask);
  const refresh = page.refresh ?? follow(page, ask, root);
  model.on("change:_changes", refresh);
  page.node.hidden = true;
  root.append(page.node);
  enlargeImagesIn(root);
  el.append(root);
  ask("ready", {})
    .then(() => {
      begun = true;
      page.node.hidden = false;
      if (still) still.remove();
      return refresh();
    })
    .catch((error) => (notice.textContent = error.message));
  return () => {
    removed.abort();
    page.close?.();
  };
}

export default { render };
