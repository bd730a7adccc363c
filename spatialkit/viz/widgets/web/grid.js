// The cells that a person answers on: things to place and turn, or letters to choose. +y is up.

const FIRST_REACH = 9; // cells from the origin; it never depends on the hidden scene
const MOST_REACH = 60;

// `draft` is what an earlier grid for the same request held, if there was one.
function createGrid({ form, names, facings, placed, cells, origin }, draft, onchange) {
  const places = new Map(draft.places ?? Object.entries(placed).filter(([name]) => names.includes(name)));
  const chosen = new Set(draft.chosen);
  const firstFree = () => names.find((name) => !places.has(name));
  let current = firstFree() ?? names[0];
  let reach = clamp(Math.max(...[...places.values()].flatMap(([x, y]) => [Math.abs(x), Math.abs(y)])) + 2, FIRST_REACH, MOST_REACH);

  const board = svg("svg", { role: "img", "aria-label": "The grid" });
  const chips = html("div", { class: "sk-buttons" }, ...(form === "letters" ? [] : names).map((name) =>
    html("button", { onclick: () => update(() => (current = name)) }, name)));
  const tools = html("div", { class: "sk-tools", hidden: form === "letters" },
    ...facings.map((facing, turns) => html("button", { "aria-label": `Face ${facing}`, title: `Face ${facing}`, onclick: () => update(() => face(facing)) }, "↑→↓←"[turns])),
    iconButton("close", "Take it off the grid", () => update(() => places.delete(current))),
    iconButton("minus", "Show more cells", () => update(() => (reach = Math.min(reach + 5, MOST_REACH)))),
    iconButton("plus", "Show fewer cells", () => update(() => (reach = Math.max(reach - 5, 4)))));
  const hint = html("span", { class: "sk-faint" });
  const node = html("div", { class: "sk-grid" }, chips, board, tools, hint);

  function update(change) {
    change();
    draw();
    onchange();
  }

  function put(x, y) {
    const [oldX, oldY, facing = null] = places.get(current) ?? [];
    const isAgain = oldX === x && oldY === y;
    places.set(current, [x, y, isAgain ? (facings[facings.indexOf(facing) + 1] ?? null) : facing]);
    if (!facings.length) current = firstFree() ?? current;
  }

  function face(facing) {
    const [x, y, old] = places.get(current) ?? [];
    if (places.has(current)) places.set(current, [x, y, old === facing ? null : facing]);
  }

  const tile = (x, y, attributes, title) =>
    svg("rect", { x: x - 0.5, y: -y - 0.5, width: 1, height: 1, ...attributes }, title && svg("title", {}, title));

  function drawLetters() {
    const [right, top] = [0, 1].map((axis) => Math.max(...cells.map((cell) => cell[axis])));
    board.setAttribute("viewBox", `-0.5 ${-top - 0.5} ${right + 1} ${top + 1}`);
    board.replaceChildren(...cells.flatMap(([x, y, ground, mark]) => {
      const onclick = () => update(() => chosen.delete(mark) || chosen.add(mark));
      const choice = names.includes(mark) ? { "data-cell": mark, "data-chosen": String(chosen.has(mark)), onclick } : {};
      return [tile(x, y, { "data-ground": ground, ...choice }), svg("text", { x, y: -y, "font-size": 0.8 }, mark)];
    }));
    hint.textContent = "Click each lettered cell that you have not seen. You are at @.";
  }

  function mark([name, [x, y, facing]]) {
    const turns = facings.indexOf(facing);
    const glyph = turns < 0 ? svg("circle", { r: 0.3 }) : svg("path", { d: "M0 -.48 .36 .36 0 .16 -.36 .36z", transform: `rotate(${90 * turns})` });
    return svg("g", { transform: `translate(${x} ${-y})`, "data-current": String(name === current) },
      glyph, svg("text", { y: -0.45 - reach / 28, "font-size": reach / 14 }, name));
  }

  function drawPlaces() {
    const span = Array.from({ length: 2 * reach + 1 }, (_, place) => place - reach);
    const edge = reach + 0.5 + reach / 9;
    const number = (value, x, y) => svg("text", { x, y, "font-size": reach / 15 }, String(value));
    board.setAttribute("viewBox", `${-edge} ${-edge} ${2 * edge} ${2 * edge}`);
    board.replaceChildren(
      ...span.flatMap((x) => span.map((y) =>
        tile(x, y, { "data-cell": `${x},${y}`, "data-ground": !(x && y) && "axis", onclick: () => update(() => put(x, y)) }, `(${x}, ${y})`))),
      ...span.filter((value) => value % Math.ceil(reach / 5) === 0)
        .flatMap((value) => [number(value, value, edge - reach / 20), number(value, reach / 20 - edge, -value)]),
      ...(origin ? [mark([origin, [0, 0, facings[0]]])] : []),
      ...[...places].map(mark));
    names.forEach((name, place) => fill(chips.children[place], { "aria-pressed": String(name === current), "data-placed": String(places.has(name)) }, []));
    hint.textContent = `Pick a name, then its cell${facings.length ? ", then an arrow if it has a front" : ""}. +x is right and +y is up.`;
  }

  const draw = form === "letters" ? drawLetters : drawPlaces;

  function text() {
    if (form === "letters") return JSON.stringify({ unexplored: [...chosen].sort() });
    if (form === "points") return names.filter((name) => places.has(name)).map((name) => `(${places.get(name).slice(0, 2).join(", ")})`).join("; ");
    return JSON.stringify(Object.fromEntries([...places].map(([name, [x, y, facing]]) => [name, { position: [x, y], ...(facing && { facing }) }])));
  }

  draw();
  return { node, text, draft: () => ({ places: [...places], chosen: [...chosen] }) };
}

