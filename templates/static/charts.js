// No toolbar: one of its buttons sends the chart to Plotly's cloud.
const CONFIG = { displayModeBar: false, showSendToCloud: false, responsive: true };

let plotly;
const loadPlotly = () =>
  (plotly ??= new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src: "/static/plotly.min.js", onload }));
  }));

function fitToPhone(layout) {
  layout.font.size = 10.5;
  layout.margin.l = 0;
  layout.xaxis.ticktext &&= layout.xaxis.ticktext.map((text) => text.replace(" (", "<br>("));
}

// Those in a folded section wait until it is opened.
export async function drawCharts(charts) {
  for (const chart of charts.filter((chart) => !chart.closest("details:not([open])"))) {
    await loadPlotly();
    if ("drawn" in chart.dataset) continue;
    const { data, layout } = JSON.parse(chart.firstElementChild.textContent);
    layout.font.family = getComputedStyle(chart).fontFamily;
    if (chart.clientWidth < 400 && chart.closest(".own-sheet, .paper")) fitToPhone(layout);
    await Plotly.newPlot(chart, data, layout, CONFIG);
    // So that it shrinks to fit the paper.
    for (const svg of chart.querySelectorAll(".main-svg")) {
      addEventListener("beforeprint", () => svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`));
      addEventListener("afterprint", () => svg.removeAttribute("viewBox"));
    }
    chart.dataset.drawn = "";
    // Let the page respond between charts.
    await new Promise(setTimeout);
  }
}
