// Draws the figure in a widget's state, with the copy of plotly.js that is there too.

async function unpack(bytes) {
  const script = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const address = URL.createObjectURL(new Blob([await new Response(script).blob()], { type: "text/javascript" }));
  await import(address);
  URL.revokeObjectURL(address);
  return window.Plotly;
}

async function render({ model, el }) {
  const plotly = await (window.spatialkitPlotly ??= unpack(model.get("_plotly")));
  const plot = el.appendChild(document.createElement("div"));
  function draw() {
    const { data = [], layout = {} } = JSON.parse(model.get("_figure"));
    const width = el.clientWidth || 900;
    const legend = width < 700 ? { orientation: "h", x: 0, y: -0.22, yanchor: "top" } : layout.legend;
    plotly.react(plot, data, { ...layout, width, legend }, { displaylogo: false });
  }
  const observer = new ResizeObserver(draw);
  Object.assign(el.style, { width: "100%", overflow: "hidden" });
  model.on("change:_figure", draw);
  observer.observe(el);
  return () => {
    observer.disconnect();
    plotly.purge(plot);
  };
}

export default { render };