// A picture to click one pixel in.
function createPointer({ src, naturalWidth: width, naturalHeight: height }, onpoint) {
  const ring = svg("circle", { r: 0, class: "sk-point" });
  function onclick({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM().inverse());
    fill(ring, { cx: x, cy: y, r: 6 }, []);
    onpoint(clamp(Math.floor(x), 0, width - 1), clamp(Math.floor(y), 0, height - 1));
  }
  const picture = svg("svg", { role: "img", "aria-label": "The picture", viewBox: `0 0 ${width} ${height}` }, svg("image", { href: src, width, height, onclick }), ring);
  return html("div", { class: "sk-grid" }, picture, html("span", { class: "sk-faint" }, "This is the last such picture. Click a point in it, then press Send."));
}

// A picture at its full size, with spots to choose. Spots that have one name are chosen together.
function createPictureGrid({ spots }, { src, naturalWidth: width, naturalHeight: height }, draft, onchange) {
  const chosen = new Set(draft.chosen);
  const text = () => [...chosen].sort((a, b) => a.localeCompare(b, "en", { numeric: true })).join(", ");
  const hint = html("span", { class: "sk-faint" });
  const rings = spots.map(([name, cx, cy, radius]) => svg("circle", { cx, cy, r: radius + 4, "data-cell": name, onclick: () => toggle(name) }));

  function draw() {
    rings.forEach((ring) => (ring.dataset.chosen = chosen.has(ring.dataset.cell)));
    hint.textContent = chosen.size ? `Chosen: ${text()}` : "Click each label to choose it, and again to take it back.";
  }

  function toggle(name) {
    if (!chosen.delete(name)) chosen.add(name);
    draw();
    onchange();
  }

  const picture = svg("svg", { role: "img", "aria-label": "The picture", viewBox: `0 0 ${width} ${height}`, width }, svg("image", { href: src, width, height }), ...rings);
  draw();
  return { node: html("div", { class: "sk-spots" }, picture, hint), text, draft: () => ({ chosen: [...chosen] }) };
}
