// A trial's page: its pictures and sounds, curves, texts, log, attempts and parameters.
import { ask, Refusal, url } from "./api.js";
import { chartControls, chartGrid, zoom } from "./chart.js";
import { h } from "./dom.js";
import { count, duration } from "./format.js";
import { mediaViewer } from "./media.js";
import { badge, choice, empty, facts, section, simpleTable, stepProgress, syntheticBadge } from "./parts.js";
import { trialSteering } from "./steer.js";
import { view } from "./view.js";

const mainCharts = 6;
const chosenCharts = ({ charts }) => (view.get("charts") ? charts : charts.slice(0, mainCharts));

export async function load() {
  const trial = await ask("trial", { sweep: view.get("sweep"), trial: view.get("trial") });
  const series = `${trial.id}@${trial.sweep}`;
  const curves = await ask("curves", { series, metric: chosenCharts(trial).map((c) => c.metric), ...zoom() });
  // Listing files unpacks checkpoints, so it is done on request, and again when the trial's state changes.
  const files = view.get("files") && (await ask("files", { trial: trial.id }, [trial.state, trial.attempts.length, listings].join()).catch(refusal));
  return { ...trial, curves: curves[series], files };
}

let listings = 0;

function refusal(error) {
  if (error instanceof Refusal) return error;
  throw error;
}

export function draw(trial) {
  const charts = chosenCharts(trial).map((c) => ({ ...c, value: trial.values[c.metric] }));
  const seriesOf = (metric) => [{ key: trial.id, name: "", colour: "var(--series-0)", points: trial.curves[metric] ?? [] }];
  return [
    h("div.heading", null,
      h("div.title", null, h("h1", null, trial.label || trial.id), badge(trial.state),
        trial.shortfall && h("span.badge.stopped", null, trial.shortfall), syntheticBadge(trial.dataLabel), trialSteering(trial)),
      h("div.progress", null, stepProgress(trial, trial.state))),
    h("div", null, trial.error && h("pre.alert", null, trial.error)),
    h("div", null, trial.media.length > 0 && section("Pictures and sounds", mediaViewer(trial))),
    h("section", null,
      h("div.toolbar", null, h("h2", null, "Metrics"), h("div.controls", null,
        trial.charts.length > mainCharts && choice("Metrics", "charts", [["", "Main"], ["all", `All ${trial.charts.length}`]]), chartControls())),
      charts.length > 0 ? chartGrid(charts, seriesOf) : empty("No values have been reported yet.")),
    h("div", { id: "texts" }, trial.texts.length > 0 && section("Texts and lists",
      simpleTable(["name", "latest value"], trial.texts.map(([name, value]) => [name, h("div.verbatim", null, value)])))),
    log(trial),
    fileList(trial),
    section("Parameters", facts(trial.params)),
    section("Provenance", facts(trial.provenance), trial.attempts.length > 0 && attempts(trial.attempts), commands(trial.attempts)),
  ];
}

const attempts = (list) =>
  simpleTable(["attempt", "outcome", "worker", "device", "steps", "started", "time", "cause"], list.map((a) => [
    a.number, badge(a.outcome), a.worker, a.device, `${count(a.from)} – ${count(a.to)}`,
    new Date(a.started).toLocaleString(), duration(a.seconds), h("div.wrap", { title: a.error }, a.error.split("\n")[0]),
  ]));

function commands(attempts) {
  const rows = attempts.filter((a) => a.command).map((a) => [a.number, a.commit.replace(/^(\w{8})\w+/, "$1"), h("div.verbatim", null, a.command)]);
  return h("div.commands", null, rows.length > 0 && simpleTable(["attempt", "commit", "command"], rows));
}

function fileList({ id, files }) {
  const most = 1000;
  const list = () => (listings++, view.change({ files: 1 }));
  const link = (name) => h("a", { href: url("file", { trial: id, name }), download: name.split("/").at(-1) }, name);
  return h("section", { id: "files" },
    h("div.toolbar", null, h("h2", null, "Files"), h("button", { id: "list-files", onclick: list }, files ? "List again" : "List its files and checkpoints")),
    files && (files instanceof Refusal ? h("p.alert", null, files.message) : files.length === 0 ? empty("The trial has no files.") : [
      simpleTable(["path", "#size"], files.slice(0, most).map(([name, size]) => [h("div.verbatim", null, link(name)), size])),
      h("p.notes", null, files.length > most && `These are the first ${count(most)} of ${count(files.length)}. `, h("code", null, `ablate files ${id.slice(0, 8)} -o DIR`), " fetches them all."),
    ]));
}

const selected = (element) => !getSelection().isCollapsed && getSelection().containsNode(element, true);

// The log follows its end, unless it is being read: scrolled up, or with text selected. Then lines are added, but none goes.
function log({ id, logs }) {
  const chosen = logs.find(({ attempt }) => String(attempt) === view.get("attempt")) ?? logs.at(-1);
  const earlier = logs.slice(-8, -1).toReversed().map(({ attempt }) => [String(attempt), `Attempt ${attempt}`]);
  const text = (chosen?.cut ? `… ablate logs ${id.slice(0, 8)} shows the start.\n` : "") + (chosen?.text ?? "");
  const beingRead = (element) => element.scrolledUp || selected(element);
  return h("section", null,
    h("div.toolbar", null, h("h2", null, "Log"), earlier.length > 0 && choice("Attempt", "attempt", [["", "Latest"], ...earlier])),
    !text ? empty("No output.") : h("pre.card.log", { id: "log", tabindex: 0, "aria-label": "Log", "data-key": chosen.attempt,
      held(element) {
        element.scrolledUp = element.scrollHeight - element.scrollTop > element.clientHeight + 20;
        return beingRead(element) && !text.startsWith(element.textContent.slice(0, element.textContent.lastIndexOf("\n") + 1));
      },
      drawn: (element) => beingRead(element) || element.scrollTo(0, element.scrollHeight) }, text));
}
