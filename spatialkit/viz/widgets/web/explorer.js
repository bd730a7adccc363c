// The stability explorer. All that it shows is in the widget's state, plotly.js included, so a reload restores it.

async function unpackPlotly(bytes) {
  const script = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const address = URL.createObjectURL(new Blob([await new Response(script).blob()], { type: "text/javascript" }));
  await import(address);
  URL.revokeObjectURL(address);
  return window.Plotly;
}

function facetControls(model, facet, values) {
  function change(part) {
    const facets = model.get("_facets");
    model.set("_facets", { ...facets, [facet]: { ...facets[facet], ...part } });
    model.save_changes();
  }
  const box = html("input", {
    type: "checkbox",
    disabled: facet === "attribute", // a position and a facing are never one curve
    onchange: () => change({ grouped: box.checked }),
  });
  const list = html(
    "select",
    {
      multiple: true,
      size: 4,
      "aria-label": facet,
      onchange: () => change({ chosen: [...list.selectedOptions].map((option) => option.value) }),
    },
    ...values.map((value) => html("option", { value }, value)),
  );
  function show() {
    const { chosen, grouped } = model.get("_facets")[facet];
    box.checked = grouped;
    for (const option of list.options) option.selected = chosen.includes(option.value);
  }
  model.on("change:_facets", show);
  show();
  return html("div", { class: `sk-filter-${facet}` }, html("label", {}, box, `Group by ${facet}`), list);
}

async function render({ model, el }) {
  const plotly = await (window.spatialkitPlotly ??= unpackPlotly(model.get("_plotly")));
  const filters = model.get("_options").map(([facet, values]) => facetControls(model, facet, values));
  const [status, plot] = [html("p", { class: "sk-status" }), html("div")];
  el.append(html("div", { class: "sk-explorer" }, html("div", { class: "sk-filters" }, ...filters), status, plot));
  function draw() {
    const { data = [], layout = {} } = JSON.parse(model.get("_figure"));
    const width = el.clientWidth || 900;
    const legend = width < 700 ? { orientation: "h", x: 0, y: -0.22, yanchor: "top" } : layout.legend;
    status.textContent = model.get("_status");
    plotly.react(plot, data, { ...layout, width, legend }, { displaylogo: false });
  }
  const observer = new ResizeObserver(draw);
  Object.assign(el.style, { width: "100%", overflow: "hidden" });
  model.on("change:_figure", draw);
  model.on("change:_status", draw);
  observer.observe(el);
  return () => {
    observer.disconnect();
    plotly.purge(plot);
  };
}

export default { render };
