// An episode's scores and measurements against the turn, with a cursor. A click or a drag goes to that turn.

const CURVE_HEIGHT = 92;
const DASHES = ["none", "6 3", "2 2"];

function createCurves(seek) {
  const canvas = svg("svg", { height: CURVE_HEIGHT, role: "img", "aria-label": "Values by turn" });
  const readings = html("div", { class: "sk-readings" });
  const node = html("div", { class: "sk-curves" }, canvas, readings);
  const cursor = svg("line", { class: "sk-cursor", y1: 2, y2: CURVE_HEIGHT - 14 });
  const [left, right, top, bottom] = [30, 14, 7, CURVE_HEIGHT - 18];
  let curves = [], last = 1, turn = 0, width = 0, most = 1, tolerance;

  const x = (at) => left + (at / last) * (width - left - right);
  const y = (score) => bottom - (score / most) * (bottom - top);
  const pen = (index) => ({ stroke: PALETTE[index % PALETTE.length], strokeDasharray: DASHES[index % DASHES.length] });
  const key = (look) => svg("svg", { viewBox: "0 0 18 8" }, svg("path", { d: "M1 4h16", ...look }));

  function paint() {
    width = node.clientWidth;
    if (!width) return;
    const every = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000].find((step) => x(step) - x(0) > 40) ?? 5000;
    const ticks = Array.from({ length: Math.floor(last / every) + 1 }, (_, index) => index * every);
    canvas.replaceChildren(
      svg("path", { class: "sk-rule", d: [0, most / 2, most].map((score) => `M${left} ${y(score)}H${x(last)}`).join("") }),
      ...(tolerance ? [svg("path", { class: "sk-tolerance", d: `M${left} ${y(tolerance)}H${x(last)}` })] : []),
      ...[0, most].map((score) => svg("text", { x: left - 16, y: y(score) + 3 }, String(score))),
      ...ticks.map((at) => svg("text", { x: x(at), y: CURVE_HEIGHT - 3 }, String(at))),
      ...curves.flatMap(([, points], index) => {
        const places = points.map(([at, score]) => [x(at), y(score)]);
        const dots = places.length < 40 ? places.map((place) => `M${place}h0`).join("") : "";
        return [
          svg("path", { class: "sk-curve", d: `M${places.join("L")}`, style: pen(index) }),
          svg("path", { class: "sk-dots", d: dots, style: { stroke: pen(index).stroke } }),
        ];
      }),
      cursor);
    point(turn);
  }

  // A score stands until it is next measured, and is greyed meanwhile.
  function point(at) {
    turn = at;
    fill(cursor, { x1: x(turn), x2: x(turn) }, []);
    readings.replaceChildren(...curves.map(([name, points], index) => {
      const [measured, score] = points.findLast(([when]) => when <= turn) ?? [];
      const value = { class: measured !== turn && "sk-faint", title: measured != null && `At turn ${measured}` };
      return html("span", {}, key({ class: "sk-curve", style: pen(index) }), name, html("b", value, twoPlaces(score)));
    }));
    if (tolerance) readings.append(html("span", {}, key({ class: "sk-tolerance" }), `tolerance ${tolerance}`));
  }

  const follow = (event) => event.buttons && seek(Math.round((event.offsetX - left) / (x(1) - left)));
  fill(canvas, { onpointerdown: follow, onpointermove: follow }, []);
  new ResizeObserver(paint).observe(node);

  return {
    node,
    point,
    show(lastTurn, named, highest, allowed) {
      [curves, last, most, tolerance] = [named, Math.max(lastTurn, 1), highest, allowed];
      node.hidden = !curves.some(([, points]) => points.length > 1);
      paint();
    },
  };
}

function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return value > 0 ? Number((Math.ceil(value / power) * power).toPrecision(2)) : 1;
}

// The scores share one chart, from 0 to 1. Each measurement has its own unit, and so its own chart.
function createCharts(seek) {
  const node = html("div", { class: "sk-charts" });
  const charts = [];
  return {
    node,
    point: (turn) => charts.forEach((chart) => chart.point(turn)),
    show({ curves, measures, tolerances }, lastTurn) {
      const measured = Object.entries(measures).map(([name, points]) => [
        [[name.replace(/_(cm|deg)$/, " ($1)").replaceAll("_", " "), points]],
        roundedUp(Math.max(tolerances[name] ?? 0, ...points.map(([, value]) => value))),
        tolerances[name],
      ]);
      const wanted = [[Object.entries(curves), 1], ...measured];
      charts.splice(wanted.length).forEach((chart) => chart.node.remove());
      wanted.forEach((chart, place) => {
        if (!charts[place]) node.append((charts[place] = createCurves(seek)).node);
        charts[place].show(lastTurn, ...chart);
      });
    },
  };
}
