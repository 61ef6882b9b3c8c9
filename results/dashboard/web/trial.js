// A trial's page: its pictures and sounds, curves, texts, log, attempts and parameters.
import { ask } from "./api.js";
import { chartControls, chartGrid } from "./chart.js";
import { h } from "./dom.js";
import { count, duration } from "./format.js";
import { mediaViewer } from "./media.js";
import { badge, choice, empty, facts, section, simpleTable, stepProgress, syntheticBadge } from "./parts.js";
import { view } from "./view.js";

const mainCharts = 6;
const chosenCharts = ({ charts }) => (view.get("charts") ? charts : charts.slice(0, mainCharts));

export async function load() {
  const trial = await ask("trial", { sweep: view.get("sweep"), trial: view.get("trial") });
  const curves = await ask("curves", { sweep: trial.sweep, series: trial.id, metric: chosenCharts(trial).map((c) => c.metric) });
  return { ...trial, curves: curves[trial.id] };
}

export function draw(trial) {
  const charts = chosenCharts(trial).map((c) => ({ ...c, value: trial.values[c.metric] }));
  const seriesOf = (metric) => [{ key: trial.id, name: "", colour: "var(--series-0)", points: trial.curves[metric] ?? [] }];
  return [
    h("div.heading", null,
      h("div.title", null, h("h1", null, trial.label || trial.id), badge(trial.state),
        trial.shortfall && h("span.badge.stopped", null, trial.shortfall), syntheticBadge(trial.dataLabel)),
      h("div.progress", null, stepProgress(trial, trial.state))),
    h("div", null, trial.error && h("pre.alert", null, readable(trial.error))),
    h("div", null, trial.media.length > 0 && section("Pictures and sounds", mediaViewer(trial))),
    h("section", null,
      h("div.toolbar", null, h("h2", null, "Metrics"), h("div.controls", null,
        trial.charts.length > mainCharts && choice("Metrics", "charts", [["", "Main"], ["all", `All ${trial.charts.length}`]]), chartControls())),
      charts.length > 0 ? chartGrid(charts, seriesOf) : empty("No values have been reported yet.")),
    h("div", { id: "texts" }, trial.texts.length > 0 && section("Texts and lists",
      simpleTable(["name", "latest value"], trial.texts.map(([name, value]) => [name, h("div.verbatim", null, value)])))),
    log(trial),
    section("Parameters", facts(trial.params)),
    section("Provenance", facts(trial.provenance), trial.attempts.length > 0 && attempts(trial.attempts), commands(trial.attempts)),
  ];
}

const attempts = (list) =>
  simpleTable(["attempt", "outcome", "worker", "device", "steps", "started", "time", "cause"], list.map((a) => [
    a.number, badge(a.outcome), a.worker, a.device, `${count(a.from)} – ${count(a.to)}`,
    new Date(a.started).toLocaleString(), duration(a.seconds), h("div.wrap", null, readable(a.error).split("\n")[0]),
  ]));

function commands(attempts) {
  const rows = attempts.filter((a) => a.command).map((a) => [a.number, a.commit.replace(/^(\w{8})\w+/, "$1"), h("div.verbatim", null, a.command)]);
  return h("div.commands", null, rows.length > 0 && simpleTable(["attempt", "commit", "command"], rows));
}

// readable drops a terminal's colour codes, and keeps the last state of a progress bar's line.
const readable = (text) =>
  text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "").split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");

function log({ id, logs }) {
  const chosen = logs.find(({ attempt }) => String(attempt) === view.get("attempt")) ?? logs.at(-1);
  const earlier = logs.slice(-8, -1).toReversed().map(({ attempt }) => [String(attempt), `Attempt ${attempt}`]);
  return h("section", null,
    h("div.toolbar", null, h("h2", null, "Log"), earlier.length > 0 && choice("Attempt", "attempt", [["", "Latest"], ...earlier])),
    !chosen?.text ? empty("No output.") : h("pre.card.log", { id: "log", tabindex: 0, "aria-label": "Log",
      onscroll: ({ target }) => (target.scrolledUp = target.scrollHeight - target.scrollTop > target.clientHeight + 20),
      drawn: (element) => element.scrolledUp || element.scrollTo(0, element.scrollHeight) },
      chosen.cut && h("span.muted", null, `… ablate logs ${id.slice(0, 8)} shows the start.\n`), readable(chosen.text)));
}
