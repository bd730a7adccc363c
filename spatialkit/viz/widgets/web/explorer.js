// The stability explorer. The kernel holds the filters and draws the figure.

// plotly.js is 5 MB, so a browser tab fetches it once, and no widget keeps it.
async function loadPlotly(ask) {
  if (window.spatialkitPlotly) return window.spatialkitPlotly;
  // With no module loader in sight, the bundle sets `window.Plotly`.
  const code = `(function (define, module, exports) {\n${await ask("plotly", {})}\n}).call(window);`;
  const address = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
  await import(address);
  URL.revokeObjectURL(address);
  return (window.spatialkitPlotly = window.Plotly);
}

function facetControls(facet, { values, chosen, grouped }, choose) {
  const box = html("input", {
    type: "checkbox",
    checked: grouped,
    disabled: facet === "attribute", // a position and a facing are never one curve
    onchange: () => choose({ facet, grouped: box.checked }),
  });
  const onchange = () => choose({ facet, chosen: [...list.selectedOptions].map((option) => option.value) });
  const list = html("select", { multiple: true, size: 4, "aria-label": facet, onchange },
    ...values.map((value) => html("option", { value, selected: chosen.includes(value) }, value)));
  return html("div", { class: `sk-filter-${facet}` }, html("label", {}, box, `Group by ${facet}`), list);
}

function createExplorer(ask) {
  let plotly, figure, choices = 0;
  const [filters, status, plot] = ["filters", "status", "plot"].map((name) => html("div", { class: `sk-${name}` }));
  const node = html("div", { class: "sk-explorer" }, filters, status, plot);

  function draw() {
    if (!figure) return;
    const { data = [], layout = {} } = JSON.parse(figure);
    const width = node.clientWidth || 900;
    const legend = width < 700 ? { orientation: "h", x: 0, y: -0.22, yanchor: "top" } : layout.legend;
    plotly.react(plot, data, { ...layout, width, legend }, { displaylogo: false });
  }

  function show(state) {
    figure = state.figure;
    status.textContent = state.status;
    draw();
  }

  // The plot fades until the kernel has answered, so that it never passes for what the filters say.
  async function choose(choice) {
    const mine = ++choices;
    node.ariaBusy = true;
    try {
      show(await ask("choose", choice));
      node.ariaBusy = mine < choices;
    } catch (error) {
      status.textContent = `The plot does not follow these filters: ${error.message}`;
    }
  }

  async function refresh() {
    plotly = await loadPlotly(ask);
    const state = await ask("state", {});
    filters.replaceChildren(...Object.entries(state.facets).map(([facet, own]) => facetControls(facet, own, choose)));
    show(state);
  }

  new ResizeObserver(draw).observe(node);
  return { node, refresh, close: () => plotly?.purge(plot) };
}
