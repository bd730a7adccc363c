// A drawing as SVG. Areas and lines are in cells; marks, arrows and names are in pixels, so zooming frees room.

const ANGLES = { north: 0, east: 90, south: 180, west: 270 };
const SIDES = [[0, 1], [0, -1], [1, 0], [-1, 0], [0.8, 0.8], [-0.8, 0.8], [0.8, -0.8], [-0.8, -0.8]];
const LABEL_PIXELS = 11;
const LARGEST_GLYPH = 30;

function paintOf(look) {
  return {
    fill: look.fill ? look.colour : "none",
    fillOpacity: look.fill,
    stroke: look.stroke ? look.colour : "none",
    strokeWidth: look.stroke,
    strokeDasharray: look.dashed ? "4 3" : "none",
  };
}

function arrowPath([x, y], [toX, toY], size) {
  const length = Math.hypot(toX - x, toY - y);
  if (!length) return "";
  const [dx, dy] = [(toX - x) / length, (toY - y) / length];
  const [gap, head] = [Math.min(0.36 * size, length / 3), Math.min(0.26 * size, length / 3)];
  const tip = [toX - 0.8 * gap * dx, toY - 0.8 * gap * dy];
  const barb = (side) => [tip[0] - head * (dx + side * dy), tip[1] - head * (dy - side * dx)];
  return `M${[x + gap * dx, y + gap * dy]}L${tip}M${barb(0.55)}L${tip}L${barb(-0.55)}`;
}

function legendKey(role) {
  const look = LOOKS[role];
  let shape = { d: "M-9-6h18v12h-18z" };
  if (look.glyph) shape = { d: look.pointed, transform: "scale(16) rotate(90)" };
  else if (look.stroke) shape = { d: role === "error" ? arrowPath([-15, 0], [14, 0], 18) : "M-9 0h18" };
  const outline = look.glyph || look.stroke ? {} : { stroke: "var(--rule)", strokeWidth: 1 };
  return svg("svg", { viewBox: "-11 -9 22 18" }, svg("path", { ...shape, style: { ...paintOf(look), ...outline } }));
}

const ruler = document.createElement("canvas").getContext("2d");

// Gives each name a clear side of its mark, trying first the side that it had. A name with none is left out.
function placeLabels(marks, size, width, height, sides) {
  const about = (x, y, reach) => [x - reach, y - reach, x + reach, y + reach];
  const taken = marks.flatMap(({ x, y, facing }) => {
    const [angle, nose] = [((ANGLES[facing] ?? 0) * Math.PI) / 180, facing ? 0.55 * size : 0];
    return [about(x, y, 0.35 * size), about(x + nose * Math.sin(angle), y - nose * Math.cos(angle), 0.09 * size)];
  });
  const isClear = ([left, top, right, bottom]) =>
    left >= 0 && top >= 0 && right <= width && bottom <= height &&
    !taken.some((box) => left < box[2] && right > box[0] && top < box[3] && bottom > box[1]);
  const named = marks.filter((mark) => mark.label);
  named.sort((a, b) => LOOKS[a.role].faint - LOOKS[b.role].faint);
  ruler.font = `${LABEL_PIXELS}px sans-serif`;
  const texts = named.map((mark) => {
    const name = mark.label.length > 32 ? `${mark.label.slice(0, 31)}…` : mark.label;
    const [across, up] = [ruler.measureText(name).width / 2 + 3, LABEL_PIXELS / 2 + 1];
    const key = [name, LOOKS[mark.role].faint].join();
    for (const side of [sides.get(key) ?? SIDES[0], ...SIDES]) {
      const x = mark.x + side[0] * 0.46 * size + Math.sign(side[0]) * across;
      const y = mark.y + side[1] * 0.46 * size + Math.sign(side[1]) * up;
      const box = [x - across, y - up, x + across, y + up];
      if (!isClear(box)) continue;
      taken.push(box);
      sides.set(key, side);
      return svg("text", { x, y, class: LOOKS[mark.role].faint && "sk-faint" }, name);
    }
  });
  return { texts: texts.filter(Boolean), leftOut: texts.filter((text) => !text).length };
}

