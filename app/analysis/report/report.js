// Lays out the report from its data. Names and paths come from users: they only ever become text.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const { summary } = data;
const main = document.querySelector("main");
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const GREY = "#9aa3af";

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  element.className = className;
  return element;
}

function addTable(header, rows) {
  const table = add(main, "table");
  const top = add(table, "tr");
  header.forEach((title) => add(top, "th", title));
  return rows.map((cells) => {
    const row = add(table, "tr");
    cells.forEach((cell) => add(row, "td", cell));
    return row;
  });
}

const points = (pairs) => pairs.map(([x, y]) => ({ x, y }));
const brief = (value) => String(Number(value.toPrecision(6)));

function axis(title, more = {}) {
  return { type: "linear", title: { display: true, text: title }, ticks: { callback: brief }, ...more };
}

function curve(pairs, colour, more = {}) {
  return { type: "line", data: points(pairs), borderColor: colour, backgroundColor: colour,
           borderWidth: 1, pointRadius: 0, pointHitRadius: 4, ...more };
}

// One line with gaps draws all the bars of [x, mean, error].
function withBars(triples, colour) {
  const bars = triples.flatMap(([x, y, error]) => [[x, y - error], [x, y + error], [x, null]]);
  return [curve(triples, colour, { showLine: false, pointRadius: 3 }), curve(bars, colour)];
}

function withBand(triples, colour, label) {
  const edge = (sign) => triples.map(([x, y, error]) => [x, y + sign * error]);
  return [curve(triples, colour, { label, borderWidth: 2 }),
          curve(edge(-1), colour, { borderWidth: 0 }),
          curve(edge(+1), colour + "40", { borderWidth: 0, fill: "-1" })];
}

function addChart(parent, className, datasets, x, y, more = {}) {
  const canvas = add(add(parent, "div", "", `plot ${className}`), "canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", `${y.title.text} against ${x.title.text}`);
  const legend = { display: datasets.some((set) => set.label),
                   labels: { boxWidth: 12, filter: (item) => item.text } };
  return new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    options: { animation: false, maintainAspectRatio: false, scales: { x, y }, plugins: { legend }, ...more },
  });
}

function drawOverview() {
  const folders = summary.runs.map((run) => run.folder).join(", ");
  document.title = `${folders} - quarkiln report`;
  add(main, "h1", folders);
  const { lattice, gauge, quarks } = data.settings ?? {};
  const flavours = (quarks?.flavours ?? []).map((f) => `${f.count} × ${f.name} at mass ${f.mass}`);
  const acceptance = summary.acceptance === null ? "" : `acceptance ${(100 * summary.acceptance).toFixed(1)}%`;
  add(main, "p", [lattice?.join(" × "), gauge && `${gauge.action}, β = ${gauge.beta}`,
                  flavours.length && `${quarks.action}: ${flavours.join(", ")}`, acceptance]
    .filter(Boolean).join("  ·  "));
  addTable(["Run", "Cut at", "Last trajectory", "Trajectories used"],
           summary.runs.map((run) => [run.folder, run.thermalisation, run.last_trajectory, run.samples]));

  add(main, "h2", "Health");
  addTable(["Verdict", "Check", "Finding"],
           summary.health.map((check) => [check.passed ? "ok" : "WARNING", check.name, check.message]))
    .forEach((row, i) => row.classList.toggle("warning", !summary.health[i].passed));
  add(main, "h2", "Observables");
  addTable(["Observable", "Mean(error)", "τ_int in trajectories", "Samples"], data.rows);
}

// The axis covers what follows thermalisation, whose start would otherwise flatten all the rest.
function historyRange(plot) {
  const kept = plot.history.flatMap((pairs, r) =>
    pairs.filter(([x]) => x > summary.runs[r].thermalisation).map(([, y]) => y));
  const low = Math.min(...kept), high = Math.max(...kept), margin = (high - low) / 2;
  return kept.length < 10 || low === high ? {} : {
    min: low - margin, max: high + margin, ticks: { callback: brief, includeBounds: false },
  };
}

