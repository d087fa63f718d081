// No toolbar: one of its buttons sends the chart to Plotly's cloud.
const CONFIG = { displayModeBar: false, showSendToCloud: false, responsive: true };

// Plotly makes an Error as it loads. To give that a stack trace, Chromium can parse all 5 MB of it three more times.
async function loadPlotly() {
  if (window.Plotly) return;
  const { stackTraceLimit } = Error;
  delete Error.stackTraceLimit;
  await new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src: "/static/plotly.min.js", onload }));
  });
  Object.assign(Error, { stackTraceLimit });
}

function fitToPhone(layout) {
  layout.font.size = 10.5;
  layout.margin.l = 0;
  // Many sloping labels would run off the left.
  if (layout.xaxis.ticktext?.length > 7) layout.xaxis.autotickangles = [0, -90];
  layout.xaxis.title.font.size = layout.yaxis.title.font.size = 11;
  layout.xaxis.ticktext &&= layout.xaxis.ticktext.map((text) => text.replace(" (", "<br>("));
}

async function draw(chart) {
  const { data, layout } = JSON.parse(chart.firstElementChild.textContent);
  layout.font.family = getComputedStyle(chart).fontFamily;
  if (chart.clientWidth < 400 && (innerWidth < 640 || chart.closest(".own-sheet, .paper"))) fitToPhone(layout);
  await Plotly.newPlot(chart, data, layout, CONFIG);
  // So that it shrinks to fit the paper.
  for (const svg of chart.querySelectorAll(".main-svg")) {
    addEventListener("beforeprint", () => svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`));
    addEventListener("afterprint", () => svg.removeAttribute("viewBox"));
  }
  chart.dataset.drawn = "";
}

function distanceFromScreen(chart) {
  const { top, bottom } = chart.getBoundingClientRect();
  return Math.max(0, top - innerHeight, -bottom);
}

const waiting = new Set();
let isDrawing = false;

// Whichever is nearest the screen comes next, wherever the reader has scrolled to. All are drawn in the end, so that
// the page can be printed, except that those in a folded section wait until it is opened.
export async function drawCharts(charts) {
  for (const chart of charts) if (!chart.closest("details:not([open])")) waiting.add(chart);
  if (isDrawing || !waiting.size) return;
  isDrawing = true;
  await loadPlotly();
  while (waiting.size) {
    const next = [...waiting].reduce((a, b) => (distanceFromScreen(b) < distanceFromScreen(a) ? b : a));
    waiting.delete(next);
    if (!("drawn" in next.dataset)) await draw(next).catch(reportError);
    // Let the page respond between charts.
    await new Promise(setTimeout);
  }
  isDrawing = false;
}