// `shared` holds what side-by-side plans have in common: the hidden roles, the zoom and the name pointed at.
function createPlan(shared) {
  const canvas = svg("svg", { role: "img", "aria-label": "The believed map over the true one" });
  const tip = html("div", { class: "sk-tip" });
  const note = html("div", { class: "sk-plan-note" });
  const tools = html("div", { class: "sk-zoom" },
    iconButton("plus", "Zoom in (Ctrl and the wheel)", () => zoomBy(1.6)),
    iconButton("minus", "Zoom out", () => zoomBy(1 / 1.6)),
    iconButton("fit", "Show it all", () => zoomBy(0)));
  const node = html("div", { class: "sk-plan" }, canvas, tools, note, tip);
  const sides = new Map();
  let drawing, evidence = [], marks = [], cell = 1, origin = [0, 0], width = 0, height = 0;

  function zoomBy(factor, [x, y] = [0, 0]) {
    const zoom = clamp(shared.zoom * factor, 1, 40);
    const kept = 1 - shared.zoom / zoom;
    shared.pan = zoom === 1 ? [0, 0] : [shared.pan[0] + (x / cell) * kept, shared.pan[1] - (y / cell) * kept];
    shared.zoom = zoom;
    shared.repaint();
  }

  function paint() {
    if (!drawing || !width) return canvas.replaceChildren();
    const [left, bottom, right, top] = drawing.extent;
    const fitted = Math.min(width / (right - left), height / (top - bottom));
    cell = fitted * shared.zoom;
    origin = [
      width / 2 - ((left + right) / 2 + shared.pan[0]) * cell,
      height / 2 + ((bottom + top) / 2 + shared.pan[1]) * cell,
    ];
    const pixel = (x, y) => [origin[0] + x * cell, origin[1] - y * cell];
    const size = Math.min(Math.max(fitted * drawing.glyph, cell), LARGEST_GLYPH);
    marks = drawing.marks
      .map(([role, name, facing, label, at, drawnAt]) => {
        const [x, y] = pixel(...drawnAt);
        return { role, name, facing, label, at, x, y };
      })
      .filter(({ role, x, y }) => !shared.hidden.has(role) && x > 0 && y > 0 && x < width && y < height);

    const layers = {};
    for (const [role, look] of Object.entries(LOOKS)) {
      const style = { ...paintOf(look), strokeWidth: look.stroke * clamp(size / 20, 0.55, 1) };
      if (!shared.hidden.has(role)) layers[role] = svg("g", { "data-role": role, style });
    }
    const inCells = `translate(${origin}) scale(${cell},${-cell})`;
    for (const [role, name, d] of drawing.paths)
      layers[role]?.append(svg("path", { d, transform: inCells, "data-name": name || null }));
    const arrows = drawing.errors.map(([from, to]) => arrowPath(pixel(...from), pixel(...to), size));
    if (arrows.length) layers.error?.append(svg("path", { d: arrows.join("") }));
    for (const { role, name, facing, x, y } of marks) {
      const transform = `translate(${x},${y}) rotate(${ANGLES[facing] ?? 0}) scale(${size})`;
      layers[role].append(svg("path", { d: LOOKS[role][facing ? "pointed" : "glyph"], transform, "data-name": name }));
    }
    const rings = marks.filter(({ name }) => evidence.includes(name))
      .map(({ name, x, y }) => svg("circle", { class: "sk-ring", cx: x, cy: y, r: 0.62 * size, "data-name": name }));
    const { texts, leftOut } = placeLabels(marks, size, width, height, sides);
    canvas.replaceChildren(...Object.values(layers), ...rings, svg("g", { class: "sk-labels" }, ...texts));
    note.textContent = leftOut ? `Zoom in for ${leftOut} more ${leftOut > 1 ? "names" : "name"}` : "";
    node.classList.toggle("sk-zoomed", shared.zoom > 1);
    singleOut();
  }

  function singleOut() {
    for (const path of canvas.querySelectorAll("[data-name]")) {
      path.classList.toggle("sk-dim", shared.pointed != null && path.dataset.name !== shared.pointed);
      path.classList.toggle("sk-pointed", path.dataset.name === shared.pointed);
    }
  }

  function pointAt(x, y) {
    const distance = (mark) => Math.hypot(mark.x - x, mark.y - y);
    const nearest = marks.filter((mark) => distance(mark) < 12).sort((a, b) => distance(a) - distance(b))[0];
    const lines = marks.filter((mark) => mark.name === nearest?.name)
      .map(({ role, at, facing }) => `${role}: (${at.join(", ")})${facing ? `, facing ${facing}` : ""}`);
    tip.replaceChildren(...(nearest ? [html("b", {}, nearest.name), ...lines.map((line) => html("div", {}, line))] : []));
    tip.style.left = `${clamp(x + 14, 0, width - tip.offsetWidth)}px`;
    tip.style.top = `${y + 14 + tip.offsetHeight > height ? y - 14 - tip.offsetHeight : y + 14}px`;
    if (shared.pointed !== (nearest?.name ?? null)) shared.point(nearest?.name ?? null);
  }

  const within = (event) => {
    const box = node.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };
  const fromCentre = (event) => within(event).map((at, axis) => at - [width, height][axis] / 2);
  fill(canvas, {
    onpointerdown: (event) => canvas.setPointerCapture(event.pointerId),
    onpointerleave: () => pointAt(-Infinity, -Infinity),
    ondblclick: (event) => zoomBy(2, fromCentre(event)),
    onpointermove(event) {
      if (!canvas.hasPointerCapture(event.pointerId) || shared.zoom === 1) return pointAt(...within(event));
      shared.pan = [shared.pan[0] - event.movementX / cell, shared.pan[1] + event.movementY / cell];
      shared.repaint();
    },
    onwheel(event) {
      if (!event.ctrlKey && !event.metaKey) return; // the bare wheel scrolls the notebook
      event.preventDefault();
      zoomBy(Math.exp(-clamp(event.deltaY, -40, 40) / 120), fromCentre(event));
    },
  }, []);
  // The size is kept, since asking for it at each step would force a layout.
  new ResizeObserver(([{ contentRect }]) => {
    ({ width, height } = contentRect);
    paint();
  }).observe(node);

  return {
    node,
    paint,
    singleOut,
    // The marks that are named in `ringed` are the evidence for a cause.
    show(next, ringed = []) {
      [drawing, evidence] = [next, ringed];
      tip.replaceChildren();
      paint();
    },
  };
}
