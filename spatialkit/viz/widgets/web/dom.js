// What the parts of the viewer and the player share.

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// These two leave alone what has not changed, so that a reader's selection and focus survive.
function setText(node, text) {
  const differs = node.textContent !== text;
  if (differs) node.textContent = text;
  return differs;
}

function setChildren(node, children) {
  [...node.children].slice(children.length).forEach((child) => child.remove());
  children.forEach((child, place) => {
    const old = node.children[place];
    if (!old) node.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
}

const ICONS = {
  previous: "M10.5 3 5.5 8l5 5",
  next: "M5.5 3l5 5-5 5",
  play: "M4.5 3v10L13 8z",
  pause: "M5.5 3v10M10.5 3v10",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M3 6V3h3M10 3h3v3M13 10v3h-3M6 13H3v-3",
};

function setIcon(button, icon, label) {
  button.replaceChildren(svg("svg", { viewBox: "0 0 16 16" }, svg("path", { d: ICONS[icon] })));
  return fill(button, { title: label, "aria-label": label }, []);
}

const iconButton = (icon, label, onclick) => setIcon(html("button", { class: "sk-icon", onclick }), icon, label);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const twoPlaces = (value) => (value == null ? "–" : value.toFixed(2).replace("-0.00", "0.00"));

// Keeps the latest results of an asynchronous function. A failure is not kept, so it is tried again.
function remembered(size, load) {
  const kept = new Map();
  return (...args) => {
    const key = JSON.stringify(args);
    const result = kept.get(key) ?? load(...args);
    kept.delete(key);
    kept.set(key, result);
    result.catch(() => kept.delete(key));
    if (kept.size > size) kept.delete(kept.keys().next().value);
    return result;
  };
}

// Gives a function from an episode's id and an image's digest to an <img> that is already decoded, so that it shows with no blank.
function imageLoader(ask) {
  const address = remembered(300, (id, digest) => ask("image", { id, digest }));
  return async (id, digest, index, known) => {
    const alt = `Image ${index + 1}`;
    try {
      const image = html("img", { src: known ?? (await address(id, digest)), alt, title: alt, tabindex: 0 });
      await image.decode();
      return image;
    } catch (error) {
      return html("span", { class: "sk-fault" }, `${alt}: ${error.message}`);
    }
  };
}

function enlarge(parent, kind, content) {
  const close = () => dialog.close(); // this gives the focus back, which removing it would not
  const bar = html("div", { class: "sk-bar" }, iconButton("close", "Close (Esc)", close));
  const dialog = html("dialog", { class: kind, closedby: "any", onclose: () => dialog.remove() }, bar, content);
  parent.closest(".sk").append(dialog);
  dialog.showModal();
  content.focus();
  return close;
}

// A click or Enter enlarges an image, and either closes it again.
function enlargeImagesIn(root) {
  root.addEventListener("click", ({ target }) => {
    if (!target.matches("img") || target.closest("dialog")) return;
    const image = target.cloneNode();
    image.addEventListener("click", enlarge(root, "sk-enlarged", image));
  });
  root.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.matches("img") && target.click());
}
