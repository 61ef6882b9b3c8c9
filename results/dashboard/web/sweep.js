// The page of a sweep, or of several side by side: progress, a picture for each tab, and the table.
import { ask, post, Refusal } from "./api.js";
import { active, brushed, brushes, spell } from "./brush.js";
import { chartControls, chartGrid, zoom } from "./chart.js";
import { h } from "./dom.js";
import { effectsTable } from "./effects.js";
import { conditions, filterBox } from "./filter.js";
import { count } from "./format.js";
import { parallelCoordinates } from "./parallel.js";
import { badge, choice, empty, menu, notes, runningTrials, sweepProgress, syntheticBadge } from "./parts.js";
import { chosenSeries } from "./picks.js";
import { importanceCards, tradeOff } from "./search.js";
import { sweepSteering } from "./steer.js";
import { resultsTable, sorted } from "./table.js";
import { linkTo, view } from "./view.js";

const tabs = { "": "Curves", parallel: "Parallel coordinates", front: "Trade-off", importance: "Importance", effects: "Effects" };
const currentTab = () => (Object.hasOwn(tabs, view.get("tab")) ? view.get("tab") : "");

// question is the part of the view that the server works out.
const question = () => ({
  sweep: view.all("sweep"), at: view.get("at"), seeds: view.get("seeds"), baseline: view.get("baseline"), metric: view.all("metric"), where: conditions(),
  brushed: currentTab() === "parallel" ? [...brushes().keys()] : [], front: currentTab() === "front" ? 1 : null,
});

export async function load(before) {
  const [tab, asked] = [currentTab(), question()];
  const status = ask("status", { sweep: asked.sweep });
  try {
    const table = await ask("table", asked);
    const [{ sweeps }, series] = [await status, chosenSeries(table)];
    const finished = sweeps.map(({ counts }) => counts.done + counts.stopped).join();
    return { tab, sweeps, table, series, causes: table.failures,
      effects: tab === "effects" && (await ask("effects", { ...asked, seeds: null })),
      importance: tab === "importance" && (await ask("importance", { ...asked, seeds: null }, finished)),
      curves: tab === "" && (await ask("curves", { series: series.map((s) => s.ids).sort(), metric: table.charts.map((c) => c.metric), ...zoom() })) };
  } catch (error) {
    if (!(error instanceof Refusal) || error.status !== 400) throw error;
    return { tab, sweeps: (await status).sweeps, causes: before?.causes, slip: error.message }; // the filter stays where it is, to be mended
  }
}

export function draw(data) {
  const { tab, sweeps, table, slip, causes, effects, importance } = data;
  const offered = { front: table?.charts.length > 1, importance: table?.searched };
  return [
    h("div", null, sweeps.map((sweep) => h("div.heading", null,
      h("div", null,
        h("div.title", null, h("h1", null, sweep.name), badge(sweep.state), syntheticBadge(sweep.synthetic && (table?.dataLabel || "synthetic data")), sweepSteering(sweep)),
        h("p.muted", null, table?.description)),
      sweepProgress(sweep)))),
    h("div", null, runningTrials(sweeps)),
    h("div", null, causes?.length > 0 && failures(causes)),
    h("nav.tabs", { "aria-label": "Views" }, Object.entries(tabs).filter(([name]) => name === tab || !(name in offered) || offered[name]).map(([name, text]) =>
      h("a", { id: `tab-${name}`, href: view.link({ tab: name }), "aria-current": name === tab && "page" }, text))),
    h("div.toolbar", null, filterBox(table), table && controls(data)),
    slip ? h("p.alert", { role: "alert" }, slip, " ", h("a", { href: linkTo({ sweep: view.all("sweep") }) }, "Start again"))
      : [content(data), notes((effects || importance || table).notes)],
  ];
}

function content({ tab, table, series, curves, effects, importance }) {
  if (table.rows.length === 0) return empty(conditions().length > 0 ? "No trial matches the filter." : "The sweep has no trials yet.");
  if (effects) return effectsTable(effects);
  if (importance) return importanceCards(importance);
  const picture = curves ? curvesOf(table, series, curves) : tab === "front" ? tradeOff(table) : parallelCoordinates(table);
  return [picture, resultsTable(table, shownRows(table), curves ? series : null)];
}

const shownRows = (table) => sorted(table, currentTab() === "parallel" ? brushed(table) : table.rows);

function curvesOf(table, series, curves) {
  if (table.charts.length === 0) return empty("No values have been reported yet.");
  if (series.length === 0) return empty("Tick rows of the table to draw their curves.");
  return chartGrid(table.charts, (metric) => series.map((s) => ({ ...s, points: curves[s.ids]?.[metric] ?? [] })));
}

// failures gives each cause with links to its first trials.
function failures(causes) {
  const most = 5;
  return h("ul.alert.failures", { id: "failures", "aria-label": "Failures" }, causes.slice(0, most).map(({ cause, trials }) =>
    h("li", null, h("b", null, `${count(trials.length)} failed: `), cause,
      trials.slice(0, most).map(([sweep, trial, label]) => [" ", h("a.id", { href: linkTo({ sweep, trial }), title: label }, trial.slice(0, 8))]), trials.length > most && " …")),
    causes.length > most && h("li", null, h("a", { href: view.link({ filter: "failed", page: null }) }, `${count(causes.length - most)} more causes`)));
}

function controls({ tab, table, effects, importance }) {
  return [
    h("div.controls", null,
      table.lead && choice("Values", "at", table.scoredAtBest ? [["last", "Last"], ["", "Best step"]] : [["", "Last"], [`best:${table.lead}`, "Best step"]]),
      table.seeded && !effects && !importance && choice("Seeds", "seeds", [["", "Mean"], ["apart", "Each seed"]]),
      tab === "" && chartControls()),
    h("div.controls", null,
      metricMenu(table.metrics, (effects.metrics ?? importance.metrics ?? table.charts).map(({ metric }) => metric)),
      menu("export", "Export", [["html", "Report"], ["tex", "LaTeX"], ["md", "Markdown"], ["csv", "CSV"], ["json", "JSON"]].map(([format, text]) =>
        h("button", { id: `export-${format}`, onclick: () => download(table, format) }, text)))),
  ];
}

function metricMenu(metrics, chosen) {
  const toggle = (name) => view.change({ metric: chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name] });
  return menu("metrics", "Metrics", metrics.map((name) =>
    h("label", null, h("input", { id: `metric-${name}`, type: "checkbox", checked: chosen.includes(name),
      disabled: chosen.length === 1 && chosen[0] === name, onchange: () => toggle(name) }), name)));
}

// download names the rows in the order shown, so that the file has those.
async function download(table, format) {
  const tab = currentTab();
  const response = await post("export", { ...question(), format, tab, rows: shownRows(table).map((row) => row.key).join("\n") || "none",
    brush: tab === "parallel" ? active(table).map(spell).join(" and ") : null });
  if (!response) return;
  const name = [view.all("sweep").join("+").replaceAll("/", "-"), format !== "html" && ["effects", "importance"].includes(tab) && tab].filter(Boolean).join("-");
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: `${name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