function drawHistories() {
  add(main, "h2", "Histories");
  add(main, "p", "What precedes the cut is grey, and is left out of the histograms and autocorrelations. " +
                 "The dashed line is the window up to which τ_int is summed.");
  for (const plot of data.plots) {
    add(main, "h3", plot.name);
    const row = add(main, "div", "", "plots");
    const lines = plot.history.map((pairs, r) => curve(pairs, COLOURS[r % COLOURS.length], {
      label: summary.runs.length > 1 && summary.runs.length <= COLOURS.length ? summary.runs[r].folder : "",
      pointRadius: pairs.length < 2 ? 3 : 0,
      segment: { borderColor: (step) => (step.p0.parsed.x <= summary.runs[r].thermalisation ? GREY : undefined) },
    }));
    addChart(row, "wide", lines, axis("trajectory"), axis(plot.name, historyRange(plot)));
    if (plot.histogram.length) {
      const bars = { type: "bar", data: points(plot.histogram), backgroundColor: COLOURS[0],
                     barPercentage: 1, categoryPercentage: 1 };
      addChart(row, "", [bars], axis(plot.name, { offset: false, grid: { offset: false } }), axis("samples"));
    }
    if (plot.autocorrelation.length) {
      const window = curve([[plot.window, 0], [plot.window, 1]], COLOURS[1], { borderDash: [4, 4] });
      addChart(row, "", [curve(plot.autocorrelation, COLOURS[0], { borderWidth: 2 }), window],
               axis("lag in trajectories"), axis("autocorrelation"));
    }
  }
}

// [x, mean, error] for each element that has a mean.
function triples(array, position = (k) => k, scale = () => 1) {
  return array.mean.map((mean, k) => [position(k), mean * scale(k), array.error[k] * scale(k)])
    .filter((_, k) => array.mean[k] !== null);
}

function drawMasses() {
  const names = Object.keys(summary.arrays).filter((name) => /^(screening_)?pion\//.test(name));
  if (names.length) add(main, "h2", "Correlators and effective masses");
  for (const name of names) {
    add(main, "h3", name);
    const row = add(main, "div", "", "plots");
    const distance = () => axis(name.startsWith("screening_") ? "z" : "t", { ticks: { precision: 0 }, offset: true });
    addChart(row, "tall", withBars(triples(summary.arrays[name]), COLOURS[0]), distance(),
             axis("correlator", { type: "logarithmic", ticks: { maxTicksLimit: 8, callback: (value) => value.toExponential(0) } }));
    const effective = summary.arrays[name.replace("pion/", "effective_mass/")];
    const fit = summary.observables[name.replace("pion/", "pion_mass/")];
    const band = fit ? withBand(fit.fit_range.map((t) => [t, fit.mean, fit.error]), COLOURS[1], "fit") : [];
    if (effective)
      addChart(row, "tall", [...withBars(triples(effective), COLOURS[0]), ...band], distance(), axis("effective mass"));
  }
}

function drawFlow() {
  const times = summary.flow_times;
  if (!summary.arrays["flow/energy"]) return;
  add(main, "h2", "Gradient flow");
  const row = add(main, "div", "", "plots");
  const band = (name, label, colour, scale) =>
    summary.arrays[name] ? withBand(triples(summary.arrays[name], (k) => times[k], scale), colour, label) : [];
  const squared = (k) => times[k] ** 2;
  const level = curve([[0, 0.3], [times[times.length - 1], 0.3]], GREY, { borderDash: [4, 4], label: "0.3, at t0" });
  addChart(row, "tall", [...band("flow/energy", "clover", COLOURS[0], squared),
                         ...band("flow/energy_plaquette", "plaquette", COLOURS[1], squared), level],
           axis("flow time t"), axis("t² ⟨E⟩"));
  addChart(row, "tall", band("flow/charge", "", COLOURS[0]), axis("flow time t"), axis("⟨Q⟩"));
}

function drawTime() {
  const total = summary.diagnostics.seconds;
  if (!total) return;
  const parts = Object.entries(summary.diagnostics)
    .filter(([name, seconds]) => name.startsWith("time/") && seconds > 0)
    .map(([name, seconds]) => [name.slice("time/".length), seconds]);
  const rest = total - parts.reduce((sum, [, seconds]) => sum + seconds, 0);
  if (rest > 0) parts.push([parts.length ? "the rest" : "trajectory", rest]);
  parts.sort((a, b) => b[1] - a[1]);
  add(main, "h2", "Where the time went");
  const bars = { type: "bar", data: parts.map(([y, x]) => ({ x, y })), backgroundColor: COLOURS[0], maxBarThickness: 28 };
  addChart(add(main, "div", "", "plots"), "tall", [bars], axis("seconds, averaged over trajectories"),
           { type: "category", title: { text: "part" }, ticks: { autoSkip: false } }, { indexAxis: "y" });
}

function drawSettings() {
  add(main, "h2", "Settings");
  const details = add(main, "details");
  add(details, "summary", "As resolved for the first run");
  add(details, "pre", JSON.stringify(data.settings, null, 2));
  add(main, "footer", `quarkiln ${data.version}. Plots by Chart.js ${Chart.version}.`);
}

[drawOverview, drawHistories, drawMasses, drawFlow, drawTime, drawSettings].forEach((draw) => draw());
