// A sweep's page: its progress, one of three pictures, and its table.
import { ask, url } from "./api.js";
import { chartGrid, chartControls } from "./chart.js";
import { h } from "./dom.js";
import { effectsTable } from "./effects.js";
import { brushed, parallelCoordinates } from "./parallel.js";
import { badge, choice, empty, menu, notes, runningTrials, states, sweepProgress, syntheticBadge } from "./parts.js";
import { chosenSeries } from "./picks.js";
import { heading, resultsTable } from "./table.js";
import { view } from "./view.js";

const tabs = [["", "Curves"], ["parallel", "Parallel coordinates"], ["effects", "Effects"]];

// question is the part of the view that the server works out. A plain word in the filter is a state, or part of a label.
function question() {
  const words = (view.get("filter") ?? "").replace(/\s*([<>!]?=|[<>~])\s*/g, "$1").match(/\S+/g) ?? [];
  return {
    sweep: view.get("sweep"), at: view.get("at"), seeds: view.get("seeds"), baseline: view.get("baseline"), metric: view.all("metric"),
    where: words.map((word) => (/^[^<>=~]+[<>=~]/.test(word) ? word : states.includes(word) ? `state=${word}` : `label~${word}`)),
  };
}

export async function load() {
  const [sweep, tab] = [view.get("sweep"), view.get("tab") ?? ""];
  const [status, table, effects] = await Promise.all([ask("status", { sweep }), ask("table", question()), tab === "effects" && ask("effects", question())]);
  const series = chosenSeries(table);
  const curves = tab === "" && (await ask("curves", { sweep, series: series.map((s) => s.ids).sort(), metric: table.charts.map((c) => c.metric) }));
  return { tab, status: status.sweeps[0], table, effects, series, curves };
}

export function draw({ tab, status, table, effects, series, curves }) {
  return [
    h("div.heading", null,
      h("div", null,
        h("div.title", null, h("h1", null, status.name), badge(status.state), syntheticBadge(table.dataLabel)),
        h("p.muted", null, table.description)),
      sweepProgress(status)),
    h("div", null, runningTrials([status])),
    h("nav.tabs", { "aria-label": "Views" }, tabs.map(([name, text]) =>
      h("a", { id: `tab-${name}`, href: view.link({ tab: name }), "aria-current": name === tab && "page" }, text))),
    toolbar(table, tab, effects),
    effects ? effectsTable(effects) : [
      curves ? curvesOf(table, series, curves) : parallelCoordinates(table),
      resultsTable(table, curves ? table.rows : brushed(table), curves ? series : null),
    ],
    notes((effects || table).notes),
  ];
}

function curvesOf(table, series, curves) {
  if (table.charts.length === 0) return empty("No values have been reported yet.");
  if (series.length === 0) return empty("Tick rows of the table to draw their curves.");
  return chartGrid(table.charts, (metric) => series.map((s) => ({ ...s, points: curves[s.ids]?.[metric] ?? [] })));
}

let typing;

function toolbar(table, tab, effects) {
  const filter = ({ target }, delay) => {
    clearTimeout(typing);
    typing = setTimeout(() => view.change({ filter: target.value, page: null }), delay);
  };
  return h("div.toolbar", null,
    h("input", { id: "filter", type: "search", "aria-label": "Filter", placeholder: `Filter, as in ${example(table)}`, spellcheck: "false", autocomplete: "off",
      value: view.get("filter") ?? "", oninput: (event) => filter(event, 600), onchange: (event) => filter(event, 0) }),
    h("div.controls", null,
      table.lead && choice("Values", "at", [["", "Last"], [`best:${table.lead}`, "Best step"]]),
      table.seeded && tab !== "effects" && choice("Seeds", "seeds", [["", "Mean"], ["apart", "Each seed"]]),
      tab === "" && chartControls()),
    h("div.controls", null, metricMenu(table.metrics, effects ? effects.metrics : table.columns), exportMenu(table)));
}

function example({ columns, rows, lead }) {
  const i = columns.findIndex((column) => column.field && column.name !== "label");
  return [i >= 0 && rows.length > 0 && `${columns[i].name}${columns[i].numeric ? ">=" : "="}${rows[0].texts[i]}`, lead ? `${lead}>0.5` : "state=done"].filter(Boolean).join(" ");
}

function metricMenu(metrics, shown) {
  const chosen = shown.map(({ metric }) => metric).filter(Boolean);
  const toggle = (name) => view.change({ metric: chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name] });
  return menu("metrics", "Metrics", metrics.map((name) =>
    h("label", null, h("input", { id: `metric-${name}`, type: "checkbox", checked: chosen.includes(name), onchange: () => toggle(name) }), name)));
}

function exportMenu({ columns }) {
  const column = columns.find((c) => heading(c) === view.get("sort"));
  const sort = (column?.field || column?.metric) && `${column.metric ?? column.name}:${view.get("order") ?? "asc"}`;
  return menu("export", "Export", [["html", "Report"], ["tex", "LaTeX"], ["md", "Markdown"], ["csv", "CSV"], ["json", "JSON"]].map(([format, text]) =>
    h("a", { href: url("export", { ...question(), sort: sort || null, format }), download: true }, text)));
}
