// No toolbar: one of its buttons sends the chart to Plotly's cloud.
const CONFIG = { displayModeBar: false, showSendToCloud: false, responsive: true };

export async function drawCharts(charts) {
  if (!charts.length) return;
  await new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src: "/static/plotly.min.js", onload }));
  });
  for (const chart of charts) {
    const { data, layout } = JSON.parse(chart.firstElementChild.textContent);
    layout.font.family = getComputedStyle(chart).fontFamily;
    await Plotly.newPlot(chart, data, layout, CONFIG);
    chart.dataset.drawn = "";
    // Let the page respond between charts.
    await new Promise(setTimeout);
  }
}
