// Draws the figure in a widget's state. plotly_view.py puts plotly.js before this.

const plotly = window.Plotly;

function render({ model, el }) {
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
